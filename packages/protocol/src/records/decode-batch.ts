import { expandRecords } from './compression/index.ts';
import type { StoredRecord } from './record.ts';
import { RecordReader } from './record-reader.ts';

/**
 * Returns a reader of the batch's records. They are decompressed here, unless the caller passes them as `expanded`.
 */
export function readerOf(batch: Buffer, expanded = expandRecords(batch)): RecordReader {
  return new RecordReader(batch, expanded);
}

/** Yields the records of exactly one batch, and creates each only when it is asked for. */
export function* iterateRecords(batch: Buffer, expanded?: Buffer): Generator<StoredRecord, void> {
  const reader = readerOf(batch, expanded);
  for (let record = reader.next(); record; record = reader.next()) yield record;
}

/**
 * Decodes all records of exactly one batch at once. A client's batch can hold millions, so use `iterateRecords` for
 * those.
 */
export function decodeRecords(batch: Buffer): StoredRecord[] {
  return Array.from(iterateRecords(batch));
}
