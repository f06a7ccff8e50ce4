import { readInt64, writeInt64 } from './integers.ts';

/** The byte position of each header field of a version 2 record batch, as in Kafka's `DefaultRecordBatch`. */
export const BATCH_FIELD = {
  baseOffset: 0,
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTimestamp: 27,
  maxTimestamp: 35,
  producerId: 43,
  producerEpoch: 51,
  baseSequence: 53,
  recordCount: 57,
} as const;

export const BATCH_HEADER_BYTES = 61;
/** The size of the base offset and length fields, which a batch's length does not include. */
export const BATCH_PREFIX_BYTES = 12;
export const BATCH_MAGIC = 2;

export const BATCH_ATTRIBUTE = { codec: 7, logAppendTime: 8, transactional: 16, control: 32 } as const;
export const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'] as const;

export interface BatchHeader {
  readonly baseOffset: number;
  readonly lastOffset: number;
  /** The size of the whole batch, header included. */
  readonly sizeBytes: number;
  readonly leaderEpoch: number;
  readonly magic: number;
  readonly crc: number;
  readonly attributes: number;
  readonly baseTimestampMs: number;
  readonly maxTimestampMs: number;
  /** The id is -1 when the producer is not idempotent. */
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly baseSequence: number;
  readonly recordCount: number;
}

/** Checks nothing. The caller must make sure that `BATCH_HEADER_BYTES` follow `at`. */
export function readBatchHeader(buffer: Buffer, at = 0): BatchHeader {
  const baseOffset = readInt64(buffer, at);
  return {
    baseOffset,
    lastOffset: baseOffset + buffer.readInt32BE(at + BATCH_FIELD.lastOffsetDelta),
    sizeBytes: batchSizeBytes(buffer, at),
    leaderEpoch: buffer.readInt32BE(at + BATCH_FIELD.leaderEpoch),
    magic: buffer.readInt8(at + BATCH_FIELD.magic),
    crc: buffer.readUInt32BE(at + BATCH_FIELD.crc),
    attributes: buffer.readInt16BE(at + BATCH_FIELD.attributes),
    baseTimestampMs: readInt64(buffer, at + BATCH_FIELD.baseTimestamp),
    maxTimestampMs: readInt64(buffer, at + BATCH_FIELD.maxTimestamp),
    producerId: readInt64(buffer, at + BATCH_FIELD.producerId),
    producerEpoch: buffer.readInt16BE(at + BATCH_FIELD.producerEpoch),
    baseSequence: buffer.readInt32BE(at + BATCH_FIELD.baseSequence),
    recordCount: buffer.readInt32BE(at + BATCH_FIELD.recordCount),
  };
}

export function batchSizeBytes(buffer: Buffer, at = 0): number {
  return buffer.readInt32BE(at + BATCH_FIELD.length) + BATCH_PREFIX_BYTES;
}

/** Sets the base offset and leader epoch. Both lie outside the CRC, so a leader need not re-encode the batch. */
export function stampBatch(batch: Buffer, baseOffset: number, leaderEpoch: number): void {
  writeInt64(batch, BATCH_FIELD.baseOffset, baseOffset);
  batch.writeInt32BE(leaderEpoch, BATCH_FIELD.leaderEpoch);
}

/** Sequences wrap from 2^31 - 1 to 0. */
export function addToSequence(sequence: number, count: number): number {
  return (sequence + count) % 2 ** 31;
}

/** Yields each batch as a view. The framing of `batches` must have been checked. */
export function* splitBatches(batches: Buffer): Generator<Buffer> {
  for (let at = 0; at < batches.length; ) {
    const end = at + batchSizeBytes(batches, at);
    yield batches.subarray(at, end);
    at = end;
  }
}

/** Returns the offset after the last record. `batches` must hold one or more whole batches. */
export function offsetAfter(batches: Buffer): number {
  let at = 0;
  while (at + batchSizeBytes(batches, at) < batches.length) at += batchSizeBytes(batches, at);
  return readBatchHeader(batches, at).lastOffset + 1;
}
