import {
  BATCH_ATTRIBUTE,
  BATCH_HEADER_BYTES,
  type BatchHeader,
  DELIVER_AT_HEADER,
  DELIVER_AT_PATTERN,
  expandThrottled,
  RecordReader,
  readBatchHeader,
  type StoredRecord,
  splitBatches,
  withRecords,
} from '@highwater/protocol';
import type { CpuThrottle } from '@highwater/runtime';
import { type AbortedTransaction, matchAborted } from '@highwater/storage';
import { hashKey } from '../state/key-set.ts';

/** A compressed batch can hold millions of records, so a chunk may end inside one. */
const MAX_CHUNK_RECORDS = 32_768;
const MAX_CHUNK_BYTES = 4 * 1024 * 1024;
/** Roughly what a `LoggedRecord` and an `ExpandedBatch` cost in memory. */
const RECORD_OVERHEAD_BYTES = 100;
const BATCH_OVERHEAD_BYTES = 400;
const DELIVER_AT_KEY = Buffer.from(DELIVER_AT_HEADER);

interface ExpandedBatch {
  readonly header: BatchHeader;
  readonly stored: Buffer;
  /** What follows the header, uncompressed. */
  readonly records: Buffer;
}

/** Where a record's bytes are, and what a queue must know of it. */
export interface LoggedRecord {
  readonly offset: number;
  readonly batch: ExpandedBatch;
  /** The record is `batch.records` from here to `end`. */
  readonly start: number;
  readonly end: number;
  /** 0 for a record with no delay, and NaN for one whose header is not a time. */
  readonly deliverAtMs: number;
  /** 0 for a record with no key, and in a queue that keeps no order. */
  readonly keyHash: number;
}

/** Every record that a queue may deliver from `fromOffset` up to, but not including, `toOffset`. */
export interface Chunk {
  readonly fromOffset: number;
  readonly toOffset: number;
  readonly records: readonly LoggedRecord[];
  /** The memory that the chunk keeps alive. */
  readonly sizeBytes: number;
}

export interface ChunkSource {
  /** One or more whole batches. */
  readonly batches: Buffer;
  readonly aborted: readonly AbortedTransaction[];
  readonly fromOffset: number;
  readonly hashesKeys: boolean;
}

export async function makeChunk(source: ChunkSource, throttle: CpuThrottle): Promise<Chunk> {
  const { batches, fromOffset, hashesKeys } = source;
  const isAborted = matchAborted(source.aborted);
  const records: LoggedRecord[] = [];
  let toOffset = fromOffset;
  let sizeBytes = batches.length;
  for (const stored of splitBatches(batches)) {
    const header = readBatchHeader(stored);
    toOffset = header.lastOffset + 1;
    if (isAborted(header) || header.attributes & BATCH_ATTRIBUTE.control) continue;
    const isCompressed = (header.attributes & BATCH_ATTRIBUTE.codec) !== 0;
    const batch = isCompressed
      ? { header, stored, records: await expandThrottled(throttle, stored, (expanded) => expanded) }
      : uncompressed(stored, header);
    const reader = new RecordReader(stored, batch.records);
    while (records.length < MAX_CHUNK_RECORDS && reader.advance())
      if (reader.offset >= fromOffset) records.push(describe(reader, batch, hashesKeys));
    sizeBytes += BATCH_OVERHEAD_BYTES + (isCompressed ? batch.records.length : 0);
    if (records.length === MAX_CHUNK_RECORDS) toOffset = reader.offset + 1;
    if (records.length === MAX_CHUNK_RECORDS || sizeBytes > MAX_CHUNK_BYTES) break;
  }
  return { fromOffset, toOffset, records, sizeBytes: sizeBytes + records.length * RECORD_OVERHEAD_BYTES };
}

/** The only record of an uncompressed batch. */
export function loneRecord(stored: Buffer, hashesKeys: boolean): LoggedRecord {
  const batch = uncompressed(stored, readBatchHeader(stored));
  const reader = new RecordReader(stored, batch.records);
  reader.advance();
  return describe(reader, batch, hashesKeys);
}

export function decodeLogged({ batch, start, end }: LoggedRecord): StoredRecord {
  return new RecordReader(batch.stored, batch.records.subarray(start, end)).next() as StoredRecord;
}

/** Makes uncompressed batches of exactly these records. A batch that is wanted whole is not copied. */
export function toBatches(records: readonly LoggedRecord[]): Buffer[] {
  const batches: Buffer[] = [];
  for (let at = 0; at < records.length; ) {
    const first = at;
    const { batch } = records[at] as LoggedRecord;
    const parts: Buffer[] = [];
    while (records[at]?.batch === batch) {
      let { start, end } = records[at++] as LoggedRecord;
      while (records[at]?.batch === batch && records[at]?.start === end)
        end = (records[at++] as LoggedRecord).end;
      parts.push(batch.records.subarray(start, end));
    }
    const { attributes, recordCount } = batch.header;
    if (at - first === recordCount && !(attributes & BATCH_ATTRIBUTE.codec)) batches.push(batch.stored);
    else {
      const bytes = parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts);
      batches.push(withRecords(batch.stored, bytes, at - first, 'none'));
    }
  }
  return batches;
}

function uncompressed(stored: Buffer, header: BatchHeader): ExpandedBatch {
  return { header, stored, records: stored.subarray(BATCH_HEADER_BYTES) };
}

function describe(reader: RecordReader, batch: ExpandedBatch, hashesKeys: boolean): LoggedRecord {
  const { offset, start, at: end, keyEnd, keyLength } = reader;
  const keyHash =
    hashesKeys && keyLength >= 0 ? hashKey(batch.records.subarray(keyEnd - keyLength, keyEnd)) : 0;
  return { offset, batch, start, end, deliverAtMs: deliverAtOf(reader), keyHash };
}

function deliverAtOf(reader: RecordReader): number {
  const header = reader.headers().findLast(({ key }) => key.equals(DELIVER_AT_KEY));
  if (!header) return 0;
  const text = header.value?.toString('latin1', 0, 16) ?? '';
  return DELIVER_AT_PATTERN.test(text) ? Number(text) : Number.NaN;
}
