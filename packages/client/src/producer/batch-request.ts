import {
  BATCH_FIELD,
  BATCH_HEADER_BYTES,
  BatchBuilder,
  HEAD_LENGTH_BYTES,
  type NewRecord,
  type PartitionBatches,
} from '@highwater/protocol';
import CRC32C from 'crc-32/crc32c.js';

/** The most that a request adds around one partition's records: the batch's header, and a head that lists it alone. */
export const BATCH_FRAMING_BYTES =
  BATCH_HEADER_BYTES +
  HEAD_LENGTH_BYTES +
  '{"partitions":[{"partition":2147483647,"sizeBytes":2147483647}]}'.length;

export interface PartitionRecords {
  readonly partition: number;
  readonly records: readonly NewRecord[];
}

/** Makes a body of `RECORD_BATCHES_TYPE`, with one batch for each entry. */
export function encodeBatchRequest(entries: readonly PartitionRecords[]): Buffer {
  const partitions: Omit<PartitionBatches, 'topic'>[] = [];
  const builders = entries.map(({ partition, records }) => {
    const builder = new BatchBuilder();
    for (const record of records) builder.add(record);
    partitions.push({ partition, sizeBytes: builder.sizeBytes });
    return builder;
  });
  const head = JSON.stringify({ partitions });
  let at = HEAD_LENGTH_BYTES + head.length;
  const body = Buffer.allocUnsafe(partitions.reduce((sum, { sizeBytes }) => sum + sizeBytes, at));
  body.write(head, body.writeUInt32BE(head.length));
  for (const builder of builders) {
    const batch = body.subarray(at, at + builder.sizeBytes);
    builder.writeUnsealed(batch);
    // The brokers' checksum is a native addon, which the client does not rely on.
    batch.writeInt32BE(CRC32C.buf(batch.subarray(BATCH_FIELD.attributes)), BATCH_FIELD.crc);
    at += batch.length;
  }
  return body;
}
