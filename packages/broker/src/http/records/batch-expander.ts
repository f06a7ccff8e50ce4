import {
  BATCH_FIELD,
  BATCH_HEADER_BYTES,
  codecOf,
  expandRecordsInPool,
  MAX_EXPANDED_BYTES,
  RecordCursor,
  readBatchHeader,
  splitBatches,
} from '@highwater/protocol';
import { type Clock, CpuThrottle, expandIfQuick, type Timer } from '@highwater/runtime';
import type { Batches, PlainBatch, ReplyLimits } from './record-picker.ts';

const SLICE_BYTES = 64 * 1024;
/** After expanding this much for one reply, other requests go first. */
const TURN_BYTES = 1024 * 1024;
const MAX_KEPT_BYTES = 1.5 * MAX_EXPANDED_BYTES;
const KEPT_IDLE_MS = 5000;

/** Some of a batch's records, expanded. */
interface Slice {
  readonly records: Buffer;
  readonly recordCount: number;
  readonly lastOffset: number;
}

interface Kept {
  readonly batch: Buffer;
  readonly slices: readonly Slice[];
  readonly sizeBytes: number;
}

/**
 * Turns compressed batches into small plain ones, as far as one reply can use them. A large batch takes its
 * turn in the slow lane, and is then kept for a moment, since its next page is likely to be asked for.
 */
export class BatchExpander {
  readonly #clock: Clock;
  /** By the batch's header, the least recently used first. */
  readonly #kept = new Map<string, Kept>();
  #keptBytes = 0;
  #idle: Timer | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** The same pages in the same order. One that is cut short, or left empty, is read on from there. */
  async expand<Page extends Batches>(pages: readonly Page[], limits: ReplyLimits): Promise<readonly Page[]> {
    if (!pages.some(hasCompressed)) return pages;
    const taken = pages.map((): PlainBatch[] => []);
    await this.#fill(taken, pages, limits);
    return pages.map((page, at) => ({ ...page, expanded: taken[at] }));
  }

  clear(): void {
    this.#idle?.cancel();
    this.#kept.clear();
    this.#keptBytes = 0;
  }

  async #fill(taken: PlainBatch[][], pages: readonly Batches[], limits: ReplyLimits): Promise<void> {
    // Loose, since the picker applies the limits exactly, and counts neither framing nor skipped records.
    const maxBytes = 2 * (limits.maxBytes + SLICE_BYTES);
    let takenBytes = 0;
    let turnBytes = 0;
    const take = (at: number, sizeBytes: number, make: () => PlainBatch): boolean => {
      if (takenBytes > 0 && takenBytes + sizeBytes > maxBytes) return false;
      takenBytes += sizeBytes;
      taken[at]?.push(make());
      return true;
    };
    for (const [at, { batches, offset }] of pages.entries()) {
      for (const batch of splitBatches(batches)) {
        if (codecOf(batch) === 'none') {
          if (take(at, batch.length, () => ({ batch }))) continue;
          return;
        }
        if (turnBytes >= TURN_BYTES) {
          await new Promise<void>((resolve) => this.#clock.defer(resolve));
          turnBytes = 0;
        }
        let slices = this.#recall(batch);
        const records = slices ? undefined : expandIfQuick(batch);
        if (records) slices = sliceUp(batch, records);
        turnBytes += records?.length ?? 0;
        // What there is already does not wait for the lane.
        if (!slices && takenBytes > 0) return;
        slices ??= await CpuThrottle.of(this.#clock).run(() => this.#recall(batch) ?? this.#keep(batch));
        for (const slice of slices.filter(({ lastOffset }) => lastOffset >= offset))
          if (!take(at, BATCH_HEADER_BYTES + slice.records.length, () => asBatch(batch, slice))) return;
      }
    }
  }

  #recall(batch: Buffer): readonly Slice[] | undefined {
    const kept = this.#kept.get(keyOf(batch));
    if (!kept?.batch.equals(batch)) return undefined;
    this.#put(kept);
    return kept.slices;
  }

  async #keep(batch: Buffer): Promise<readonly Slice[]> {
    const records = await expandRecordsInPool(batch);
    const slices = sliceUp(batch, records);
    // A copy, or all that was read with it would stay too.
    this.#put({ batch: Buffer.from(batch), slices, sizeBytes: batch.length + records.length });
    return slices;
  }

  #put(kept: Kept): void {
    const key = keyOf(kept.batch);
    this.#drop(key);
    for (const oldest of this.#kept.keys()) {
      if (this.#keptBytes + kept.sizeBytes <= MAX_KEPT_BYTES) break;
      this.#drop(oldest);
    }
    this.#kept.set(key, kept);
    this.#keptBytes += kept.sizeBytes;
    this.#idle?.cancel();
    this.#idle = this.#clock.after(KEPT_IDLE_MS, () => this.clear());
  }

  #drop(key: string): void {
    this.#keptBytes -= this.#kept.get(key)?.sizeBytes ?? 0;
    this.#kept.delete(key);
  }
}

function hasCompressed({ batches }: Batches): boolean {
  for (const batch of splitBatches(batches)) if (codecOf(batch) !== 'none') return true;
  return false;
}

function keyOf(batch: Buffer): string {
  return batch.toString('latin1', 0, BATCH_HEADER_BYTES);
}

/** The last slice ends where the batch does, though compaction may have left no record there. */
function sliceUp(batch: Buffer, records: Buffer): Slice[] {
  const header = readBatchHeader(batch);
  const cursor = new RecordCursor(records);
  const slices: Slice[] = [];
  let [start, recordCount, lastOffset] = [0, 0, 0];
  while (cursor.at < records.length) {
    const { at } = cursor;
    const end = cursor.varint() + cursor.at;
    if (recordCount > 0 && end - start > SLICE_BYTES) {
      slices.push({ records: records.subarray(start, at), recordCount, lastOffset });
      [start, recordCount] = [at, 0];
    }
    // Past the attributes and the time.
    cursor.at++;
    cursor.varlong();
    lastOffset = header.baseOffset + cursor.varint();
    recordCount++;
    cursor.at = Math.max(cursor.at, end);
  }
  slices.push({ records: records.subarray(start), recordCount, lastOffset: header.lastOffset });
  return slices;
}

/** The records are not copied, since one of them can have many megabytes. */
function asBatch(batch: Buffer, { records, recordCount, lastOffset }: Slice): PlainBatch {
  const header = Buffer.from(batch.subarray(0, BATCH_HEADER_BYTES));
  header.writeInt32BE(lastOffset - readBatchHeader(batch).baseOffset, BATCH_FIELD.lastOffsetDelta);
  header.writeInt32BE(recordCount, BATCH_FIELD.recordCount);
  return { batch: header, records };
}
