import { iterateRecords, type StoredRecord } from '@highwater/protocol';
import type { CpuThrottle } from '@highwater/runtime';
import type { TimedOffset } from '../contract.ts';
import type { Segment } from '../segment/segment.ts';
import type { LogState } from './log-state.ts';

/** The offsets that a search covers, which are fixed when it begins. */
interface Search {
  readonly startOffset: number;
  readonly endOffset: number;
  readonly cpuThrottle: CpuThrottle;
}

function searchBelow({ startOffset, services }: LogState, endOffset: number): Search {
  return { startOffset, endOffset, cpuThrottle: services.cpuThrottle };
}

/** The first record of the range that is at or after the time. */
export async function findByTimestamp(
  state: LogState,
  timestampMs: number,
): Promise<TimedOffset | undefined> {
  const search = searchBelow(state, state.endOffset);
  for (const segment of state.segments)
    for await (const found of risingFrom(segment, search, timestampMs)) return found;
  return undefined;
}

/** The first record of the range that has its largest timestamp. */
export async function findMaxTimestamp(state: LogState, endOffset: number): Promise<TimedOffset | undefined> {
  const search = searchBelow(state, endOffset);
  let best: TimedOffset | undefined;
  // Times mostly rise, so the last segment tends to rule out all the others.
  for (const segment of state.segments.toReversed()) {
    const leastMs = best?.timestampMs ?? 0;
    if (segment.index.maxTimestampMs < leastMs) continue;
    // Only a hint: the record that had this time may lie before the range.
    const likelyMs = await segment.lookUp((index) => index.timestampBelow(endOffset));
    const likely = likelyMs > leastMs ? await lastOf(risingFrom(segment, search, likelyMs)) : undefined;
    best = likely ?? (await lastOf(risingFrom(segment, search, leastMs))) ?? best;
  }
  return best;
}

/** Of the range's records that are at or after the time, and later than all before them: each batch's first and last. */
async function* risingFrom(segment: Segment, search: Search, fromMs: number): AsyncGenerator<TimedOffset> {
  const { startOffset, endOffset, cpuThrottle } = search;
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
    const found = await cpuThrottle.expand(batch, (records) =>
      risingEnds(iterateRecords(batch, records), search, leastMs),
    );
    for (const record of found) {
      yield record;
      leastMs = record.timestampMs + 1;
    }
  }
}

function risingEnds(records: Iterable<StoredRecord>, search: Search, fromMs: number): TimedOffset[] {
  const ends: TimedOffset[] = [];
  let leastMs = fromMs;
  for (const { offset, timestampMs } of records) {
    if (offset < search.startOffset || offset >= search.endOffset || timestampMs < leastMs) continue;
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
