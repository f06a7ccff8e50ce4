import { isUtf8 } from 'node:buffer';
import {
  BATCH_HEADER_BYTES,
  HEAD_LENGTH_BYTES,
  type PartitionBatches,
  type RecordHeader,
  RecordReader,
  splitBatches,
  type TopicPartition,
} from '@highwater/protocol';
import type { WirePair, WireRecord } from './wire-record.ts';

const NO_HEADERS: readonly WirePair[] = [];

/** Turns a reply of `RECORD_BATCHES_TYPE` into what the JSON reply with `valueFormat=text` would parse to. */
export function decodeBatchReply(bytes: Buffer): { records: WireRecord[] } {
  let at = HEAD_LENGTH_BYTES + bytes.readUInt32BE(0);
  const { partitions, ...fields } = JSON.parse(bytes.toString('utf8', HEAD_LENGTH_BYTES, at));
  const records: WireRecord[] = [];
  for (const entry of partitions as PartitionBatches[]) {
    for (const batch of splitBatches(bytes.subarray(at, at + entry.sizeBytes))) {
      const reader = new RecordReader(batch, batch.subarray(BATCH_HEADER_BYTES));
      while (reader.advance()) records.push(toWireRecord(entry, reader));
    }
    at += entry.sizeBytes;
  }
  return { ...fields, records };
}

function toWireRecord({ topic, partition }: TopicPartition, reader: RecordReader): WireRecord {
  const { bytes, keyEnd, keyLength, valueEnd, valueLength } = reader;
  const key = keyLength < 0 ? null : textOf(bytes, keyEnd - keyLength, keyEnd);
  const value = valueLength < 0 ? null : textOf(bytes, valueEnd - valueLength, valueEnd);
  const headers = reader.headers();
  return {
    topic,
    topicId: undefined,
    partition,
    offset: reader.offset,
    timestamp: reader.timestampMs,
    key: key === undefined ? bytes.toString('base64', keyEnd - keyLength, keyEnd) : key,
    keyFormat: key === undefined ? 'base64' : undefined,
    value: value === undefined ? bytes.toString('base64', valueEnd - valueLength, valueEnd) : value,
    valueFormat: value === undefined ? 'base64' : undefined,
    headers: headers.length === 0 ? NO_HEADERS : headers.map(toWirePair),
  };
}

/** Undefined if the bytes are not UTF-8. Decoding marks each fault with U+FFFD, so only text with one needs a check. */
function textOf(bytes: Buffer, start: number, end: number): string | undefined {
  const text = bytes.toString('utf8', start, end);
  return text.includes('\ufffd') && !isUtf8(bytes.subarray(start, end)) ? undefined : text;
}

function toWirePair({ key, value }: RecordHeader): WirePair {
  if (value === null || isUtf8(value)) return { key: key.toString(), value: value?.toString() ?? null };
  return { key: key.toString(), value: value.toString('base64'), valueFormat: 'base64' };
}
