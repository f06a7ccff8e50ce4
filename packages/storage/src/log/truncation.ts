import { BATCH_ATTRIBUTE, type Marker, readMarker } from '@highwater/protocol';
import { rewindCleanPoint } from '../compaction/clean-point.ts';
import type { Segment } from '../segment/segment.ts';
import type { LogMaintenance } from './log-maintenance.ts';
import type { LogState } from './log-state.ts';
import { type ProducerBatch, ProducerState, producerBatchOf, RETRY_WINDOW } from './producer-state.ts';
import type { InheritedState } from './snapshot.ts';
import { emptyLogPoint } from './synced-point.ts';

/** Implements `Log.truncateTo`, as a task of the maintenance queue. */
export async function truncateLog(log: LogMaintenance, offset: number): Promise<void> {
  const { state, folder, pointFile, writer } = log;
  if (offset < state.startOffset) return resetLog(log, offset, {}, state.tombstoneHorizon);
  if (offset >= state.endOffset && !state.epochs.hasEntriesFrom(state.endOffset)) return;
  await writer.syncSegments();
  const removed = await truncateState(state, offset);
  if (!removed) return resetLog(log, state.startOffset, state.inheritedState(), state.tombstoneHorizon);
  pointFile.syncedEnd = state.end;
  log.snapshotIsStale = true;
  await pointFile.whileChangingFiles(async () => {
    // The snapshot and the synced point move back first, or a crash would make the missing batches look like damage.
    if (log.snapshotEndOffset >= state.endOffset) await log.saveSnapshot();
    const startEpoch = state.epochs.lastEpoch < 0 ? -1 : pointFile.point.startEpoch;
    const lineage = pointFile.point.lineage + 1;
    await pointFile.updateDurably({ ...state.end, startEpoch, lineage });
    await folder.removeSegments(removed.map(({ baseOffset }) => baseOffset));
    await state.active.file.truncate(state.active.sizeBytes);
    await Promise.all([state.active.file.sync(), removed.length > 0 && folder.sync()]);
  });
  await folder.saveDerivedFiles();
}

/** Implements `Log.resetTo`, as a task of the maintenance queue. Kafka calls it `truncateFullyAndStartAt`. */
export async function resetLog(
  log: LogMaintenance,
  offset: number,
  inherited: InheritedState,
  tombstoneHorizon: number,
): Promise<void> {
  const { state, folder, pointFile, writer } = log;
  await writer.syncSegments();
  const point = emptyLogPoint(pointFile.point, offset, pointFile.point.resets + 1, tombstoneHorizon);
  state.restore(point, { ...inherited, producers: new ProducerState(inherited.producers).save(offset) });
  state.highWatermark = offset;
  pointFile.syncedEnd = point;
  await pointFile.whileChangingFiles(async () => {
    // Once this snapshot is on disk, a start after a crash finishes the reset.
    await log.saveSnapshot(point.resets);
    await folder.empty();
    await pointFile.updateDurably(point);
  });
  for (const file of state.active.index.files) file.markStale();
  await folder.saveDerivedFiles();
}

/**
 * Drops, from memory only, the batches that end at or after the offset. Returns the segments that went
 * whole, or changes nothing and returns undefined if the log would end below its start.
 */
async function truncateState(state: LogState, offset: number): Promise<Segment[] | undefined> {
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
  state.truncationCount++;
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
    const entry = await segment.lookUp((index) => index.entryBelow(offset));
    for await (const { header, load } of segment.scan(entry)) {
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
