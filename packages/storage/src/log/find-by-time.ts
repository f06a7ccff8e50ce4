import { expandThrottled, iterateRecords, type StoredRecord } from '@highwater/protocol';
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

/** Finds the log's first record whose timestamp is at or after the time. */
export async function findByTimestamp(
  state: LogState,
  timestampMs: number,
): Promise<TimedOffset | undefined> {
  const search = searchBelow(state, state.endOffset);
  for (const segment of state.segments)
    for await (const found of risingFrom(segment, search, timestampMs)) return found;
  return undefined;
}

/** Finds the first record that has the largest timestamp of those below `endOffset` (KIP-734). */
export async function findMaxTimestamp(state: LogState, endOffset: number): Promise<TimedOffset | undefined> {
  const search = searchBelow(state, endOffset);
  let best: TimedOffset | undefined;
  // Times mostly rise, so the last segment tends to rule out all the others.
  for (const segment of state.segments.toReversed()) {
    const leastMs = best?.timestampMs ?? 0;
    if (segment.index.maxTimestampMs < leastMs) continue;
    // The index gives only a hint, since the record that had this time may lie before the log's start.
    const likelyMs = await segment.lookUp((index) => index.timestampBelow(endOffset));
    const likely = likelyMs > leastMs ? await lastOf(risingFrom(segment, search, likelyMs)) : undefined;
    best = likely ?? (await lastOf(risingFrom(segment, search, leastMs))) ?? best;
  }
  return best;
}

/**
 * Yields records with rising timestamps, from `fromMs` on. Of the records that are later than all before them, it
 * yields each batch's first and last. So the first result answers a search by time, and the last is the maximum.
 */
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
    // The batch is loaded first, because only its CRC shows that the header's timestamp is right.
    const batch = await load();
    if (header.maxTimestampMs < leastMs) continue;
    const found = await expandThrottled(cpuThrottle, batch, (records) =>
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
