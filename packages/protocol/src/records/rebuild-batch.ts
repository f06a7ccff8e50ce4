import { BATCH_FIELD, BATCH_HEADER_BYTES, BATCH_PREFIX_BYTES, computeBatchCrc } from './batch-header.ts';
import { RecordReader } from './decode-batch.ts';
import type { StoredRecord } from './record.ts';

/**
 * The batch with only the records that `keep` accepts, which it is asked once each, in order.
 * Offsets, timestamps and producer fields stay, even with no record left.
 * Returns `batch` itself if nothing is dropped.
 */
export function rebuildBatch(batch: Buffer, keep: (record: StoredRecord) => boolean): Buffer {
  const reader = new RecordReader(batch);
  const kept = Buffer.allocUnsafe(reader.bytes.length);
  let keptBytes = 0;
  let keptCount = 0;
  for (let start = 0, record = reader.next(); record; start = reader.at, record = reader.next()) {
    if (!keep(record)) continue;
    keptBytes += reader.bytes.copy(kept, keptBytes, start, reader.at);
    keptCount++;
  }
  if (keptBytes === kept.length) return batch;

  const rebuilt = Buffer.concat([batch.subarray(0, BATCH_HEADER_BYTES), kept.subarray(0, keptBytes)]);
  rebuilt.writeInt32BE(rebuilt.length - BATCH_PREFIX_BYTES, BATCH_FIELD.length);
  rebuilt.writeInt32BE(keptCount, BATCH_FIELD.recordCount);
  rebuilt.writeUInt32BE(computeBatchCrc(rebuilt), BATCH_FIELD.crc);
  return rebuilt;
}
