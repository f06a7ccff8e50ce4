import { type ErrorCode, type Failure, HighwaterError } from '@highwater/protocol';
import { KAFKA_ERRORS, wireCodeOf } from '@highwater/protocol/kafka';
import { Notifier } from '@highwater/runtime';
import type { RequestContext } from '../handler.ts';

/** The controller decides one thing at a time, so more concurrent items would only delay its elections. */
const CONCURRENT_ITEMS = 8;
/** A message may quote the request, and must still fit a string of the protocol. */
const MAX_MESSAGE_LENGTH = 2000;

export interface Status {
  readonly errorCode: number;
  readonly errorMessage: string | null;
}

export const SUCCESS: Status = { errorCode: KAFKA_ERRORS.NONE, errorMessage: null };

export function statusOf({ code, message }: Failure): Status {
  return { errorCode: wireCodeOf(code), errorMessage: message.slice(0, MAX_MESSAGE_LENGTH) };
}

/** The status for a `HighwaterError`. Any other error is a bug, and is rethrown. */
export function refusalOf(error: unknown): Status {
  if (error instanceof HighwaterError) return statusOf(error);
  throw error;
}

export function refuse(code: ErrorCode, message: string): never {
  throw new HighwaterError(code, message);
}

/** Returns a function that gives the milliseconds that a request has left. Clients send 0 for "do not wait", and still expect the work to be done. */
export function countdown(timeoutMs: number, { clock, config }: RequestContext): () => number {
  const limitMs = config['request.timeout.ms'];
  const deadlineMs = clock.monotonicMs() + (timeoutMs > 0 ? Math.min(timeoutMs, limitMs) : limitMs);
  return () => deadlineMs - clock.monotonicMs();
}

export interface Batch<Item, Extra> {
  readonly items: readonly Item[];
  readonly timeoutMs?: number;
  /** Items with the same key are answered once, with a refusal. */
  keyOf(item: Item): string;
  work(item: Item): Promise<(Extra & Partial<Status>) | undefined>;
}

/** Runs a request's items a few at a time, and answers in their order. No item starts after the timeout. */
export async function answerEach<Item, Extra extends object = object>(
  { items, timeoutMs = 0, keyOf, work }: Batch<Item, Extra>,
  context: RequestContext,
): Promise<[Item, Status & Partial<Extra>][]> {
  const timedOut = statusOf({
    code: 'REQUEST_TIMED_OUT',
    message: 'The request timed out, and may or may not take effect.',
  });
  const repeated = statusOf({ code: 'INVALID_REQUEST', message: 'The request names it more than once.' });
  const answers = new Map<string, [Item, Status]>();
  for (const item of items) {
    const key = keyOf(item);
    answers.set(key, [item, answers.has(key) ? repeated : timedOut]);
  }

  const queue = [...answers.values()].filter(([, status]) => status === timedOut).reverse();
  const drain = async (): Promise<void> => {
    for (let answer = queue.pop(); answer; answer = queue.pop())
      answer[1] = await work(answer[0]).then((extra) => ({ ...SUCCESS, ...extra }), refusalOf);
  };
  const finished = new Notifier(context.clock);
  const expiry = finished.wait(countdown(timeoutMs, context)(), context.signal);
  try {
    await Promise.race([expiry, Promise.all(Array.from({ length: CONCURRENT_ITEMS }, drain))]);
  } finally {
    queue.length = 0;
    finished.notify();
  }
  return Array.from(answers.values(), ([item, status]) => [item, status as Status & Partial<Extra>]);
}

/** Checks each item, and applies the valid ones as one change. Each item gets its own result or refusal. */
export async function changeTogether<Item, Checked, Result>(
  items: readonly Item[],
  check: (item: Item) => Checked,
  change: (checked: Checked[]) => Promise<readonly Result[]>,
): Promise<[Status, Result | undefined][]> {
  const passed: Checked[] = [];
  const places = items.map((item) => {
    try {
      return passed.push(check(item)) - 1;
    } catch (error) {
      return refusalOf(error);
    }
  });
  const outcome = passed.length === 0 ? [] : await change(passed).catch(refusalOf);
  return places.map((place) => {
    if (typeof place !== 'number') return [place, undefined];
    return 'errorCode' in outcome ? [outcome, undefined] : [SUCCESS, outcome[place]];
  });
}
