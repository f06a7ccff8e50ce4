// When a stored write stops waiting, and what its producer is then told. Kafka parks a `DelayedProduce` in a purgatory.
// Here a write waits on `Leadership.changed`, and tests one of these conditions each time that it is woken.
import type { PartitionState } from '@highwater/metadata';
import type { ErrorCode } from '@highwater/protocol';
import type { AppendFailure } from '@highwater/rpc';
import type { Appended } from '@highwater/storage';
import type { Leadership } from '../leader/leadership.ts';

/** Whether an `acks=all` write can stop waiting, because it is committed or this leader cannot commit it now. */
export function isDecided(leadership: Leadership, { lastOffset }: Appended): boolean {
  return leadership.highWatermark > lastOffset || leadership.ended || leadership.cannotCommit;
}

/**
 * Whether a write with `acks=1` or `acks=0` can be answered. Such writes are held back while more than a write window is
 * uncommitted, or they would outrun the disk and the followers.
 */
export function isPaced(leadership: Leadership, appended: Appended): boolean {
  const isCongested = leadership.highWatermark < leadership.writeWindow.previousStartOffset;
  return !isCongested || isDecided(leadership, appended);
}

/** The failure of an `acks=all` write whose wait is over, or undefined if the write is committed. */
export function whyNotCommitted(leadership: Leadership, { lastOffset }: Appended): AppendFailure | undefined {
  if (leadership.highWatermark > lastOffset) return undefined;
  if (leadership.ended)
    return unknownOutcome('NOT_LEADER_OR_FOLLOWER', 'The leader changed before the write was committed.');
  if (!leadership.cannotCommit)
    return unknownOutcome('REQUEST_TIMED_OUT', 'The in-sync replicas did not confirm the write in time.');
  return unknownOutcome('NOT_ENOUGH_REPLICAS_AFTER_APPEND', describeShortfall(leadership.state));
}

/** A failure after which the batch may be in the log, and may still be committed. */
export function unknownOutcome(code: ErrorCode, message: string): AppendFailure {
  return { code, message, maybeStored: true };
}

export function describeShortfall({ isr, min_isr }: PartitionState): string {
  if (isr.length >= min_isr) return 'The partition is new, and half of the brokers have yet to hear of it.';
  return `acks=all needs ${min_isr} replicas in sync (min.insync.replicas), and there ${isr.length === 1 ? 'is' : 'are'} ${isr.length}.`;
}
