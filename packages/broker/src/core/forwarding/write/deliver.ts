import type { TopicRecord } from '@highwater/metadata';
import { ERRORS, type Failure } from '@highwater/protocol';
import { type AppendOutcome, partitionKey } from '@highwater/rpc';
import type { WriteFailure } from '../../api.ts';
import type { ClusterContext } from '../context.ts';
import { ELECTING, HOPELESS_GRACE_MS } from '../router.ts';
import type { AppendForwarder, Destination } from './append-forwarder.ts';

export const MAX_PRODUCER_EPOCH = 32_767;

const NOT_SENT: AppendOutcome = { ...ELECTING, maybeStored: false };
const QUEUED_TOO_LONG: Failure = {
  code: 'REQUEST_TIMED_OUT',
  message: 'The write waited too long behind earlier ones.',
};

export interface WriteContext extends ClusterContext {
  readonly forwarder: AppendForwarder;
}

export function destinationOf(
  { name, id }: TopicRecord,
  partition: number,
  awaitCommit: boolean,
): Destination {
  return {
    id: { topic: name, topicId: id, partition },
    target: { key: partitionKey(id, partition), awaitCommit },
  };
}

/**
 * Sends an idempotent producer's batch until a leader has it, the time is up, or a retry cannot help. Resolves to
 * the base offset or the failure.
 */
export async function deliver(
  { router, forwarder, clock, config }: WriteContext,
  destination: Destination,
  batch: Buffer,
  startMs: number,
  signal?: AbortSignal,
): Promise<number | WriteFailure> {
  const { id, target } = destination;
  let maybeStored = false;
  let failure = QUEUED_TOO_LONG;
  for (let attempt = 0; clock.monotonicMs() - startMs < config['request.timeout.ms']; attempt++) {
    const state = router.stateOf(id);
    const outcome =
      state && state.leader !== null
        ? await forwarder.send(destination, state, batch, attempt > 0)
        : NOT_SENT;
    if ('baseOffset' in outcome) return outcome.baseOffset;

    maybeStored ||= outcome.maybeStored;
    failure = outcome;
    if (!ERRORS[outcome.code].retriable || signal?.aborted) break;
    const isDiskFull = outcome.code === 'KAFKA_STORAGE_ERROR' && !outcome.maybeStored;
    const hopeless = isDiskFull ? outcome : router.whyHopeless(id, target.awaitCommit);
    if (hopeless && clock.monotonicMs() - startMs >= HOPELESS_GRACE_MS) {
      failure = hopeless;
      break;
    }
    await router.backOff(attempt);
  }
  const code =
    maybeStored && failure.code === 'NOT_ENOUGH_REPLICAS' ? 'NOT_ENOUGH_REPLICAS_AFTER_APPEND' : failure.code;
  return { code, message: failure.message, outcome: maybeStored ? 'unknown' : 'rejected' };
}
