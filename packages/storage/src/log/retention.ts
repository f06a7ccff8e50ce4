import type { LogConfig } from '../contract.ts';
import type { Segment } from '../segment/segment.ts';
import type { LogState } from './log-state.ts';

const KEEP_ALL = { retentionMs: -1, retentionBytes: -1 };

/** How many of the oldest segments may go, of those wholly below `endOffset`. That may be all of them. */
export function countExpiredSegments(
  state: LogState,
  nowMs: number,
  config = state.config,
  endOffset = state.lastStableOffset,
): number {
  const { retentionMs, retentionBytes } = config.delete ? config : KEEP_ALL;
  let keptBytes = state.sizeBytes;
  let count = 0;
  for (const segment of state.segments) {
    const nextStartOffset = state.segments[count + 1]?.baseOffset ?? segment.endOffset;
    if (nextStartOffset > endOffset || (segment === state.active && segment.sizeBytes === 0)) break;
    const tooOld = retentionMs >= 0 && nowMs - retainedFromMs(segment, config) > retentionMs;
    const tooMuch = retentionBytes >= 0 && keptBytes - segment.sizeBytes >= retentionBytes;
    if (!tooOld && !tooMuch && nextStartOffset > state.startOffset) break;
    keptBytes -= segment.sizeBytes;
    count++;
  }
  return count;
}

/**
 * Writers choose timestamps, so an old one never shortens a record's time in the log, and one in the
 * future lengthens it only by as much as the topic allows.
 */
function retainedFromMs({ lastAppendMs, index }: Segment, { maxTimestampAheadMs }: LogConfig): number {
  return Math.max(lastAppendMs, Math.min(index.maxTimestampMs, lastAppendMs + maxTimestampAheadMs));
}
