import { HighwaterError } from '../errors.ts';
import { BATCH_ATTRIBUTE, BATCH_HEADER_BYTES, readBatchHeader } from './batch-header.ts';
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

  bytes(): Buffer | null {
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
      const key = this.bytes();
      if (key === null) throw malformed('a header has a null key');
      headers.push({ key, value: this.bytes() });
    }
    return headers;
  }
}

/** The records of exactly one batch, as views of it. */
export function decodeRecords(batch: Buffer): StoredRecord[] {
  const header = readBatchHeader(batch);
  if (header.attributes & BATCH_ATTRIBUTE.codec) throw malformed('compressed records are not supported');
  const appendTimeMs = header.attributes & BATCH_ATTRIBUTE.logAppendTime ? header.maxTimestampMs : undefined;
  const cursor = new RecordCursor(batch, BATCH_HEADER_BYTES);
  const records: StoredRecord[] = [];
  while (records.length < header.recordCount) {
    const end = cursor.varint() + cursor.at;
    cursor.at++; // A record's attributes byte has no meaning yet.
    const createTimeMs = header.baseTimestampMs + cursor.varint();
    records.push({
      offset: header.baseOffset + cursor.varint(),
      timestampMs: appendTimeMs ?? createTimeMs,
      key: cursor.bytes(),
      value: cursor.bytes(),
      headers: cursor.headers(),
    });
    if (cursor.at !== end) throw malformed("a record's fields do not add up to its length");
  }
  if (cursor.at !== batch.length) throw malformed('bytes follow its last record');
  return records;
}
