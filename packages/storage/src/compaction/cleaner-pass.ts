import {
  BATCH_ATTRIBUTE,
  BATCH_FIELD,
  type BatchHeader,
  expandThrottled,
  iterateRecords,
  type Marker,
  readMarker,
  rebuildBatch,
  type StoredRecord,
  sealBatch,
  writeInt64,
} from '@highwater/protocol';
import { LogDamagedError } from '../errors.ts';
import type { LogMaintenance } from '../log/log-maintenance.ts';
import type { LogState } from '../log/log-state.ts';
import { addToDigest } from '../segment/digest.ts';
import type { Segment } from '../segment/segment.ts';
import { TimeSlicer } from '../tasks/time-slicer.ts';
import { addMark, type CleanPoint } from './clean-point.ts';
import { CleanedSegments, type KeptBatch } from './cleaned-segments.ts';
import { OffsetMap } from './offset-map.ts';
import type { Plan } from './plan.ts';
import { type Swap, swapSegments } from './swap.ts';
import { TransactionCleaner } from './transaction-cleaner.ts';

/**
 * A pass swaps new segments in after each step of about this size, which bounds the disk space that it needs and the
 * work that a crash loses.
 */
const STEP_BYTES = 256 << 20;
const STEP_SEGMENTS = 16;
/** Each swap writes a snapshot, which must stay a small share of the work. */
const STEP_BYTES_PER_SNAPSHOT_BYTE = 4;
/** If a step's last segment is at most this share of a step, the next step takes it again, to merge it. */
const CARRIED_SHARE = 1 / 8;

/** Which records of one batch compaction keeps. */
interface RecordFilter {
  /** There is one flag for each record of the batch. */
  readonly keeps: readonly boolean[];
  /** The largest timestamp of the records that are kept. */
  readonly maxTimestampMs: number;
}

function applyFilter(batch: Buffer, records: Buffer, { keeps, maxTimestampMs }: RecordFilter): Buffer {
  let index = 0;
  const rebuilt = rebuildBatch(batch, () => keeps[index++] as boolean, records);
  if (keeps.includes(true)) {
    // The time index is made from this field, and Kafka's tools check it against the records.
    writeInt64(rebuilt, BATCH_FIELD.maxTimestamp, maxTimestampMs);
    sealBatch(rebuilt);
  }
  return rebuilt;
}

/** Ends a step when the log has lost batches meanwhile, or the pass has been stopped. */
class Interrupted extends Error {}

/**
 * One pass of compaction, like Kafka's `Cleaner`. It builds the offset map from the dirty records, and then rewrites
 * the log from its oldest segment on. That order ensures that no tombstone goes before the records that it deletes.
 */
export class CleanerPass {
  readonly #log: LogMaintenance;
  readonly #state: LogState;
  readonly #plan: Plan;
  readonly #slicer: TimeSlicer;
  readonly #isWanted: () => boolean;
  readonly #offsetMap: OffsetMap;
  readonly #transactions: TransactionCleaner;
  readonly #truncationCount: number;
  #removalCount = 0;
  /** Records from this offset on are left alone. It is lowered if the offset map fills up. */
  #endOffset: number;
  #mappedOffset: number;
  #cleanedOffset = 0;
  #tombstoneHorizon = 0;
  #keptNewTombstone = false;

  constructor(log: LogMaintenance, plan: Plan, isWanted: () => boolean) {
    const { state } = log;
    const { clock, maxCompactionKeys } = state.services;
    this.#log = log;
    this.#state = state;
    this.#plan = plan;
    this.#isWanted = isWanted;
    this.#slicer = new TimeSlicer(clock);
    this.#offsetMap = new OffsetMap(Math.min(maxCompactionKeys, plan.endOffset - plan.dirtyOffset));
    this.#transactions = new TransactionCleaner(state);
    this.#truncationCount = state.truncationCount;
    this.#endOffset = plan.endOffset;
    this.#mappedOffset = plan.dirtyOffset;
  }

  /** Whether the offset map filled up, so that another pass is needed. */
  get overflowed(): boolean {
    return this.#endOffset < this.#plan.endOffset;
  }

