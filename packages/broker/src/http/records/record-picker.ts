import {
  BATCH_ATTRIBUTE,
  iterateRecords,
  type RecordHeader,
  readBatchHeader,
  type StoredRecord,
  splitBatches,
} from '@highwater/protocol';
import type { LargeRecord } from '../flow/reply-body.ts';
import { GrowingBuffer } from '../growing-buffer.ts';
import { LARGE_RECORD_BYTES, MAX_READ_BYTES } from '../limits.ts';

export interface ReplyLimits {
  readonly maxRecords?: number | undefined;
  /** Of keys, values and headers. The first record is returned whatever its size. */
  readonly maxBytes: number;
}

export interface Batches {
  /** Batches are whole, so they may hold records before this. */
  readonly offset: number;
  readonly batches: Buffer;
  /** Stands in for `batches` when some of those are compressed. */
  readonly expanded?: readonly PlainBatch[];
}

export interface PlainBatch {
  /** Only its header, if `records` is given. */
  readonly batch: Buffer;
  readonly records?: Buffer;
}

/** Decides which records of one or more partitions go into one reply. */
export class RecordPicker {
  readonly out: GrowingBuffer;
  readonly largeRecords: LargeRecord[] = [];
  count = 0;
  readonly #limits: ReplyLimits;
  readonly #maxRenderedBytes: number;
  #payloadBytes = 0;
  /** Of large records. Their JSON is not made yet, so they count at their stored size. */
  #largeBytes = 0;

  constructor(pages: readonly Batches[], limits: ReplyLimits, maxRenderedBytes = MAX_READ_BYTES) {
    const storedBytes = pages.reduce((sum, page) => sum + plainBytesOf(page), 0);
    this.out = new GrowingBuffer(2 * Math.min(storedBytes, limits.maxBytes) + 512);
    this.#limits = limits;
    this.#maxRenderedBytes = maxRenderedBytes;
  }

  /** Has `render` add each wanted record, and returns the offset at which to go on. */
  pick(
    page: Batches,
    render: (record: StoredRecord) => void,
    untilOffset = Number.POSITIVE_INFINITY,
  ): number {
    let reached = page.offset;
    for (const { batch, records } of page.expanded ?? asPlain(page.batches)) {
      const { attributes, lastOffset, recordCount } = readBatchHeader(batch);
      const isEmpty = recordCount === 0 || (attributes & BATCH_ATTRIBUTE.control) !== 0;
      if (reached >= untilOffset || (!isEmpty && this.#isFull())) break;
      for (const record of isEmpty ? [] : iterateRecords(batch, records)) {
        if (record.offset < page.offset) continue;
        if (record.offset >= untilOffset) return untilOffset;
        this.#payloadBytes += payloadBytes(record);
        if (this.#isFull()) return record.offset;
        render(record);
        this.count++;
      }
      // By the header, since a batch's last offsets need not have records.
      reached = Math.max(reached, Math.min(lastOffset + 1, untilOffset));
    }
    return reached;
  }

  /** Leaves a large record's place in `out` to its pieces. */
  addLarge(record: StoredRecord, pieces: Iterable<Buffer>): void {
    // Every field is a view of the same bytes, and a large record has at least one field.
    const { buffer: source } = record.key ?? record.value ?? (record.headers[0] as RecordHeader).key;
    this.largeRecords.push({ at: this.out.length, source, pieces });
    this.#largeBytes += payloadBytes(record);
  }

  #isFull(): boolean {
    const { maxRecords, maxBytes } = this.#limits;
    return (
      this.count > 0 &&
      (this.count === maxRecords ||
        this.#payloadBytes > maxBytes ||
        this.out.length + this.#largeBytes >= this.#maxRenderedBytes)
    );
  }
}

export function isLarge(record: StoredRecord): boolean {
  return payloadBytes(record) > LARGE_RECORD_BYTES;
}

function* asPlain(batches: Buffer): Generator<PlainBatch> {
  for (const batch of splitBatches(batches)) yield { batch };
}

function plainBytesOf({ batches, expanded }: Batches): number {
  return expanded?.reduce((sum, { batch, records = batch }) => sum + records.length, 0) ?? batches.length;
}

function payloadBytes(record: StoredRecord): number {
  let sizeBytes = (record.key?.length ?? 0) + (record.value?.length ?? 0);
  for (const header of record.headers) sizeBytes += header.key.length + (header.value?.length ?? 0);
  return sizeBytes;
}
