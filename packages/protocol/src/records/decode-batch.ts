import { expandRecords } from './compression/index.ts';
import type { StoredRecord } from './record.ts';
import { RecordReader } from './record-reader.ts';

/** Decompresses the batch's records, unless the caller has them already. */
export function readerOf(batch: Buffer, expanded = expandRecords(batch)): RecordReader {
  return new RecordReader(batch, expanded);
}

/** The records of exactly one batch, each made only when it is asked for. */
export function* iterateRecords(batch: Buffer, expanded?: Buffer): Generator<StoredRecord, void> {
  const reader = readerOf(batch, expanded);
  for (let record = reader.next(); record; record = reader.next()) yield record;
}

/** Every record of exactly one batch at once. A client's batch can hold millions: see `iterateRecords`. */
export function decodeRecords(batch: Buffer): StoredRecord[] {
  return Array.from(iterateRecords(batch));
}
