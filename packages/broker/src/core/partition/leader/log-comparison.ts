import type { FetchPosition, LogEnd } from '@highwater/rpc';
import type { EpochEnd, Log } from '@highwater/storage';
import type { Replica } from '../replica.ts';
import type { Leadership } from './leadership.ts';

export type Correction =
  { readonly diverged: EpochEnd } | { readonly restartAt: number } | { readonly lacksCommitted: true };

/** What a follower must do before its log is a prefix of the leader's, and reaches the leader's start. */
export function correctionFor(
  { log, state }: Leadership,
  follower: number,
  position: FetchPosition,
): Correction | undefined {
  const { lastEpoch, endOffset, tombstoneHorizon, committed } = position;
  if (committed && !holds(log, committed)) return { lacksCommitted: true };
  if (isOvertaken(log, endOffset, tombstoneHorizon)) return { restartAt: log.startOffset };
  if (lastEpoch < 0) {
    // An empty log that begins later than this one holds all that matters, if it has kept its claim.
    const mayGoOn =
      endOffset === log.startOffset ||
      (endOffset <= log.endOffset && [...state.isr, ...state.eligible].includes(follower));
    return mayGoOn ? undefined : { restartAt: log.startOffset };
  }
  const end = log.endOfEpoch(lastEpoch);
  // They share nothing from this log's start on. Truncating to nothing would also forget where that is.
  if (end.epoch < 0) return { restartAt: log.startOffset };
  return end.epoch !== lastEpoch || end.endOffset < endOffset ? { diverged: end } : undefined;
}

/** Whether retention or compaction has removed something that a follower whose log ends there still needs. */
export function isOvertaken(log: Log, endOffset: number, tombstoneHorizon: number): boolean {
  // It would keep for ever a record whose tombstone it never saw.
  const missedTombstones = Math.max(endOffset, tombstoneHorizon) < log.tombstoneHorizon;
  return endOffset < log.startOffset || missedTombstones;
}

/**
 * Before a leader corrects a follower, it asks whether its own log is the wrong one. A copy of a directory or of a
 * folder can be too recent for the directory's epoch to expose it. True if the leader has stepped down.
 */
export function giveWayIfBehind(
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
  // The follower's extra records may have been acknowledged too late for it to know. Any claimant may lead, so it does.
  const hasClaim =
    [...state.isr, ...state.eligible].includes(follower) && !position.isIncomplete && !position.onNewDisk;
  if (replica.storage.isVerified || !hasClaim || lastEpoch < 0 || holds(log, { lastEpoch, endOffset }))
    return false;
  replica.resign(follower);
  return true;
}

/** Whether the log has the same records as another that ends there, or has deleted them. */
function holds(log: Log, { lastEpoch, endOffset }: LogEnd): boolean {
  if (endOffset <= log.startOffset) return true;
  // A replica that refilled from inside a gap of compaction knows no epoch for the offsets before its first batch.
  const epochs = [lastEpoch, log.epochOf(endOffset - 1)];
  return endOffset <= log.endOffset && (epochs[0] === epochs[1] || epochs.includes(-1));
}
