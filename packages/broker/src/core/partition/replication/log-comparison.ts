import type { FetchPosition, LogEnd } from '@highwater/rpc';
import type { EpochEnd, Log } from '@highwater/storage';
import type { Leadership } from '../leader/leadership.ts';
import type { Replica } from '../replica.ts';

/** What a follower is told to do: truncate, start again from empty, or set its log aside. */
export type Correction =
  { readonly diverged: EpochEnd } | { readonly restartAt: number } | { readonly lacksCommitted: true };

/**
 * Finds what a follower must do so that its log is a prefix of the leader's and reaches the leader's start. Returns
 * undefined if the log can stay as it is. Divergence is found by leader epoch, as in Kafka (KIP-101, KIP-279).
 */
export function correctionFor(
  { log, state }: Leadership,
  follower: number,
  position: FetchPosition,
): Correction | undefined {
  const { lastEpoch, endOffset, tombstoneHorizon, committed } = position;
  if (committed && !holds(log, committed)) return { lacksCommitted: true };
  if (isOvertaken(log, endOffset, tombstoneHorizon)) return { restartAt: log.startOffset };
  if (lastEpoch < 0) {
    // An empty log that begins later than the leader's holds all that matters, provided that its replica is complete.
    const mayGoOn =
      endOffset === log.startOffset ||
      (endOffset <= log.endOffset && [...state.isr, ...state.eligible].includes(follower));
    return mayGoOn ? undefined : { restartAt: log.startOffset };
  }
  const end = log.endOfEpoch(lastEpoch);
  // The logs share nothing from the leader's start on. Truncating to nothing would also forget where that start is.
  if (end.epoch < 0) return { restartAt: log.startOffset };
  return end.epoch !== lastEpoch || end.endOffset < endOffset ? { diverged: end } : undefined;
}

/** Whether retention or compaction has removed something that a follower whose log ends there still needs. */
export function isOvertaken(log: Log, endOffset: number, tombstoneHorizon: number): boolean {
  // A follower that never saw a tombstone would keep the deleted record for ever.
  const missedTombstones = Math.max(endOffset, tombstoneHorizon) < log.tombstoneHorizon;
  return endOffset < log.startOffset || missedTombstones;
}

/**
 * Before a leader corrects a follower, it checks whether its own log is the wrong one. A copy of a directory or of a
 * folder can be too recent for the directory epoch to expose it. Returns true if the leader has stepped down.
 */
export function stepDownIfBehind(
  replica: Replica,
  { log, state, highWatermark }: Leadership,
  follower: number,
  position: FetchPosition,
  correction: Correction,
): boolean {
  const { committed, lastEpoch, endOffset } = position;
  if (committed && 'lacksCommitted' in correction) {
    const wasGivenUp = committed.lastEpoch < (state.unclean_epoch ?? -1);
    const hasCommittedOthers =
      highWatermark > log.startOffset && log.epochOf(highWatermark - 1) > committed.lastEpoch;
    if (wasGivenUp || hasCommittedOthers) return false;
    const reason = `Broker ${follower} has committed records up to offset ${committed.endOffset} that this log lacks, so this log is an old copy.`;
    replica.supersede(log, reason);
    return true;
  }
  // The follower's extra records may have been committed without its hearing of that. Any complete replica may lead, so
  // the safe choice is to let the follower lead.
  const isComplete =
    [...state.isr, ...state.eligible].includes(follower) && !position.isIncomplete && !position.onNewDisk;
  if (replica.storage.isVerified || !isComplete || lastEpoch < 0 || holds(log, { lastEpoch, endOffset }))
    return false;
  replica.resign(follower);
  return true;
}

/** Whether the log has the records of another log that has this end, or has already deleted them. */
function holds(log: Log, { lastEpoch, endOffset }: LogEnd): boolean {
  if (endOffset <= log.startOffset) return true;
  // A replica that refilled from inside a gap of compaction knows no epoch for the offsets before its first batch.
  const epochs = [lastEpoch, log.epochOf(endOffset - 1)];
  return endOffset <= log.endOffset && (epochs[0] === epochs[1] || epochs.includes(-1));
}
