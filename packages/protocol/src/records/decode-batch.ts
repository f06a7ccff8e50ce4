import { BATCH_ATTRIBUTE, type BatchHeader, readBatchHeader } from './batch-header.ts';
import { expandRecords } from './compression/index.ts';
import { NO_HEADERS, type RecordHeader, type StoredRecord } from './record.ts';
import { malformed, RecordCursor } from './record-cursor.ts';

/** Reads the records of exactly one batch, one at a time. */
export class RecordReader extends RecordCursor {
  readonly #header: BatchHeader;
  #count = 0;

  constructor(batch: Buffer, records = expandRecords(batch)) {
    super(records);
    this.#header = readBatchHeader(batch);
  }

  next(): StoredRecord | undefined {
    const header = this.#header;
    if (this.#count++ >= header.recordCount) {
      this.endBatch();
      return undefined;
    }
    const end = this.varint() + this.at;
    this.at++; // A record's attributes byte has no meaning yet.
    const createTimeMs = header.baseTimestampMs + this.varlong();
    const record = {
      offset: header.baseOffset + this.varint(),
      timestampMs: header.attributes & BATCH_ATTRIBUTE.logAppendTime ? header.maxTimestampMs : createTimeMs,
      key: this.#field(),
      value: this.#field(),
      headers: this.#headers(),
    };
    this.endRecord(end);
    return record;
  }

  #field(): Buffer | null {
    const length = this.skipField();
    return length === -1 ? null : this.bytes.subarray(this.at - length, this.at);
  }

  #headers(): readonly RecordHeader[] {
    const count = this.headerCount();
    if (count === 0) return NO_HEADERS;
    const headers: RecordHeader[] = [];
    while (headers.length < count) {
      const key = this.#field();
      if (key === null) throw malformed('a header has a null key');
      headers.push({ key, value: this.#field() });
    }
    return headers;
  }
}

/** The records of exactly one batch, each made only when it is asked for. */
export function* iterateRecords(batch: Buffer, expanded?: Buffer): Generator<StoredRecord, void> {
  const reader = new RecordReader(batch, expanded);
  for (let record = reader.next(); record; record = reader.next()) yield record;
}

/** Every record of exactly one batch at once. A client's batch can hold millions: see `iterateRecords`. */
export function decodeRecords(batch: Buffer): StoredRecord[] {
  return Array.from(iterateRecords(batch));
}
