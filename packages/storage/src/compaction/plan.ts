import type { LogState } from '../log/log-state.ts';
import type { Segment } from '../segment/segment.ts';

/** The offsets that one pass of compaction covers. */
export interface Plan {
  /** The records from here to `endOffset` have never been compacted. */
  readonly dirtyOffset: number;
  readonly endOffset: number;
  /** The tombstones below this offset have outlived `delete.retention.ms`. */
  readonly expiredOffset: number;
}

/** Returns the pass that is due, if any. `isBehind` says that the last pass filled its offset map. */
export function planPass(
  state: LogState,
  nowMs: number,
  isBehind: boolean,
  heldOffset: number,
): Plan | undefined {
  const { config, cleanPoint, lastStableOffset } = state;
  let endOffset = 0;
  let totalBytes = 0;
  let dirtyBytes = 0;
  let firstDirty: Segment | undefined;
  for (const segment of state.segments) {
    if (segment === state.active || segment.endOffset > Math.min(lastStableOffset, heldOffset)) break;
    if (config.minCompactionLagMs > 0 && nowMs - segment.lastAppendMs < config.minCompactionLagMs) break;
    endOffset = segment.endOffset;
    totalBytes += segment.sizeBytes;
    if (endOffset <= cleanPoint.offset || segment.sizeBytes === 0) continue;
    dirtyBytes += segment.sizeBytes;
    firstDirty ??= segment;
  }

  let expiredOffset = 0;
  for (const [markOffset, compactedMs] of cleanPoint.marks) {
    if (markOffset > endOffset || nowMs - compactedMs < config.deleteRetentionMs) break;
    expiredOffset = markOffset;
  }

  if (firstDirty) {
    // An idle log never reaches the ratio, and would keep for ever what its last tombstones delete.
    const isIdle =
      state.active.sizeBytes === 0 &&
      nowMs - firstDirty.lastAppendMs > Math.max(config.segmentMs, config.deleteRetentionMs);
    if (isBehind || isIdle || dirtyBytes >= config.minCleanableDirtyRatio * totalBytes)
      return { dirtyOffset: Math.max(cleanPoint.offset, state.firstOffset), endOffset, expiredOffset };
  }
  // A pass that only removes expired tombstones maps no new keys, or their tombstones would call for yet another pass.
  return expiredOffset > 0
    ? { dirtyOffset: expiredOffset, endOffset: expiredOffset, expiredOffset }
    : undefined;
}
