import { BATCH_ATTRIBUTE, type Marker, readMarker } from '@highwater/protocol';
import { rewindCleanPoint } from '../compaction/clean-point.ts';
import type { Segment } from '../segment/segment.ts';
import type { LogState } from './log-state.ts';
import { type ProducerBatch, producerBatchOf, RETRY_WINDOW } from './producer-state.ts';

/**
 * Drops, from memory only, the batches that end at or after the offset. Returns the segments that went
 * whole, or changes nothing and returns undefined if the log would end below its start.
 */
export async function truncateState(state: LogState, offset: number): Promise<Segment[] | undefined> {
  const index = state.segments.findLastIndex(({ baseOffset }) => baseOffset <= offset);
  const last = await (state.segments[index] as Segment).truncatedTo(offset);
  const { endOffset } = last;
  if (endOffset < state.startOffset) return undefined;
  const found = await findLastBatches(
    state.segments.slice(0, index + 1),
    endOffset,
    state.producers.lackingBelow(endOffset),
  );
  const hasMarkers = state.transactions.endOffset > endOffset;
  const lostMarkers = hasMarkers ? await findMarkers(state.segments.slice(index), endOffset) : [];

  const [, ...removed] = state.removeSegments(index, state.segments.length, last);
  state.rewinds++;
  state.cleanPoint = rewindCleanPoint(state.cleanPoint, endOffset);
  state.epochs.truncateTo(endOffset);
  state.producers.truncateTo(endOffset, state.firstOffset, found);
  state.transactions.truncateTo(endOffset, lostMarkers);
  state.highWatermark = Math.min(state.highWatermark, endOffset);
  return removed;
}

async function findMarkers(segments: Segment[], offset: number): Promise<Marker[]> {
  const markers: Marker[] = [];
  for (const segment of segments) {
    for await (const { header, load } of segment.scan(
      await segment.lookUp((index) => index.entryBelow(offset)),
    )) {
      if (header.baseOffset >= offset && header.attributes & BATCH_ATTRIBUTE.control)
        markers.push(readMarker(header, await load()) as Marker);
    }
  }
  return markers;
}

/** Reads from the newest segment back, until each producer has a full window or the log runs out. */
async function findLastBatches(
  segments: Segment[],
  endOffset: number,
  producerIds: number[],
): Promise<Map<number, ProducerBatch[]>> {
  const found = new Map(producerIds.map((id): [number, ProducerBatch[]] => [id, []]));
  for (const segment of segments.toReversed()) {
    const wanted = new Map<number, ProducerBatch[]>();
    for (const [id, batches] of found) if (batches.length < RETRY_WINDOW) wanted.set(id, []);
    if (wanted.size === 0) break;
    for await (const { header, load } of segment.scan()) {
      if (header.lastOffset >= endOffset) break;
      await load();
      const batches = wanted.get(header.producerId);
      const batch = producerBatchOf(header);
      if (batches && batch && batches.push(batch) > RETRY_WINDOW) batches.shift();
    }
    for (const [id, batches] of wanted) found.get(id)?.unshift(...batches);
  }
  return found;
}