  /**
   * If retention interrupts a step, the pass repeats that step. A truncation or reset ends the pass, since the offset
   * map may then be wrong.
   */
  async run(): Promise<void> {
    const state = this.#state;
    while (
      this.#cleanedOffset < this.#endOffset &&
      this.#truncationCount === state.truncationCount &&
      this.#isWanted()
    ) {
      this.#removalCount = state.removalCount;
      const output = new CleanedSegments(state);
      try {
        await this.#buildOffsetMap();
        await this.#cleanStep(output);
      } catch (error) {
        if (!(error instanceof Interrupted) && this.#removalCount === state.removalCount) throw error;
      } finally {
        await output.discardUnused();
      }
    }
  }

  async #buildOffsetMap(): Promise<void> {
    if (this.#mappedOffset >= this.#endOffset) return;
    for (const segment of this.#segmentsFrom(this.#mappedOffset)) {
      await this.#transactions.enter(segment);
      const entry = await segment.lookUp((index) => index.entryBelow(this.#mappedOffset));
      for await (const { header, load } of segment.scan(entry)) {
        this.#throwIfInterrupted();
        if (this.#slicer.isSliceOver) await this.#slicer.nextSlice();
        if (header.lastOffset < this.#mappedOffset) continue;
        // Markers and aborted records must not replace a key's committed record.
        if (header.attributes & BATCH_ATTRIBUTE.control || this.#transactions.isAborted(header)) continue;
        for (const { key, offset } of await this.#recordsOf(await load())) {
          if (key && offset >= this.#mappedOffset && !this.#offsetMap.put(key, offset)) {
            this.#endOffset = offset;
            this.#mappedOffset = offset;
            return;
          }
          if (this.#slicer.isSliceOver) await this.#slicer.nextSlice();
        }
        this.#mappedOffset = header.lastOffset + 1;
      }
    }
    this.#mappedOffset = this.#endOffset;
  }

  async #cleanStep(output: CleanedSegments): Promise<void> {
    const stepBytes = Math.max(
      Math.min(STEP_BYTES, STEP_SEGMENTS * this.#state.config.segmentBytes),
      STEP_BYTES_PER_SNAPSHOT_BYTE * this.#log.folder.snapshotBytes,
    );
    let cleanedOffset = this.#endOffset;
    let readBytes = 0;
    for (const segment of this.#segmentsFrom(this.#cleanedOffset)) {
      if (readBytes >= stepBytes) {
        cleanedOffset = segment.baseOffset;
        break;
      }
      await this.#cleanSegment(segment, output);
      readBytes += segment.sizeBytes;
    }
    const replacements = await output.finish();
    this.#throwIfInterrupted();

    const isLast = cleanedOffset === this.#endOffset;
    const cleanPoint = isLast ? this.#nextCleanPoint() : this.#state.cleanPoint;
    const swap = { replacements, cleanPoint, tombstoneHorizon: this.#tombstoneHorizon };
    if (replacements.length > 0) {
      if (!(await this.#swap(swap))) return;
    } else if (isLast) {
      // The clean point is saved lazily: losing it only repeats work, and keeps tombstones for longer.
      this.#state.cleanPoint = cleanPoint;
      this.#log.snapshotIsStale = true;
    }

    const last = this.#state.segments.findLast(({ baseOffset }) => baseOffset < cleanedOffset);
    const isCarried = !isLast && last && last.sizeBytes <= CARRIED_SHARE * stepBytes;
    this.#cleanedOffset = isCarried ? last.baseOffset : cleanedOffset;
  }

  /** Resolves to false, with nothing changed, if the log has lost batches since this step began. */
  async #swap(swap: Swap): Promise<boolean> {
    const log = this.#log;
    let swapped = false;
    await log.runIfRoom(async () => {
      if (log.state.removalCount !== this.#removalCount) return;
      await log.saveSnapshot(undefined, (snapshot) => swapSegments(log, swap, snapshot));
      await log.folder.saveDerivedFiles(true);
      swapped = true;
    });
    return swapped;
  }

  async #cleanSegment(segment: Segment, output: CleanedSegments): Promise<void> {
    this.#throwIfInterrupted();
    const state = this.#state;
    const startDigest = state.segments[state.segments.indexOf(segment) - 1]?.digest ?? state.startDigest;
    let digest = startDigest;
    output.begin(segment, (segment.digest - startDigest) | 0);
    await this.#transactions.enter(segment);
    for await (const { header, load } of segment.scan()) {
      this.#throwIfInterrupted();
      digest = addToDigest(digest, header);
      const batch = await load();
      const isLast = header.lastOffset + 1 === segment.endOffset;
      const marker = readMarker(header, batch);
      let kept: KeptBatch | undefined = { bytes: batch, isNeeded: true };
      if (header.baseOffset < this.#endOffset)
        kept = marker
          ? this.#cleanMarker(header, marker, batch, isLast)
          : await this.#cleanRecords(header, batch, isLast);
      output.add(batch, kept);
      if (output.isFull) await output.flush();
      if (this.#slicer.isSliceOver) await this.#slicer.nextSlice();
    }
    // A wrong offset next to a gap passes every other check, and a rewrite would give it a valid digest.
    if (digest !== segment.digest)
      throw new LogDamagedError(segment.file.path, "a batch's offset is not what was synced");
    await output.end();
  }

  async #cleanRecords(header: BatchHeader, batch: Buffer, isLast: boolean): Promise<KeptBatch | undefined> {
    const filter = await this.#filterRecords(batch, this.#transactions.isAborted(header));
    const hasRecords = filter.keeps.includes(true);
    if (hasRecords) this.#transactions.noteKept(header);
    const isNeeded = hasRecords || this.#isHeaderNeeded(header);
    if (!isNeeded && !isLast) return undefined;
    if (!filter.keeps.includes(false)) return { bytes: batch, isNeeded };
    const { cpuThrottle } = this.#state.services;
    const bytes = await expandThrottled(cpuThrottle, batch, (records) => applyFilter(batch, records, filter));
    return { bytes, isNeeded };
  }

  #recordsOf(batch: Buffer): Promise<Iterable<StoredRecord>> {
    return expandThrottled(this.#state.services.cpuThrottle, batch, (records) =>
      iterateRecords(batch, records),
    );
  }

  /** A transaction marker is never emptied: it is kept whole or dropped whole. */
  #cleanMarker(header: BatchHeader, marker: Marker, batch: Buffer, isLast: boolean): KeptBatch | undefined {
    const horizon = this.#transactions.horizonAfterRemoving(header, marker);
    if (horizon === undefined || isLast || this.#isHeaderNeeded(header))
      return { bytes: this.#transactions.stampIfEmptied(header, marker, batch), isNeeded: true };
    this.#tombstoneHorizon = Math.max(this.#tombstoneHorizon, horizon);
    return undefined;
  }

  /** Works in time slices, since one batch can hold very many records. */
  async #filterRecords(batch: Buffer, isAborted: boolean): Promise<RecordFilter> {
    const keeps: boolean[] = [];
    let maxTimestampMs = -1;
    for (const record of await this.#recordsOf(batch)) {
      const isKept = !isAborted && this.#keeps(record);
      keeps.push(isKept);
      if (isKept) maxTimestampMs = Math.max(maxTimestampMs, record.timestampMs);
      if (this.#slicer.isSliceOver) await this.#slicer.nextSlice();
    }
    return { keeps, maxTimestampMs };
  }

  #keeps({ offset, key, value }: StoredRecord): boolean {
    const { dirtyOffset, endOffset, expiredOffset } = this.#plan;
    // A record with no key dates from before the topic was compacted, and no later record replaces it.
    if (offset >= this.#endOffset || !key) return true;
    if (dirtyOffset < endOffset && this.#offsetMap.lastOffsetOf(key) > offset) return false;
    if (value) return true;
    if (offset >= dirtyOffset) this.#keptNewTombstone = true;
    if (offset >= expiredOffset) return true;
    this.#tombstoneHorizon = Math.max(this.#tombstoneHorizon, offset + 1);
    return false;
  }

  /**
   * Whether a batch must stay even with no records. A replica that refills from empty learns each producer's last
   * batches, and the start of each leader epoch, from batch headers.
   */
  #isHeaderNeeded(header: BatchHeader): boolean {
    const state = this.#state;
    return (
      state.epochAt(header.baseOffset - 1) !== header.leaderEpoch ||
      state.producers.needs(header, state.highWatermark)
    );
  }

  #nextCleanPoint(): CleanPoint {
    const nowMs = this.#state.time.nowMs();
    const { offset, marks } = this.#state.cleanPoint;
    const waiting = marks.filter(([markOffset]) => markOffset > this.#plan.expiredOffset);
    return {
      offset: Math.max(offset, this.#endOffset),
      marks: this.#keptNewTombstone ? addMark(waiting, [this.#endOffset, nowMs]) : waiting,
    };
  }

  #segmentsFrom(offset: number): Segment[] {
    return this.#state.segments.filter(
      ({ baseOffset, endOffset }) =>
        (baseOffset >= offset || endOffset > offset) && baseOffset < this.#endOffset,
    );
  }

  #throwIfInterrupted(): void {
    if (this.#removalCount !== this.#state.removalCount || !this.#isWanted()) throw new Interrupted();
  }
}
