import { sealBatch } from './batch-crc.ts';
import {
  BATCH_ATTRIBUTE,
  BATCH_FIELD,
  BATCH_HEADER_BYTES,
  BATCH_PREFIX_BYTES,
  CODECS,
} from './batch-header.ts';
import { type CodecName, codecOf, compressRecords } from './compression/index.ts';
import { readerOf } from './decode-batch.ts';
import type { StoredRecord } from './record.ts';

/**
 * Returns the batch with only the records that `keep` accepts, like Kafka's `MemoryRecords.filterTo`. `keep` is
 * called once for each record, in order. Offsets, timestamps and producer fields stay, even if no record does. The
 * codec stays unless the batch becomes empty. If no record is dropped, the result is `batch` itself.
 */
export function rebuildBatch(
  batch: Buffer,
  keep: (record: StoredRecord) => boolean,
  expanded?: Buffer,
): Buffer {
  const reader = readerOf(batch, expanded);
  const kept = Buffer.allocUnsafe(reader.bytes.length);
  let keptBytes = 0;
  let keptCount = 0;
  while (reader.advance()) {
    if (!keep(reader.record())) continue;
    keptBytes += reader.bytes.copy(kept, keptBytes, reader.start, reader.at);
    keptCount++;
  }
  if (keptBytes === kept.length) return batch;

  return withRecords(batch, kept.subarray(0, keptBytes), keptCount, keptCount > 0 ? codecOf(batch) : 'none');
}

/** Returns a batch with the header of `batch` and other records, which are given uncompressed. */
export function withRecords(batch: Buffer, records: Buffer, recordCount: number, codec: CodecName): Buffer {
  const rebuilt = Buffer.concat([batch.subarray(0, BATCH_HEADER_BYTES), compressRecords(codec, records)]);
  const attributes = batch.readInt16BE(BATCH_FIELD.attributes) & ~BATCH_ATTRIBUTE.codec;
  rebuilt.writeInt32BE(rebuilt.length - BATCH_PREFIX_BYTES, BATCH_FIELD.length);
  rebuilt.writeInt16BE(attributes | CODECS.indexOf(codec), BATCH_FIELD.attributes);
  rebuilt.writeInt32BE(recordCount, BATCH_FIELD.recordCount);
  sealBatch(rebuilt);
  return rebuilt;
}
