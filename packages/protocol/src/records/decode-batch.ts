import { HighwaterError } from '../errors.ts';
import { BATCH_ATTRIBUTE, BATCH_HEADER_BYTES, type BatchHeader, readBatchHeader } from './batch-header.ts';
import { NO_HEADERS, type RecordHeader, type StoredRecord } from './record.ts';

const MAX_VARINT_BYTES = 10;

function malformed(what: string): HighwaterError {
  return new HighwaterError('INVALID_RECORD', `The record batch is malformed: ${what}.`);
}

class RecordCursor {
  readonly #buffer: Buffer;
  at: number;

  constructor(buffer: Buffer, at: number) {
    this.#buffer = buffer;
    this.at = at;
  }

  varint(): number {
    let zigzag = 0;
    for (let count = 0, scale = 1; count < MAX_VARINT_BYTES; count++, scale *= 128) {
      const byte = this.#buffer[this.at++];
      if (byte === undefined) throw malformed('it ends inside a record');
      zigzag += (byte & 127) * scale;
      if (byte < 128) return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
    }
    throw malformed('a number is too long');
  }

  field(): Buffer | null {
    const length = this.varint();
    if (length === -1) return null;
    if (length < 0 || length > this.#buffer.length - this.at) throw malformed('a length runs past its end');
    this.at += length;
    return this.#buffer.subarray(this.at - length, this.at);
  }

  headers(): readonly RecordHeader[] {
    const count = this.varint();
    if (count === 0) return NO_HEADERS;
    if (count < 0) throw malformed('a header count is negative');
    const headers: RecordHeader[] = [];
    while (headers.length < count) {
      const key = this.field();
      if (key === null) throw malformed('a header has a null key');
      headers.push({ key, value: this.field() });
    }
    return headers;
  }
}

/** Reads the records of exactly one batch, one at a time. */
export class RecordReader extends RecordCursor {
  readonly bytes: Buffer;
  readonly #header: BatchHeader;
  #count = 0;

  constructor(batch: Buffer) {
    const bytes = batch.subarray(BATCH_HEADER_BYTES);
    super(bytes, 0);
    this.bytes = bytes;
    this.#header = readBatchHeader(batch);
    if (this.#header.attributes & BATCH_ATTRIBUTE.codec)
      throw malformed('compressed records are not supported');
  }

  next(): StoredRecord | undefined {
    const header = this.#header;
    if (this.#count++ >= header.recordCount) {
      if (this.at !== this.bytes.length) throw malformed('bytes follow its last record');
      return undefined;
    }
    const end = this.varint() + this.at;
    this.at++; // A record's attributes byte has no meaning yet.
    const createTimeMs = header.baseTimestampMs + this.varint();
    const record = {
      offset: header.baseOffset + this.varint(),
      timestampMs: header.attributes & BATCH_ATTRIBUTE.logAppendTime ? header.maxTimestampMs : createTimeMs,
      key: this.field(),
      value: this.field(),
      headers: this.headers(),
    };
    if (this.at !== end) throw malformed("a record's fields do not add up to its length");
    return record;
  }
}

/** The records of exactly one batch, each made only when it is asked for. */
export function* iterateRecords(batch: Buffer): Generator<StoredRecord, void> {
  const reader = new RecordReader(batch);
  for (let record = reader.next(); record; record = reader.next()) yield record;
}

/** Every record of exactly one batch at once. A client's batch can hold millions: see `iterateRecords`. */
export function decodeRecords(batch: Buffer): StoredRecord[] {
  return Array.from(iterateRecords(batch));
}
