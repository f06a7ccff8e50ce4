import type { Failure } from '@highwater/protocol';
import type { Api, RequestOf, ResponseInput } from '@highwater/protocol/kafka';
import type { Caller } from '../../access/caller.ts';
import { type Status, statusOf } from '../admin/outcomes.ts';
import { type Answer, type Handler, LateReply, type RequestContext } from '../handler.ts';

type Answering<A extends Api> = ReturnType<Handler<A>['handle']>;

export interface Asking<A extends Api> {
  readonly request: RequestOf<A>;
  readonly caller: Caller;
  readonly context: RequestContext;
  /** Hands the request, or what is allowed of it, to the API's handler. */
  pass(request: RequestOf<A>): Answering<A>;
}

/** What an API asks of its caller. It stands before the handler, which knows nothing of rights. */
export interface Rule<A extends Api = Api> {
  readonly api: A;
  guard(asking: Asking<A>): Answering<A>;
}

export function defineRule<A extends Api>(api: A, guard: Rule<A>['guard']): Rule {
  return { api, guard } as unknown as Rule;
}

/** For an API that is allowed or refused as a whole. */
export function wholly<A extends Api>(
  api: A,
  whyNot: (caller: Caller, request: RequestOf<A>) => Failure | undefined,
  refuse: (status: Status, request: RequestOf<A>) => ResponseInput<A>,
): Rule {
  return defineRule(api, ({ request, caller, pass }) => {
    const denial = whyNot(caller, request);
    return denial ? refuse(statusOf(denial), request) : pass(request);
  });
}

type ItemOf<List> = NonNullable<List> extends readonly (infer Item)[] ? Item : never;

export interface Lists<A extends Api, From extends keyof RequestOf<A>, To extends keyof ResponseInput<A>> {
  readonly from: From;
  readonly to: To;
  whyNot(item: ItemOf<RequestOf<A>[From]>, asking: Asking<A>): Failure | undefined;
  refuse(item: ItemOf<RequestOf<A>[From]>, status: Status): ItemOf<ResponseInput<A>[To]>;
}

/** Passes on the allowed items of a request's list, and adds a refusal to the reply for each of the others. */
export function sift<A extends Api, From extends keyof RequestOf<A>, To extends keyof ResponseInput<A>>(
  asking: Asking<A>,
  { from, to, whyNot, refuse }: Lists<A, From, To>,
): Answering<A> {
  const { request, pass } = asking;
  const refusals: unknown[] = [];
  const allowed = ((request[from] ?? []) as ItemOf<RequestOf<A>[From]>[]).filter((item) => {
    const denial = whyNot(item, asking);
    if (denial) refusals.push(refuse(item, statusOf(denial)));
    return !denial;
  });
  if (refusals.length === 0) return pass(request);
  return amend<A>(pass({ ...request, [from]: allowed }), (reply) => ({
    ...reply,
    [to]: [...((reply[to] ?? []) as unknown[]), ...refusals],
  }));
}

/** For an API whose items are allowed or refused one by one. */
export function itemwise<A extends Api, From extends keyof RequestOf<A>, To extends keyof ResponseInput<A>>(
  api: A,
  lists: Lists<A, From, To>,
): Rule {
  return defineRule(api, (asking) => sift(asking, lists));
}

/** Changes a reply, whenever it comes. */
export function amend<A extends Api>(
  answering: Answering<A>,
  change: (reply: ResponseInput<A>) => ResponseInput<A>,
): Answering<A> {
  const apply = (answer: Answer): Answer => {
    if (answer instanceof LateReply) return new LateReply(answer.body.then(apply));
    return typeof answer === 'symbol' ? answer : change(answer as ResponseInput<A>);
  };
  return (answering instanceof Promise ? answering.then(apply) : apply(answering)) as Answering<A>;
}

export function passingTo<A extends Api>(pass: NoInfer<Asking<A>['pass']>, asking: Asking<A>): Asking<A> {
  const { request, caller, context } = asking;
  return { request, caller, context, pass };
}
