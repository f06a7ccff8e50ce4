import { crc32c } from '@node-rs/crc32';
import {
  BATCH_ATTRIBUTE,
  BATCH_FIELD,
  BATCH_HEADER_BYTES,
  BATCH_MAGIC,
  batchSizeBytes,
} from './batch-header.ts';
import { writeInt64 } from './integers.ts';

export function computeBatchCrc(buffer: Buffer, at = 0): number {
  return crc32c(buffer.subarray(at + BATCH_FIELD.attributes, at + batchSizeBytes(buffer, at)));
}

/** Recomputes the batch's CRC. Call this after changing any bytes that the CRC covers. */
export function sealBatch(batch: Buffer): void {
  batch.writeUInt32BE(computeBatchCrc(batch), BATCH_FIELD.crc);
}

/** Whether a whole version 2 batch with a matching CRC starts at `at`. */
export function isBatchIntact(buffer: Buffer, at = 0): boolean {
  if (buffer.length - at < BATCH_HEADER_BYTES) return false;
  const sizeBytes = batchSizeBytes(buffer, at);
  return (
    sizeBytes >= BATCH_HEADER_BYTES &&
    sizeBytes <= buffer.length - at &&
    buffer[at + BATCH_FIELD.magic] === BATCH_MAGIC &&
    computeBatchCrc(buffer, at) === buffer.readUInt32BE(at + BATCH_FIELD.crc)
  );
}

/** Applies `LogAppendTime`: every record gets the broker's time, through a change to the header alone. */
export function stampAppendTime(batch: Buffer, timestampMs: number): void {
  const attributes = batch.readInt16BE(BATCH_FIELD.attributes);
  batch.writeInt16BE(attributes | BATCH_ATTRIBUTE.logAppendTime, BATCH_FIELD.attributes);
  writeInt64(batch, BATCH_FIELD.maxTimestamp, timestampMs);
  sealBatch(batch);
}
