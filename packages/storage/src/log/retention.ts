import type { HeldOffset, LogConfig } from '../contract.ts';
import { catchDiskFull } from '../errors.ts';
import type { Segment } from '../segment/segment.ts';
import type { LogMaintenance } from './log-maintenance.ts';
import type { LogState } from './log-state.ts';

export const NOTHING_HELD: HeldOffset = () => Number.POSITIVE_INFINITY;

const KEEP_ALL = { retentionMs: -1, retentionBytes: -1 };
/** After this long without an append, the end of a segment may have left the page cache. */
const HOT_MS = 60_000;

/** Implements `Log.advanceStart`, as a task of the maintenance queue. */
export async function advanceLogStart(
  { state, pointFile, writer }: LogMaintenance,
  offset: number,
): Promise<void> {
  const startOffset = Math.min(offset, state.highWatermark);
  if (startOffset <= state.startOffset) return;
  await writer.syncSegments();
  await pointFile.updateDurably({ startOffset });
  state.startOffset = startOffset;
  state.highWatermark = Math.max(state.highWatermark, startOffset);
}

/** Implements `Log.applyRetention`, as a task of the maintenance queue. */
export async function applyRetention(log: LogMaintenance, heldOffset: HeldOffset): Promise<void> {
  const { state } = log;
  const nowMs = state.time.nowMs();
  const expiredMs = state.time.cutoffMs(state.config.producerIdExpirationMs);
  state.producers.expire(expiredMs, state.highWatermark, state.transactions.open);
  state.transactions.expire(expiredMs, state.highWatermark);
  for (const segment of state.segments.slice(-2))
    if (nowMs - segment.lastAppendMs > HOT_MS) segment.recent.clear();
  const count = countExpiredSegments(
    state,
    nowMs,
    state.config,
    Math.min(state.lastStableOffset, heldOffset()),
  );
  if (count > 0 && (await catchDiskFull(deleteOldestSegments(log, count)))) {
    // The disk has no room for a new file, but the segments that the last snapshot covers can go without one.
    const covered = state.segments
      .slice(1, count + 1)
      .filter(({ baseOffset }) => baseOffset <= log.snapshotEndOffset);
    if (covered.length > 0) await deleteOldestSegments(log, covered.length);
  }
  await log.saveSnapshotIfOld();
}

async function deleteOldestSegments(log: LogMaintenance, count: number): Promise<void> {
  const { state, folder, pointFile, writer } = log;
  if (count === state.segments.length) writer.roll(state.endOffset);
  const firstOffset = (state.segments[count] as Segment).baseOffset;
  await writer.syncSegments();
  // Once these batches are gone, only a snapshot knows their producers.
  if (log.snapshotEndOffset < firstOffset) await log.saveSnapshot();

  const removed = state.removeSegments(0, count);
  const startEpoch = state.epochAt(firstOffset);
  const startDigest = (removed.at(-1) as Segment).digest;
  const startOffset = Math.max(state.startOffset, firstOffset);
  state.epochs.startAt(startEpoch, firstOffset);
  state.startOffset = startOffset;
  state.startDigest = startDigest;
  state.highWatermark = Math.max(state.highWatermark, startOffset);
  await pointFile.updateDurably({ firstOffset, startOffset, startEpoch, startDigest });
  await folder.removeSegments(removed.map(({ baseOffset }) => baseOffset));
  await folder.saveDerivedFiles();
}

/**
 * Counts the oldest segments that may be deleted, among those wholly below `endOffset` or the log's start. The active
 * one may count.
 */
export function countExpiredSegments(
  state: LogState,
  nowMs: number,
  config: LogConfig,
  endOffset: number,
): number {
  const { retentionMs, retentionBytes } = config.delete ? config : KEEP_ALL;
  let keptBytes = state.sizeBytes;
  let count = 0;
  for (const segment of state.segments) {
    const nextStartOffset = state.segments[count + 1]?.baseOffset ?? segment.endOffset;
    if (nextStartOffset > Math.max(endOffset, state.startOffset)) break;
    if (segment === state.active && segment.sizeBytes === 0) break;
    const tooOld = retentionMs >= 0 && nowMs - retainedFromMs(segment, config) > retentionMs;
    const tooMuch = retentionBytes >= 0 && keptBytes - segment.sizeBytes >= retentionBytes;
    if (!tooOld && !tooMuch && nextStartOffset > state.startOffset) break;
    keptBytes -= segment.sizeBytes;
    count++;
  }
  return count;
}

/**
 * The time from which `retention.ms` counts. Producers choose timestamps, so an old one never shortens a record's
 * time in the log, and one in the future lengthens it only by as much as the topic allows.
 */
function retainedFromMs({ lastAppendMs, index }: Segment, { maxTimestampAheadMs }: LogConfig): number {
  return Math.max(lastAppendMs, Math.min(index.maxTimestampMs, lastAppendMs + maxTimestampAheadMs));
}
