import { BATCH_FIELD, BATCH_HEADER_BYTES, BATCH_MAGIC, BATCH_PREFIX_BYTES } from './batch-header.ts';
import { varintSize, writeInt64, writeVarint } from './integers.ts';
import type { NewRecord } from './record.ts';

/** The header fields by which a leader recognises an idempotent producer's batch. */
export interface ProducerStamp {
  readonly producerId: number;
  readonly producerEpoch: number;
  readonly baseSequence: number;
}

const SMALL_RECORD_BYTES = 512;

const NO_PRODUCER: ProducerStamp = { producerId: -1, producerEpoch: -1, baseSequence: -1 };

/**
 * Gathers records for one uncompressed batch, and knows its exact size at each step. "Unsealed" means without the
 * CRC.
 */
export class UnsealedBatchBuilder {
  /** The earlier records, which `encodeIfSmall` has already encoded. */
  readonly #encoded: Buffer[] = [];
  #encodedEnd = BATCH_HEADER_BYTES;
  /** The later records, which are not encoded yet. */
  #records: NewRecord[] = [];
  #bodySizes: number[] = [];
  #recordCount = 0;
  #baseTimestampMs = 0;
  #maxTimestampMs = -1;
  #sizeBytes = BATCH_HEADER_BYTES;

  get recordCount(): number {
    return this.#recordCount;
  }

  get sizeBytes(): number {
    return this.#sizeBytes;
  }

  /** Adds the record unless that would pass `maxBytes`. The first record is always taken. */
  add(record: NewRecord, maxBytes = Number.POSITIVE_INFINITY): boolean {
    const index = this.#recordCount;
    if (index === 0) this.#baseTimestampMs = record.timestampMs;
    const bodySize = recordBodySize(record, record.timestampMs - this.#baseTimestampMs, index);
    const sizeBytes = this.#sizeBytes + varintSize(bodySize) + bodySize;
    if (index > 0 && sizeBytes > maxBytes) return false;
    this.#recordCount++;
    this.#records.push(record);
    this.#bodySizes.push(bodySize);
    this.#sizeBytes = sizeBytes;
    if (record.timestampMs > this.#maxTimestampMs) this.#maxTimestampMs = record.timestampMs;
    return true;
  }

  /**
   * Encodes the records added so far and drops their objects. Call this for a batch that will wait: the records are
   * still in the CPU's cache, and the garbage collector then need not copy them. Large records are not worth the
   * extra copy.
   */
  encodeIfSmall(): void {
    const sizeBytes = this.#sizeBytes - this.#encodedEnd;
    if (sizeBytes > this.#records.length * SMALL_RECORD_BYTES) return;
    const bytes = Buffer.allocUnsafe(sizeBytes);
    this.#writeRecords(bytes, 0);
    this.#encoded.push(bytes);
    this.#encodedEnd = this.#sizeBytes;
    this.#records = [];
    this.#bodySizes = [];
  }

  /** Writes everything but the CRC into a buffer of exactly `sizeBytes`. */
  writeUnsealed(batch: Buffer, producer: ProducerStamp = NO_PRODUCER, attributes = 0): void {
    writeInt64(batch, BATCH_FIELD.baseOffset, 0);
    batch.writeInt32BE(0, BATCH_FIELD.leaderEpoch);
    batch.writeInt32BE(batch.length - BATCH_PREFIX_BYTES, BATCH_FIELD.length);
    batch[BATCH_FIELD.magic] = BATCH_MAGIC;
    batch.writeInt16BE(attributes, BATCH_FIELD.attributes);
    batch.writeInt32BE(this.#recordCount - 1, BATCH_FIELD.lastOffsetDelta);
    writeInt64(batch, BATCH_FIELD.baseTimestamp, this.#baseTimestampMs);
    writeInt64(batch, BATCH_FIELD.maxTimestamp, this.#maxTimestampMs);
    writeInt64(batch, BATCH_FIELD.producerId, producer.producerId);
    batch.writeInt16BE(producer.producerEpoch, BATCH_FIELD.producerEpoch);
    batch.writeInt32BE(producer.baseSequence, BATCH_FIELD.baseSequence);
    batch.writeInt32BE(this.#recordCount, BATCH_FIELD.recordCount);

    let at = BATCH_HEADER_BYTES;
    for (const bytes of this.#encoded) {
      batch.set(bytes, at);
      at += bytes.length;
    }
    this.#writeRecords(batch, at);
  }

  #writeRecords(batch: Buffer, start: number): void {
    const records = this.#records;
    const firstOffsetDelta = this.#recordCount - records.length;
    let at = start;
    for (let index = 0; index < records.length; index++) {
      const record = records[index] as NewRecord;
      at = writeVarint(batch, at, this.#bodySizes[index] as number);
      batch[at++] = 0;
      at = writeVarint(batch, at, record.timestampMs - this.#baseTimestampMs);
      at = writeVarint(batch, at, firstOffsetDelta + index);
      at = writeBytes(batch, writeBytes(batch, at, record.key), record.value);
      at = writeVarint(batch, at, record.headers.length);
      for (const header of record.headers)
        at = writeBytes(batch, writeBytes(batch, at, header.key), header.value);
    }
  }
}

/** The size of a batch that holds just this record, which is what `max.message.bytes` limits. */
export function loneRecordBatchBytes(record: NewRecord): number {
  const bodySize = recordBodySize(record, 0, 0);
  return BATCH_HEADER_BYTES + varintSize(bodySize) + bodySize;
}

function recordBodySize(record: NewRecord, timestampDeltaMs: number, offsetDelta: number): number {
  let size = 1 + varintSize(timestampDeltaMs) + varintSize(offsetDelta);
  size += bytesSize(record.key) + bytesSize(record.value) + varintSize(record.headers.length);
  for (const header of record.headers) size += bytesSize(header.key) + bytesSize(header.value);
  return size;
}

function bytesSize(bytes: Buffer | null): number {
  return bytes === null ? 1 : varintSize(bytes.length) + bytes.length;
}

function writeBytes(batch: Buffer, at: number, bytes: Buffer | null): number {
  if (bytes === null) return writeVarint(batch, at, -1);
  const start = writeVarint(batch, at, bytes.length);
  batch.set(bytes, start);
  return start + bytes.length;
}
