import { MAX_READ_BYTES, type RecordReader } from '@highwater/protocol';
import type { LargeRecord } from '../flow/reply-body.ts';
import { GrowingBuffer } from '../growing-buffer.ts';
import { LARGE_RECORD_BYTES } from '../limits.ts';
import { type Batches, RecordPicker, type ReplyLimits } from './record-picker.ts';

/** Picks records for a reply that renders them as JSON, and also limits how much JSON that makes. */
export class JsonPicker extends RecordPicker {
  readonly out: GrowingBuffer;
  readonly largeRecords: LargeRecord[] = [];
  readonly #maxRenderedBytes: number;
  /** The stored size of the large records, which counts in place of their JSON, since that is not made yet. */
  #largeBytes = 0;

  constructor(pages: readonly Batches[], limits: ReplyLimits, maxRenderedBytes = MAX_READ_BYTES) {
    super(limits);
    const storedBytes = pages.reduce((sum, page) => sum + plainBytesOf(page), 0);
    this.out = new GrowingBuffer(2 * Math.min(storedBytes, limits.maxBytes) + 512);
    this.#maxRenderedBytes = maxRenderedBytes;
  }

  /** Notes that a large record's pieces belong at the current end of `out`. */
  addLarge({ bytes, payloadBytes }: RecordReader, pieces: Iterable<Buffer>): void {
    this.largeRecords.push({ at: this.out.length, source: bytes.buffer, pieces });
    this.#largeBytes += payloadBytes;
  }

  protected override isFull(): boolean {
    return super.isFull() || (this.count > 0 && this.out.length + this.#largeBytes >= this.#maxRenderedBytes);
  }
}

export function isLarge({ payloadBytes }: RecordReader): boolean {
  return payloadBytes > LARGE_RECORD_BYTES;
}

function plainBytesOf({ batches, expanded }: Batches): number {
  return expanded?.reduce((sum, { batch, records = batch }) => sum + records.length, 0) ?? batches.length;
}
