import type { Failure } from '@highwater/protocol';
import type { Api, RequestOf, ResponseInput } from '@highwater/protocol/kafka';
import type { Caller } from '../../access/caller.ts';
import { type Status, statusOf } from '../admin/outcomes.ts';
import { type Answer, type Handler, LateReply, type RequestContext } from '../handler.ts';

type Answering<A extends Api> = ReturnType<Handler<A>['handle']>;

/** A request on its way to its handler. */
export interface GuardedRequest<A extends Api> {
  readonly request: RequestOf<A>;
  readonly caller: Caller;
  readonly context: RequestContext;
  /** Hands the request, or what is allowed of it, to the API's handler. */
  pass(request: RequestOf<A>): Answering<A>;
}

/** The rights that an API needs. A rule runs before the API's handler, so the handler has no checks of its own. */
export interface Rule<A extends Api = Api> {
  readonly api: A;
  guard(guarded: GuardedRequest<A>): Answering<A>;
}

export function defineRule<A extends Api>(api: A, guard: Rule<A>['guard']): Rule {
  return { api, guard } as unknown as Rule;
}

/** Makes the rule for an API whose request is allowed or refused as a whole. */
export function wholeRequestRule<A extends Api>(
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

/** Names the request's list of items, such as topics, and the reply's list that answers it. */
export interface ItemLists<
  A extends Api,
  From extends keyof RequestOf<A>,
  To extends keyof ResponseInput<A>,
> {
  readonly from: From;
  readonly to: To;
  whyNot(item: ItemOf<RequestOf<A>[From]>, guarded: GuardedRequest<A>): Failure | undefined;
  refuse(item: ItemOf<RequestOf<A>[From]>, status: Status): ItemOf<ResponseInput<A>[To]>;
}

/** Passes on the allowed items of a request's list, and adds a refusal to the reply for each of the others. */
export function filterItems<
  A extends Api,
  From extends keyof RequestOf<A>,
  To extends keyof ResponseInput<A>,
>(guarded: GuardedRequest<A>, { from, to, whyNot, refuse }: ItemLists<A, From, To>): Answering<A> {
  const { request, pass } = guarded;
  const refusals: unknown[] = [];
  const allowed = ((request[from] ?? []) as ItemOf<RequestOf<A>[From]>[]).filter((item) => {
    const denial = whyNot(item, guarded);
    if (denial) refusals.push(refuse(item, statusOf(denial)));
    return !denial;
  });
  if (refusals.length === 0) return pass(request);
  return mapReply<A>(pass({ ...request, [from]: allowed }), (reply) => ({
    ...reply,
    [to]: [...((reply[to] ?? []) as unknown[]), ...refusals],
  }));
}

/** Makes the rule for an API whose items are allowed or refused one by one. */
export function perItemRule<
  A extends Api,
  From extends keyof RequestOf<A>,
  To extends keyof ResponseInput<A>,
>(api: A, lists: ItemLists<A, From, To>): Rule {
  return defineRule(api, (guarded) => filterItems(guarded, lists));
}

/** The `refuse` of the APIs that answer a topic with a bare error code for each partition. */
export function refusePartitions(
  { name, partitions }: { readonly name: string; readonly partitions: readonly { partitionIndex: number }[] },
  { errorCode }: Status,
): { name: string; partitions: { partitionIndex: number; errorCode: number }[] } {
  return { name, partitions: partitions.map(({ partitionIndex }) => ({ partitionIndex, errorCode })) };
}

/** Changes a handler's reply, whether that comes at once, as a promise or as a `LateReply`. */
export function mapReply<A extends Api>(
  answering: Answering<A>,
  change: (reply: ResponseInput<A>) => ResponseInput<A>,
): Answering<A> {
  const apply = (answer: Answer): Answer => {
    if (answer instanceof LateReply) return new LateReply(answer.body.then(apply));
    return typeof answer === 'symbol' ? answer : change(answer as ResponseInput<A>);
  };
  return (answering instanceof Promise ? answering.then(apply) : apply(answering)) as Answering<A>;
}

/** The same request, with another function in the handler's place. */
export function withHandler<A extends Api>(
  pass: NoInfer<GuardedRequest<A>['pass']>,
  guarded: GuardedRequest<A>,
): GuardedRequest<A> {
  const { request, caller, context } = guarded;
  return { request, caller, context, pass };
}
