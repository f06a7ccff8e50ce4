import { BATCH_ATTRIBUTE, type BatchHeader, readBatchHeader } from './batch-header.ts';
import { NO_HEADERS, type RecordHeader, type StoredRecord } from './record.ts';
import { malformed, RecordCursor } from './record-cursor.ts';

/**
 * Reads the records of exactly one batch, one at a time. `advance` allocates nothing, and describes the current
 * record by positions in `bytes`. A length of -1 stands for null.
 */
export class RecordReader extends RecordCursor {
  offset = 0;
  /** The position of the current record's length prefix. The record ends at `at`. */
  start = 0;
  keyEnd = 0;
  keyLength = 0;
  valueEnd = 0;
  valueLength = 0;
  /** The total size of the current record's key, value and headers. */
  payloadBytes = 0;
  readonly #header: BatchHeader;
  #timestampDelta = 0;
  #count = 0;

  /** `records` is what follows the batch's header, uncompressed. */
  constructor(batch: Buffer, records: Buffer) {
    super(records);
    this.#header = readBatchHeader(batch);
  }

  get timestampMs(): number {
    const { attributes, baseTimestampMs, maxTimestampMs } = this.#header;
    return attributes & BATCH_ATTRIBUTE.logAppendTime
      ? maxTimestampMs
      : baseTimestampMs + this.#timestampDelta;
  }

  /** Moves to the next record, if there is one. */
  advance(): boolean {
    if (this.#count++ >= this.#header.recordCount) {
      this.endBatch();
      return false;
    }
    this.start = this.at;
    const end = this.varint() + this.at;
    this.at++; // A record's attributes byte has no meaning yet.
    this.#timestampDelta = this.varlong();
    this.offset = this.#header.baseOffset + this.varint();
    this.keyLength = this.skipField();
    this.keyEnd = this.at;
    this.valueLength = this.skipField();
    this.valueEnd = this.at;
    this.payloadBytes = Math.max(0, this.keyLength) + Math.max(0, this.valueLength);
    for (let left = this.headerCount(); left > 0; left--) {
      const keyLength = this.skipField();
      if (keyLength === -1) throw malformed('a header has a null key');
      this.payloadBytes += keyLength + Math.max(0, this.skipField());
    }
    this.endRecord(end);
    return true;
  }

  next(): StoredRecord | undefined {
    return this.advance() ? this.record() : undefined;
  }

  /** Returns the current record, whose fields are views of `bytes`. */
  record(): StoredRecord {
    return {
      offset: this.offset,
      timestampMs: this.timestampMs,
      key: this.#view(this.keyLength, this.keyEnd),
      value: this.value(),
      headers: this.headers(),
    };
  }

  value(): Buffer | null {
    return this.#view(this.valueLength, this.valueEnd);
  }

  headers(): readonly RecordHeader[] {
    if (this.bytes[this.valueEnd] === 0) return NO_HEADERS;
    this.at = this.valueEnd;
    return Array.from({ length: this.headerCount() }, () => ({
      key: this.#view(this.skipField(), this.at) as Buffer,
      value: this.#view(this.skipField(), this.at),
    }));
  }

  #view(length: number, end: number): Buffer | null {
    return length === -1 ? null : this.bytes.subarray(end - length, end);
  }
}
