import type { PartitionState } from '@highwater/metadata';
import { type ErrorCode, HighwaterError, isBatchIntact, stampAppendTime } from '@highwater/protocol';
import type { AppendFailure, AppendOutcome } from '@highwater/rpc';
import type { Appended } from '@highwater/storage';
import { countWrite } from '../../monitoring/traffic.ts';
import type { Replica } from '../replica.ts';
import type { Leadership } from './leadership.ts';

export interface StoreOptions {
  readonly awaitCommit: boolean;
  /** The batch's time, if its topic has LogAppendTime. */
  readonly wallMs: number;
  readonly expectedOffset?: number | undefined;
  /** Needed for a batch that opens a transaction on the partition. */
  readonly transactionNumber?: number | undefined;
}

function refuse(code: ErrorCode, message: string): AppendFailure {
  return { code, message, maybeStored: false };
}

function leaveOpen(code: ErrorCode, message: string): AppendFailure {
  return { code, message, maybeStored: true };
}

export const MAY_BE_REPLACED = refuse(
  'NOT_LEADER_OR_FOLLOWER',
  'The leader lacks an earlier batch of this producer, and may have been replaced.',
);

/**
 * A producer that is told of a gap in its sequence sends the batch anew, so a newer leader must not have it.
 * Below the minimum nothing can be confirmed, and writes that do not wait for a commit must still go on.
 */
export async function mayRefuseSequence(leadership: Leadership, awaitCommit: boolean): Promise<boolean> {
  return (await leadership.confirm()) || (!awaitCommit && leadership.isBelowMinimum);
}

/** Stores one batch at its partition's leader. One that is in sequence is in the log before the first `await`. */
export async function appendToLeader(
  replica: Replica | undefined,
  batch: Buffer,
  options: StoreOptions & { readonly leaderEpoch: number; readonly waitMs: number },
): Promise<AppendOutcome> {
  const leadership = replica?.leadership;
  if (replica && !replica.storage.log) replica.onFirstWrite();
  if (!replica || leadership?.state.leader_epoch !== options.leaderEpoch)
    return refuse('NOT_LEADER_OR_FOLLOWER', 'The partition is changing leaders.');
  if (!isBatchIntact(batch)) return refuse('CORRUPT_MESSAGE', 'The record batch fails its checksum.');
  let appended = storeBatch(replica, leadership, batch, options);
  if ('code' in appended && appended.code === 'OUT_OF_ORDER_SEQUENCE_NUMBER') {
    if (!(await mayRefuseSequence(leadership, options.awaitCommit)) || leadership.ended)
      return MAY_BE_REPLACED;
    // The missing batch, and a copy of this one, may have come meanwhile.
    appended = storeBatch(replica, leadership, batch, options);
  }
  if ('code' in appended) return appended;
  const { baseOffset } = appended;
  if (!options.awaitCommit) {
    if (leadership.isCongested)
      await leadership.changed.until(() => isPaced(leadership, appended), options.waitMs);
    return { baseOffset };
  }
  await leadership.changed.until(() => isDecided(leadership, appended), options.waitMs);
  return whyNotCommitted(leadership, appended) ?? { baseOffset };
}

/** Takes an intact batch, and the replica's current leadership. */
export function storeBatch(
  replica: Replica,
  leadership: Leadership,
  batch: Buffer,
  options: StoreOptions,
): Appended | AppendFailure {
  const { log, state } = leadership;
  if (log.endOffset === 0) replica.onFirstWrite();
  if (options.awaitCommit && leadership.isBelowMinimum && !log.findDuplicate(batch)) {
    if (replica.whyNoRoom) return refuse('KAFKA_STORAGE_ERROR', replica.whyNoRoom);
    return refuse('NOT_ENOUGH_REPLICAS', describeShortfall(state));
  }
  if ((options.expectedOffset ?? log.endOffset) !== log.endOffset && !log.findDuplicate(batch)) {
    return refuse(
      'OFFSET_OUT_OF_RANGE',
      `The log ends at ${log.endOffset}, not at ${options.expectedOffset}.`,
    );
  }
  if (replica.config['message.timestamp.type'] === 'LogAppendTime') stampAppendTime(batch, options.wallMs);

  let appended: Appended | undefined;
  try {
    appended =
      replica.appendIfRoom(batch.length, () =>
        log.appendAsLeader(batch, state.leader_epoch, options.transactionNumber),
      ) ?? log.findDuplicate(batch);
  } catch (error) {
    if (!(error instanceof HighwaterError)) throw error;
    if (error.code !== 'KAFKA_STORAGE_ERROR') return refuse(error.code, error.message);
    replica.fail(log, error);
    return leaveOpen(error.code, error.message);
  }
  if (!appended) return refuse('KAFKA_STORAGE_ERROR', replica.whyNoRoom as string);
  if (appended.duplicate) return appended;
  leadership.countAppend(batch.length);
  countWrite(replica, appended.lastOffset - appended.baseOffset + 1, batch.length);
  replica.onLeaderAppend();
  return appended;
}

/** Whether waiting any longer for the batch's commit is of no use. */
export function isDecided(leadership: Leadership, { lastOffset }: Appended): boolean {
  return leadership.highWatermark > lastOffset || leadership.ended || leadership.isBelowMinimum;
}

/** Whether a batch that awaits no commit has been held back for long enough. */
export function isPaced(leadership: Leadership, appended: Appended): boolean {
  return !leadership.isCongested || isDecided(leadership, appended);
}

/** For a batch whose wait is over. */
export function whyNotCommitted(leadership: Leadership, { lastOffset }: Appended): AppendFailure | undefined {
  if (leadership.highWatermark > lastOffset) return undefined;
  if (leadership.ended)
    return leaveOpen('NOT_LEADER_OR_FOLLOWER', 'The leader changed before the write was committed.');
  if (!leadership.isBelowMinimum)
    return leaveOpen('REQUEST_TIMED_OUT', 'The in-sync replicas did not confirm the write in time.');
  return leaveOpen('NOT_ENOUGH_REPLICAS_AFTER_APPEND', describeShortfall(leadership.state));
}

function describeShortfall({ isr, min_isr }: PartitionState): string {
  if (isr.length >= min_isr) return 'The partition is new, and half of the brokers have yet to hear of it.';
  return `acks=all needs ${min_isr} replicas in sync (min.insync.replicas), and there ${isr.length === 1 ? 'is' : 'are'} ${isr.length}.`;
}
