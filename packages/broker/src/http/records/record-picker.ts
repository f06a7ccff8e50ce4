import {
  BATCH_ATTRIBUTE,
  iterateRecords,
  readBatchHeader,
  type StoredRecord,
  splitBatches,
} from '@highwater/protocol';
import { GrowingBuffer } from '../growing-buffer.ts';
import { MAX_READ_BYTES } from '../limits.ts';

export interface ReplyLimits {
  readonly maxRecords?: number | undefined;
  /** Of keys, values and headers. The first record is returned whatever its size. */
  readonly maxBytes: number;
}

export interface Batches {
  /** Batches are whole, so they may hold records before this. */
  readonly offset: number;
  readonly batches: Buffer;
}

/** Decides which records of one or more partitions go into one reply. */
export class RecordPicker {
  readonly out: GrowingBuffer;
  count = 0;
  readonly #limits: ReplyLimits;
  readonly #maxRenderedBytes: number;
  #payloadBytes = 0;

  constructor(pages: readonly Batches[], limits: ReplyLimits, maxRenderedBytes = MAX_READ_BYTES) {
    const storedBytes = pages.reduce((sum, { batches }) => sum + batches.length, 0);
    this.out = new GrowingBuffer(2 * Math.min(storedBytes, limits.maxBytes) + 512);
    this.#limits = limits;
    this.#maxRenderedBytes = maxRenderedBytes;
  }

  /** Has `render` add each wanted record to `out`, and returns the offset at which to go on. */
  pick(
    page: Batches,
    render: (record: StoredRecord) => void,
    untilOffset = Number.POSITIVE_INFINITY,
  ): number {
    let reached = page.offset;
    for (const batch of splitBatches(page.batches)) {
      const { attributes, lastOffset, recordCount } = readBatchHeader(batch);
      const isEmpty = recordCount === 0 || (attributes & BATCH_ATTRIBUTE.control) !== 0;
      if (reached >= untilOffset || (!isEmpty && this.#isFull())) break;
      for (const record of isEmpty ? [] : iterateRecords(batch)) {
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

  #isFull(): boolean {
    const { maxRecords, maxBytes } = this.#limits;
    return (
      this.count > 0 &&
      (this.count === maxRecords ||
        this.#payloadBytes > maxBytes ||
        this.out.length >= this.#maxRenderedBytes)
    );
  }
}

function payloadBytes(record: StoredRecord): number {
  let sizeBytes = (record.key?.length ?? 0) + (record.value?.length ?? 0);
  for (const header of record.headers) sizeBytes += header.key.length + (header.value?.length ?? 0);
  return sizeBytes;
}
