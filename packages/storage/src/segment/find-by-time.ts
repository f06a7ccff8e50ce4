import { iterateRecords, type StoredRecord } from '@highwater/protocol';
import type { CpuThrottle } from '@highwater/runtime';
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
  lane: CpuThrottle,
): Promise<TimedOffset | undefined> {
  for (const segment of segments)
    for await (const found of risingFrom(segment, range, timestampMs, lane)) return found;
  return undefined;
}

/** The first record of the range that has its largest timestamp. */
export async function findMaxTimestamp(
  segments: readonly Segment[],
  range: OffsetRange,
  lane: CpuThrottle,
): Promise<TimedOffset | undefined> {
  let best: TimedOffset | undefined;
  // Times mostly rise, so the last segment tends to rule out all the others.
  for (const segment of segments.toReversed()) {
    const leastMs = best?.timestampMs ?? 0;
    if (segment.index.maxTimestampMs < leastMs) continue;
    // Only a hint: the record that had this time may lie before the range.
    const likelyMs = await segment.lookUp((index) => index.timestampBelow(range.endOffset));
    const likely = likelyMs > leastMs ? await lastOf(risingFrom(segment, range, likelyMs, lane)) : undefined;
    best = likely ?? (await lastOf(risingFrom(segment, range, leastMs, lane))) ?? best;
  }
  return best;
}

/** Of the range's records that are at or after the time, and later than all before them: each batch's first and last. */
async function* risingFrom(
  segment: Segment,
  { startOffset, endOffset }: OffsetRange,
  fromMs: number,
  lane: CpuThrottle,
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
    const found = await lane.expand(batch, (records) =>
      risingEnds(iterateRecords(batch, records), { startOffset, endOffset }, leastMs),
    );
    for (const record of found) {
      yield record;
      leastMs = record.timestampMs + 1;
    }
  }
}

function risingEnds(records: Iterable<StoredRecord>, range: OffsetRange, fromMs: number): TimedOffset[] {
  const ends: TimedOffset[] = [];
  let leastMs = fromMs;
  for (const { offset, timestampMs } of records) {
    if (offset < range.startOffset || offset >= range.endOffset || timestampMs < leastMs) continue;
    ends[Math.min(1, ends.length)] = { offset, timestampMs };
    leastMs = timestampMs + 1;
  }
  return ends;
}

async function lastOf<T>(items: AsyncIterable<T>): Promise<T | undefined> {
  let last: T | undefined;
  for await (const item of items) last = item;
  return last;
}
