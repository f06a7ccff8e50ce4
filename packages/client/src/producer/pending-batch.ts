import { BATCH_HEADER_BYTES, BatchBuilder, type NewRecord, RecordReader } from '@highwater/protocol';
import type { Delivery } from './delivery.ts';

/** How many records gather as objects before they are encoded together. */
const ENCODE_INTERVAL = 16;

/** Records for one partition that travel together. Once it may be stored it never changes, so that a repeat is recognised. */
export class PendingBatch {
  readonly builder = new BatchBuilder();
  readonly delivery: Delivery;
  maybeStored = false;
  failures = 0;
  retryAtMs = 0;

  constructor(delivery: Delivery) {
    this.delivery = delivery;
  }

  get recordCount(): number {
    return this.builder.recordCount;
  }

  /** Adds the record unless that would pass `maxBytes`. The first record is always taken. */
  add(record: NewRecord, maxBytes?: number): boolean {
    if (!this.builder.add(record, maxBytes)) return false;
    if (this.recordCount % ENCODE_INTERVAL === 0) this.builder.encodeIfSmall();
    return true;
  }

  halves(): [PendingBatch, PendingBatch] {
    const encoded = Buffer.allocUnsafe(this.builder.sizeBytes);
    this.builder.writeUnsealed(encoded);
    const reader = new RecordReader(encoded, encoded.subarray(BATCH_HEADER_BYTES));
    const [first, second] = [new PendingBatch(this.delivery), new PendingBatch(this.delivery)];
    for (let record = reader.next(); record; record = reader.next())
      (first.recordCount < this.recordCount / 2 ? first : second).add(record);
    return [first, second];
  }
}
