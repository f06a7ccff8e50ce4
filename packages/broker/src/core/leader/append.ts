import { type ErrorCode, HighwaterError, isBatchIntact } from '@highwater/protocol';
import type { AppendOutcome } from '@highwater/service';
import type { Appended } from '@highwater/storage';
import type { Replica } from '../replication/replica.ts';

export interface AppendOptions {
  readonly awaitCommit: boolean;
  readonly waitMs: number;
  readonly expectedOffset?: number | undefined;
}

function refuse(code: ErrorCode, message: string): AppendOutcome {
  return { code, message, maybeStored: false };
}

function leaveOpen(code: ErrorCode, message: string): AppendOutcome {
  return { code, message, maybeStored: true };
}

/** Stores one batch at its partition's leader. The batch is in the log before the first `await`. */
export async function appendToLeader(
  replica: Replica | undefined,
  batch: Buffer,
  options: AppendOptions,
): Promise<AppendOutcome> {
  const leadership = replica?.leadership;
  if (!leadership) return refuse('NOT_LEADER_OR_FOLLOWER', 'The partition is changing leaders.');
  if (!isBatchIntact(batch)) return refuse('CORRUPT_MESSAGE', 'The record batch fails its checksum.');
  const { log, state } = leadership;
  if (options.awaitCommit && leadership.isBelowMinimum && !log.findDuplicate(batch)) {
    return refuse('NOT_ENOUGH_REPLICAS', tooFewInSync(state.isr.length, state.min_isr));
  }
  if ((options.expectedOffset ?? log.endOffset) !== log.endOffset && !log.findDuplicate(batch)) {
    return refuse(
      'OFFSET_OUT_OF_RANGE',
      `The log ends at ${log.endOffset}, not at ${options.expectedOffset}.`,
    );
  }

  let appended: Appended;
  try {
    appended = log.appendAsLeader(batch, state.leader_epoch);
  } catch (error) {
    if (!(error instanceof HighwaterError)) throw error;
    if (error.code !== 'KAFKA_STORAGE_ERROR') return refuse(error.code, error.message);
    replica.fail(log, error);
    return leaveOpen(error.code, error.message);
  }
  if (!appended.duplicate) replica.onLeaderAppend();
  if (!options.awaitCommit) return { baseOffset: appended.baseOffset };

  const isCommitted = (): boolean => leadership.highWatermark > appended.lastOffset;
  await leadership.changed.until(
    () => isCommitted() || leadership.ended || leadership.isBelowMinimum,
    options.waitMs,
  );
  if (isCommitted()) return { baseOffset: appended.baseOffset };
  if (leadership.ended)
    return leaveOpen('NOT_LEADER_OR_FOLLOWER', 'The leader changed before the write was committed.');
  if (!leadership.isBelowMinimum)
    return leaveOpen('REQUEST_TIMED_OUT', 'The in-sync replicas did not confirm the write in time.');
  return leaveOpen(
    'NOT_ENOUGH_REPLICAS_AFTER_APPEND',
    tooFewInSync(leadership.state.isr.length, leadership.state.min_isr),
  );
}

function tooFewInSync(inSync: number, minimum: number): string {
  return `acks=all needs ${minimum} replicas in sync (min.insync.replicas), and there ${inSync === 1 ? 'is' : 'are'} ${inSync}.`;
}
