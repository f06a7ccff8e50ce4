import { iterateRecords } from '@highwater/protocol';
import type { TimedOffset } from '../contract.ts';
import type { Segment } from './segment.ts';

interface OffsetRange {
  readonly startOffset: number;
  readonly endOffset: number;
}

/** The first record of the range that is at or after the time. */
export async function findByTimestamp(
  segments: readonly Segment[],
  range: OffsetRange,
  timestampMs: number,
): Promise<TimedOffset | undefined> {
  for (const segment of segments)
    for await (const found of risingFrom(segment, range, timestampMs)) return found;
  return undefined;
}

/** The first record of the range that has its largest timestamp. */
export async function findMaxTimestamp(
  segments: readonly Segment[],
  range: OffsetRange,
): Promise<TimedOffset | undefined> {
  let best: TimedOffset | undefined;
  // Times mostly rise, so the last segment tends to rule out all the others.
  for (const segment of segments.toReversed()) {
    const leastMs = best?.timestampMs ?? 0;
    if (segment.index.maxTimestampMs < leastMs) continue;
    // Only a hint: the record that had this time may lie before the range.
    const likelyMs = await segment.lookUp((index) => index.timestampBelow(range.endOffset));
    const likely = likelyMs > leastMs ? await lastOf(risingFrom(segment, range, likelyMs)) : undefined;
    best = likely ?? (await lastOf(risingFrom(segment, range, leastMs))) ?? best;
  }
  return best;
}

/** Each record of the range that is at or after the time, and later than all before it. */
async function* risingFrom(
  segment: Segment,
  { startOffset, endOffset }: OffsetRange,
  fromMs: number,
): AsyncGenerator<TimedOffset> {
  if (segment.index.maxTimestampMs < fromMs) return;
  if (segment.endOffset <= startOffset || segment.baseOffset >= endOffset) return;
  const byTime = await segment.lookUp((index) => index.entryBeforeTime(fromMs));
  const byOffset = await segment.lookUp((index) => index.entryBelow(startOffset));
  let leastMs = fromMs;
  const entry = (byOffset?.position ?? 0) > (byTime?.position ?? 0) ? byOffset : byTime;
  for await (const { header, load } of segment.scan(entry)) {
    if (header.baseOffset >= endOffset || leastMs > segment.index.maxTimestampMs) return;
    // Loaded first, because only its CRC vouches for the header's timestamp.
    const batch = await load();
    if (header.maxTimestampMs < leastMs) continue;
    for (const { offset, timestampMs } of iterateRecords(batch)) {
      if (offset < startOffset || offset >= endOffset || timestampMs < leastMs) continue;
      yield { offset, timestampMs };
      leastMs = timestampMs + 1;
    }
  }
}

async function lastOf<T>(items: AsyncIterable<T>): Promise<T | undefined> {
  let last: T | undefined;
  for await (const item of items) last = item;
  return last;
}
