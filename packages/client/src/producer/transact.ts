import {
  HighwaterError,
  SHORT_KEY_RETENTION_MS,
  TransactionError,
  type TransactionReply,
} from '@highwater/protocol/portable';
import { silencePromise } from '../checks.ts';
import type { Connection } from '../connection.ts';
import { RefusedTransactionError, ValidationError } from '../errors.ts';
import { randomId } from '../random.ts';
import { InvalidRecordsError } from '../refusals.ts';
import { hasCode, retryFor } from '../retry.ts';
import { type Topic, topicNameOf } from '../topic.ts';
import { checkReadBack, type ReadBack, type TypedValue } from '../typed/read-back.ts';
import type { ProducerSettings } from './settings.ts';
import type { SentRecord } from './types.ts';

/** Returns a record's entry in a transaction's list. `encode` gives its members, or a promise of them. */
export function encodeListed(
  { topic, partition }: { topic: string | Topic; partition?: number },
  index: number,
  encode: () => string | Promise<string>,
): string | Promise<string> {
  const place = `"topic":${JSON.stringify(topicNameOf(topic) ?? null)},"partition":${partition ?? null}`;
  const list = (members: string): string => `{${place},${members}}`;
  const fail = (error: unknown): never => {
    if (error instanceof ValidationError) error.index = index;
    throw error;
  };
  try {
    const members = encode();
    const listed = typeof members === 'string' ? list(members) : members.then(list, fail);
    // A later record may be refused before anything awaits this one.
    silencePromise(listed);
    return listed;
  } catch (error) {
    return fail(error);
  }
}

/** Throws for the first of a transaction's typed values that its topic's readers would refuse. */
export async function checkListed(
  values: readonly (TypedValue | undefined)[],
  readBackOf: (topic: string) => ReadBack,
  { deliveryTimeoutMs, noteDelay }: ProducerSettings,
): Promise<void> {
  const startMs = performance.now();
  const refusals = await retryFor(
    deliveryTimeoutMs,
    (leftMs) => checkReadBack(values, readBackOf, leftMs),
    (error) => noteDelay(error, startMs),
  ).catch((error) => {
    if (!(error instanceof HighwaterError)) throw error;
    const message = `The transaction was not sent, since no broker previewed its typed values: ${error.message}`;
    throw new TransactionError({ code: error.code, message }, 'aborted');
  });
  if (refusals.size === 0) return;
  const index = values.findIndex((value) => value && refusals.has(value));
  throw Object.assign(refusals.get(values[index] as TypedValue) as ValidationError, { index });
}

/** Sends a transaction, and repeats it under the same `Idempotency-Key` until it has an outcome or the time is up. */
export async function sendTransaction(
  connection: Connection,
  body: string,
  { deliveryTimeoutMs: timeoutMs, noteDelay }: ProducerSettings,
  startMs: number,
): Promise<SentRecord[]> {
  // Each call makes a key, so a busy producer would fill the cluster's room for keys if all were kept for a day.
  const retention = timeoutMs <= SHORT_KEY_RETENTION_MS / 2 ? 'short' : 'full';
  const request = {
    method: 'POST',
    path: '/v1/transactions',
    body,
    headers: { 'idempotency-key': randomId(), 'idempotency-key-retention': retention },
    field: 'offsets',
  } as const;
  let mayHaveCommitted = false;
  let committed: TransactionError | undefined;
  const attempt = async (leftMs: number): Promise<SentRecord[]> => {
    try {
      const reply = await connection.send<TransactionReply>({
        ...request,
        timeoutMs: Math.min(leftMs, connection.timeoutMs),
      });
      return reply.offsets;
    } catch (error) {
      if (error instanceof TransactionError && error.outcome === 'committed') committed = error;
      mayHaveCommitted ||=
        error instanceof TransactionError ? error.outcome === 'unknown' : hasCode(error, 'NETWORK_EXCEPTION');
      throw error;
    }
  };
  try {
    const leftMs = startMs + timeoutMs - performance.now();
    return await retryFor(leftMs, attempt, (error) => noteDelay(error, startMs));
  } catch (error) {
    if (!(error instanceof HighwaterError)) throw error;
    if (committed) throw committed;
    // STALE_CURSOR proves that no attempt committed: the broker looks up the key before it checks the cursor, and a
    // stale cursor stays stale.
    const isOpen = mayHaveCommitted && error.code !== 'STALE_CURSOR';
    const message = isOpen
      ? `An attempt may have committed, whole. The last one failed: ${error.message}`
      : error.message;
    const failure = { code: error.code, message };
    const outcome = isOpen ? 'unknown' : 'aborted';
    throw error instanceof InvalidRecordsError || error instanceof RefusedTransactionError
      ? new RefusedTransactionError(failure, outcome, error.invalidRecords)
      : new TransactionError(failure, outcome);
  }
}
