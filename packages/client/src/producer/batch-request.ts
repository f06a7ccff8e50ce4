import { BATCH_FIELD, HEAD_LENGTH_BYTES, type UnsealedBatchBuilder } from '@highwater/protocol/portable';
import CRC32C from 'crc-32/crc32c.js';

/** The most that a request adds for each batch, which is a head that lists it alone. */
export const BATCH_FRAMING_BYTES =
  HEAD_LENGTH_BYTES + '{"partitions":[{"partition":2147483647,"sizeBytes":2147483647}]}'.length;

/** Makes a body of `RECORD_BATCHES_TYPE`. */
export function encodeBatchRequest(
  batches: readonly { partition: number; builder: UnsealedBatchBuilder }[],
): Buffer {
  const partitions = batches.map(({ partition, builder }) => ({ partition, sizeBytes: builder.sizeBytes }));
  const head = JSON.stringify({ partitions });
  let at = HEAD_LENGTH_BYTES + head.length;
  const body = Buffer.allocUnsafe(partitions.reduce((sum, { sizeBytes }) => sum + sizeBytes, at));
  body.write(head, body.writeUInt32BE(head.length));
  for (const { builder } of batches) {
    const batch = body.subarray(at, at + builder.sizeBytes);
    builder.writeUnsealed(batch);
    // The brokers' checksum is a native addon, which the client does not rely on.
    batch.writeInt32BE(CRC32C.buf(batch.subarray(BATCH_FIELD.attributes)), BATCH_FIELD.crc);
    at += batch.length;
  }
  return body;
}
