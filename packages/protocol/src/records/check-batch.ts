import { type ErrorCode, type Failure, HighwaterError } from '../errors.ts';
import { computeBatchCrc, sealBatch } from './batch-crc.ts';
import {
  BATCH_ATTRIBUTE,
  BATCH_FIELD,
  BATCH_HEADER_BYTES,
  BATCH_MAGIC,
  type BatchHeader,
  readBatchHeader,
} from './batch-header.ts';
import { checkBatchSize, checkRecord, type RecordRules } from './check-record.ts';
import { expandRecords, MAX_EXPANDED_BYTES } from './compression/index.ts';
import { writeInt64 } from './integers.ts';
import { NO_TIMESTAMP } from './record.ts';
import { MAX_RECORD_HEADERS, malformed, RecordCursor } from './record-cursor.ts';

const TIMESTAMP_NOT_EXACT: Failure = {
  code: 'INVALID_TIMESTAMP',
  message: 'A timestamp is out of range. Use milliseconds since 1970, below 2^53.',
};
/**
 * The largest expanded record, unless `max.message.bytes` is larger. An HTTP reader gets a record whole, as JSON of
 * up to six times its size.
 */
const MAX_RECORD_BYTES = 8 * 1024 * 1024;
/** A client told of a bad record fails the whole batch, so a few examples are enough. */
export const MAX_RECORD_FAULTS = 10;

export interface RecordFault extends Failure {
  readonly index: number;
}

export interface BatchFault extends Failure {
  readonly records?: readonly RecordFault[];
}

/**
 * Validates a producer's bytes, as Kafka's `LogValidator` does. Returns why they may not be stored, or undefined if
 * they are one batch that every reader can read. Some clients send a wrong max timestamp, which is corrected in
 * place. Records that decompress to more than `maxExpandedBytes` give an `ExpansionError`.
 */
export function checkProducedBatch(
  batch: Buffer,
  rules: RecordRules,
  maxExpandedBytes: number = MAX_EXPANDED_BYTES,
): BatchFault | undefined {
  if (batch.length > BATCH_FIELD.magic && (batch[BATCH_FIELD.magic] as number) < BATCH_MAGIC)
    return invalid(`Message format ${batch[BATCH_FIELD.magic]} is not supported: use ${BATCH_MAGIC}.`);
  if (batch.length < BATCH_HEADER_BYTES) return invalid('There is no whole record batch.');
  const header = readBatchHeader(batch);
  const fault = checkFraming(batch, header, rules) ?? checkHeader(header);
  if (fault) return fault;
  try {
    return checkRecords(batch, header, rules, maxExpandedBytes);
  } catch (error) {
    if (error instanceof HighwaterError) return error;
    throw error;
  }
}

function invalid(message: string, code: ErrorCode = 'INVALID_RECORD'): BatchFault {
  return { code, message };
}

function checkFraming(batch: Buffer, header: BatchHeader, rules: RecordRules): BatchFault | undefined {
  const { magic, sizeBytes } = header;
  if (magic !== BATCH_MAGIC || sizeBytes < BATCH_HEADER_BYTES)
    return invalid("The record batch's header is corrupt.", 'CORRUPT_MESSAGE');
  if (sizeBytes !== batch.length)
    return invalid(
      `Expected exactly one record batch, but it declares ${sizeBytes} of ${batch.length} bytes.`,
    );
  const tooLarge = checkBatchSize('batch', sizeBytes, rules);
  if (tooLarge) return tooLarge;
  if (computeBatchCrc(batch) !== header.crc)
    return invalid('The record batch fails its checksum.', 'CORRUPT_MESSAGE');
  return undefined;
}

function checkHeader(header: BatchHeader): BatchFault | undefined {
  const { baseOffset, lastOffset, recordCount, attributes } = header;
  if (baseOffset !== 0) return invalid(`A produced batch's base offset must be 0, not ${baseOffset}.`);
  if (recordCount < 1 || recordCount !== lastOffset + 1)
    return invalid(`The batch declares ${recordCount} records, and offsets 0 to ${lastOffset}.`);
  if (header.producerId >= 0 && header.baseSequence < 0)
    return invalid('A batch with a producer id needs a sequence.');
  if (attributes & BATCH_ATTRIBUTE.control) return invalid('Clients may not write control records.');
  if (attributes & BATCH_ATTRIBUTE.transactional && header.producerId < 0)
    return invalid('A transactional batch needs a producer id.');
  if (attributes & BATCH_ATTRIBUTE.logAppendTime)
    return invalid('Only a broker may set LogAppendTime on a batch.', 'INVALID_TIMESTAMP');
  if (attributes & ~(BATCH_ATTRIBUTE.codec | BATCH_ATTRIBUTE.transactional))
    return invalid('The batch has attributes that a client may not set.');
  if (!Number.isSafeInteger(header.baseTimestampMs)) return TIMESTAMP_NOT_EXACT;
  return undefined;
}

function checkRecords(
  batch: Buffer,
  header: BatchHeader,
  rules: RecordRules,
  maxExpandedBytes: number,
): BatchFault | undefined {
  const cursor = new RecordCursor(expandRecords(batch, maxExpandedBytes));
  const { recordCount, baseTimestampMs } = header;
  const maxRecordBytes = Math.max(MAX_RECORD_BYTES, rules.maxBytes);
  const faults: RecordFault[] = [];
  let maxTimestampMs = NO_TIMESTAMP;
  for (let index = 0; index < recordCount; index++) {
    const sizeBytes = cursor.varint();
    const end = cursor.at++ + sizeBytes;
    const deltaMs = cursor.varlong();
    const timestampMs = baseTimestampMs + deltaMs;
    if (cursor.varint() !== index) throw malformed('its offsets do not count up from 0');
    const hasKey = cursor.skipField() >= 0;
    cursor.skipField();
    skipHeaders(cursor);
    cursor.endRecord(end);
    if (sizeBytes > maxRecordBytes) {
      const message = `A record expands to ${sizeBytes} bytes. For more than ${maxRecordBytes}, raise max.message.bytes.`;
      return invalid(message, 'MESSAGE_TOO_LARGE');
    }

    if (timestampMs > maxTimestampMs) maxTimestampMs = timestampMs;
    if (faults.length === MAX_RECORD_FAULTS) continue;
    const isExact = Number.isSafeInteger(deltaMs) && Number.isSafeInteger(timestampMs);
    // An inexact timestamp must not be quoted, so only such a record's key is checked.
    const fault = isExact
      ? checkRecord(hasKey, timestampMs, NO_TIMESTAMP, rules)
      : (checkRecord(hasKey, 0, NO_TIMESTAMP, rules) ?? TIMESTAMP_NOT_EXACT);
    if (fault) faults.push({ index, ...fault });
  }
  cursor.endBatch();
  if (faults.length > 0) {
    const { code, message } =
      faults.find(({ code }) => code === 'INVALID_TIMESTAMP') ?? (faults[0] as RecordFault);
    return { code, message, records: faults };
  }
  if (maxTimestampMs !== header.maxTimestampMs) {
    writeInt64(batch, BATCH_FIELD.maxTimestamp, maxTimestampMs);
    sealBatch(batch);
  }
  return undefined;
}

function skipHeaders(cursor: RecordCursor): void {
  const count = cursor.headerCount();
  if (count > MAX_RECORD_HEADERS) throw malformed(`a record has more than ${MAX_RECORD_HEADERS} headers`);
  for (let left = count; left > 0; left--) {
    if (cursor.skipField() === -1) throw malformed('a header has a null key');
    cursor.skipField();
  }
}
