import {
  BATCH_HEADER_BYTES,
  codecOf,
  expandIfQuick,
  expandRecordsInPool,
  MAX_EXPANDED_BYTES,
  RecordCursor,
  readBatchHeader,
  splitBatches,
} from '@highwater/protocol';
import { type Clock, CpuThrottle, type Timer, yieldToEventLoop } from '@highwater/runtime';
import { type Batches, type PlainBatch, partOfBatch, type ReplyLimits, type Slice } from './record-picker.ts';

const SLICE_BYTES = 64 * 1024;
/** After expanding this much for one reply, other requests go first. */
const BYTES_PER_TICK = 1024 * 1024;
const MAX_CACHED_BYTES = 1.5 * MAX_EXPANDED_BYTES;
const CACHE_IDLE_MS = 5000;

interface Cached {
  readonly batch: Buffer;
  readonly slices: readonly Slice[];
  readonly sizeBytes: number;
}

/**
 * Turns compressed batches into small plain ones, as far as one reply can use them. A large batch waits for
 * the `CpuThrottle`, and is then cached for a moment, since its next page is likely to be asked for.
 */
export class BatchExpander {
  readonly #clock: Clock;
  /** The cache is keyed by each batch's header, and has the least recently used batch first. */
  readonly #cached = new Map<string, Cached>();
  #cachedBytes = 0;
  #idle: Timer | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /**
   * Returns the same pages in the same order. A page may be cut short or left empty, and the next read goes on
   * from there.
   */
  async expand<Page extends Batches>(pages: readonly Page[], limits: ReplyLimits): Promise<readonly Page[]> {
    if (!pages.some(hasCompressed)) return pages;
    const taken = pages.map((): PlainBatch[] => []);
    await this.#fill(taken, pages, limits);
    return pages.map((page, at) => ({ ...page, expanded: taken[at] }));
  }

  clear(): void {
    this.#idle?.cancel();
    this.#cached.clear();
    this.#cachedBytes = 0;
  }

  async #fill(taken: PlainBatch[][], pages: readonly Batches[], limits: ReplyLimits): Promise<void> {
    // This bound is loose, since the picker applies the limits exactly, and counts neither framing nor skipped records.
    const maxBytes = 2 * (limits.maxBytes + SLICE_BYTES);
    let takenBytes = 0;
    let tickBytes = 0;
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
        if (tickBytes >= BYTES_PER_TICK) {
          await yieldToEventLoop(this.#clock);
          tickBytes = 0;
        }
        let slices = this.#findCached(batch);
        const records = slices ? undefined : expandIfQuick(batch);
        if (records) slices = sliceUp(batch, records);
        tickBytes += records?.length ?? 0;
        // A reply that has records already is sent without waiting for the throttle.
        if (!slices && takenBytes > 0) return;
        slices ??= await CpuThrottle.of(this.#clock).run(
          () => this.#findCached(batch) ?? this.#expandAndCache(batch),
        );
        for (const slice of slices.filter(({ lastOffset }) => lastOffset >= offset))
          if (!take(at, BATCH_HEADER_BYTES + slice.records.length, () => partOfBatch(batch, slice))) return;
      }
    }
  }

  #findCached(batch: Buffer): readonly Slice[] | undefined {
    const cached = this.#cached.get(keyOf(batch));
    if (!cached?.batch.equals(batch)) return undefined;
    this.#put(cached);
    return cached.slices;
  }

  async #expandAndCache(batch: Buffer): Promise<readonly Slice[]> {
    const records = await expandRecordsInPool(batch);
    const slices = sliceUp(batch, records);
    // The batch is copied, since a view would keep alive all that was read with it.
    this.#put({ batch: Buffer.from(batch), slices, sizeBytes: batch.length + records.length });
    return slices;
  }

  #put(cached: Cached): void {
    const key = keyOf(cached.batch);
    this.#drop(key);
    for (const oldest of this.#cached.keys()) {
      if (this.#cachedBytes + cached.sizeBytes <= MAX_CACHED_BYTES) break;
      this.#drop(oldest);
    }
    this.#cached.set(key, cached);
    this.#cachedBytes += cached.sizeBytes;
    this.#idle?.cancel();
    this.#idle = this.#clock.after(CACHE_IDLE_MS, () => this.clear());
  }

  #drop(key: string): void {
    this.#cachedBytes -= this.#cached.get(key)?.sizeBytes ?? 0;
    this.#cached.delete(key);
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
    // Skip the record's attributes and its timestamp delta.
    cursor.at++;
    cursor.varlong();
    lastOffset = header.baseOffset + cursor.varint();
    recordCount++;
    cursor.at = Math.max(cursor.at, end);
  }
  slices.push({ records: records.subarray(start), recordCount, lastOffset: header.lastOffset });
  return slices;
}
