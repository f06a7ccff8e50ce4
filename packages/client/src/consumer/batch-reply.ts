// Decodes the reply to a read, a poll or a receive that asked for record batches.

import {
  BATCH_HEADER_BYTES,
  HEAD_LENGTH_BYTES,
  type PartitionBatches,
  RECORD_BATCHES_TYPE,
  type RecordHeader,
  RecordReader,
  splitBatches,
  type TopicPartition,
} from '@highwater/protocol/portable';
import type { WirePair, WireRecord } from './wire-record.ts';

const NO_HEADERS: readonly WirePair[] = [];

export const ACCEPT_BATCHES = { accept: RECORD_BATCHES_TYPE };

interface WithRecords {
  records: WireRecord[];
}

/** A reply whose records are still bytes, which take less memory and cost the garbage collector nothing. */
export type Packed<Reply extends WithRecords> = Omit<Reply, 'records'> & { unpack(): WireRecord[] };

/**
 * Takes a reply of `RECORD_BATCHES_TYPE` or, from a server that chose JSON, the parsed reply with `valueFormat=text`.
 */
export function openReply<Reply extends WithRecords>(body: Buffer | Reply): Packed<Reply> {
  if (!Buffer.isBuffer(body)) return { ...body, unpack: () => body.records };
  const headEnd = HEAD_LENGTH_BYTES + body.readUInt32BE(0);
  const { partitions, ...fields } = JSON.parse(body.toString('utf8', HEAD_LENGTH_BYTES, headEnd));
  return { ...fields, unpack: () => decodeBatches(body.subarray(headEnd), partitions) };
}

export function decodeReply<Reply extends WithRecords>(body: Buffer | Reply): Reply {
  const { unpack, ...fields } = openReply(body);
  return { ...fields, records: unpack() } as unknown as Reply;
}

function decodeBatches(bytes: Buffer, partitions: readonly PartitionBatches[]): WireRecord[] {
  const records: WireRecord[] = [];
  let at = 0;
  for (const entry of partitions) {
    for (const batch of splitBatches(bytes.subarray(at, at + entry.sizeBytes))) {
      const reader = new RecordReader(batch, batch.subarray(BATCH_HEADER_BYTES));
      while (reader.advance()) records.push(toWireRecord(entry, reader));
    }
    at += entry.sizeBytes;
  }
  return records;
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

/**
 * Returns undefined if the bytes are not UTF-8. Decoding marks each fault with U+FFFD, so only text with one needs a
 * check.
 */
function textOf(bytes: Buffer, start: number, end: number): string | undefined {
  // UTF-8 is the default, and naming it costs a lookup.
  const text = bytes.toString(undefined, start, end);
  return text.includes('\ufffd') && !Buffer.from(text).equals(bytes.subarray(start, end)) ? undefined : text;
}

function toWirePair(header: RecordHeader): WirePair {
  const [key, keyFormat] = toWireText(header.key);
  const [value, valueFormat] = header.value ? toWireText(header.value) : [null];
  return { key, keyFormat, value, valueFormat };
}

function toWireText(bytes: Buffer): [text: string, format?: 'base64'] {
  const text = textOf(bytes, 0, bytes.length);
  return text === undefined ? [bytes.toString('base64'), 'base64'] : [text];
}
