import type { LogState } from './log-state.ts';

const KEEP_ALL = { retentionMs: -1, retentionBytes: -1 };

/** How many of the oldest segments may go. That may be all of them. */
export function countExpiredSegments(state: LogState, nowMs: number): number {
  const { retentionMs, retentionBytes } = state.config.delete ? state.config : KEEP_ALL;
  const { lastStableOffset } = state;
  let keptBytes = state.sizeBytes;
  let count = 0;
  for (const segment of state.segments) {
    const nextStartOffset = state.segments[count + 1]?.baseOffset ?? segment.endOffset;
    if (nextStartOffset > lastStableOffset || (segment === state.active && segment.sizeBytes === 0)) break;
    const { maxTimestampMs } = segment.index;
    const newestMs = maxTimestampMs >= 0 ? maxTimestampMs : segment.lastAppendMs;
    const tooOld = retentionMs >= 0 && nowMs - newestMs > retentionMs;
    const tooMuch = retentionBytes >= 0 && keptBytes - segment.sizeBytes >= retentionBytes;
    if (!tooOld && !tooMuch && nextStartOffset > state.startOffset) break;
    keptBytes -= segment.sizeBytes;
    count++;
  }
  return count;
}
