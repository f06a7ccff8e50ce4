import { sealBatch } from './batch-crc.ts';
import type { NewRecord } from './record.ts';
import { type ProducerStamp, UnsealedBatchBuilder } from './unsealed-batch.ts';

/**
 * Builds a whole batch, like Kafka's `MemoryRecordsBuilder`. The CRC needs a native addon, so the client uses the
 * base class.
 */
export class BatchBuilder extends UnsealedBatchBuilder {
  /** The base offset and leader epoch are 0 until a leader stamps them. */
  build(producer?: ProducerStamp, attributes = 0): Buffer {
    const batch = Buffer.allocUnsafe(this.sizeBytes);
    this.writeUnsealed(batch, producer, attributes);
    sealBatch(batch);
    return batch;
  }
}

export function encodeBatch(records: readonly NewRecord[], producer?: ProducerStamp): Buffer {
  const builder = new BatchBuilder();
  for (const record of records) builder.add(record);
  return builder.build(producer);
}
