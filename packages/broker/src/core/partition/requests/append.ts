import { type ErrorCode, HighwaterError, stampAppendTime } from '@highwater/protocol';
import type { AppendFailure } from '@highwater/rpc';
import type { Appended } from '@highwater/storage';
import { confirmLeadership } from '../leader/confirm-leadership.ts';
import type { Leadership } from '../leader/leadership.ts';
import type { Replica } from '../replica.ts';
import { describeShortfall, unknownOutcome } from './delayed-produce.ts';

export interface StoreOptions {
  readonly awaitCommit: boolean;
  /** The time to stamp on the batch if its topic has `LogAppendTime`. */
  readonly wallMs: number;
  readonly expectedOffset?: number | undefined;
  /** A batch that opens a transaction on the partition must give the transaction's number. */
  readonly transactionNumber?: number | undefined;
}

/** A failure after which the batch is certainly not in the log. */
export function refuse(code: ErrorCode, message: string): AppendFailure {
  return { code, message, maybeStored: false };
}

export const MAY_BE_REPLACED = refuse(
  'NOT_LEADER_OR_FOLLOWER',
  'The leader lacks an earlier batch of this producer, and may have been replaced.',
);

/**
 * Whether the leader may answer `OUT_OF_ORDER_SEQUENCE_NUMBER`. The producer would send the records again as a new
 * batch, so the leader must be sure that no newer leader has them. Below the minimum nothing can be confirmed, but
 * writes that do not wait for a commit must still go on.
 */
export async function mayRefuseSequence(leadership: Leadership, awaitCommit: boolean): Promise<boolean> {
  return (await confirmLeadership(leadership)) || (!awaitCommit && leadership.cannotCommit);
}

/**
 * Appends a batch to the leader's log, for either front, like Kafka's `Partition.appendRecordsToLeader`. The caller has
 * checked the batch's checksum, and passes the replica's current leadership.
 */
export function storeBatch(
  replica: Replica,
  leadership: Leadership,
  batch: Buffer,
  options: StoreOptions,
): Appended | AppendFailure {
  const { log, state } = leadership;
  if (log.endOffset === 0) replica.onFirstWrite();
  if (options.awaitCommit && leadership.cannotCommit && !log.findDuplicate(batch)) {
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
    return unknownOutcome(error.code, error.message);
  }
  if (!appended) return refuse('KAFKA_STORAGE_ERROR', replica.whyNoRoom as string);
  if (appended.duplicate) return appended;
  leadership.writeWindow.countAppend(batch.length, log.endOffset);
  replica.traffic.recordsIn += appended.lastOffset - appended.baseOffset + 1;
  replica.traffic.bytesIn += batch.length;
  replica.onLeaderAppend();
  return appended;
}
