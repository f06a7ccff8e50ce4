import {
  BATCH_FIELD,
  BATCH_HEADER_BYTES,
  checkProducedBatch,
  HEAD_LENGTH_BYTES,
  HighwaterError,
  MAX_HEADERS_PER_WRITE,
  MAX_RECORDS_PER_WRITE,
  NO_TIMESTAMP,
  type RecordRules,
  readBatchHeader,
  readerOf,
} from '@highwater/protocol';
import * as Type from 'typebox';
import type { RecordToWrite } from '../../core/api.ts';
import { JsonReader } from '../json/reader.ts';
import { schemaReader } from '../json/schema-reader.ts';
import { MAX_GROUP_BODY_BYTES } from '../limits.ts';
import { invalidRequest } from '../wording.ts';
import { type ParsedWrite, tooMany } from './parsed-write.ts';

const Entry = Type.Object({
  partition: Type.Integer({ minimum: 0 }),
  sizeBytes: Type.Integer({ minimum: 0 }),
});
const readHead = schemaReader(Type.Object({ partitions: Type.Array(Entry) }));

/** The topic's own limits are checked later, for each record, as they are for JSON. */
const ANY_TOPIC: RecordRules = {
  maxBytes: Number.POSITIVE_INFINITY,
  maxAheadMs: Number.POSITIVE_INFINITY,
  requireKeys: false,
  latestTimestampMs: Number.POSITIVE_INFINITY,
};

/** Reads a body of `RECORD_BATCHES_TYPE`. Keys and values are views of the body. */
export function parseBatchesWrite(body: Buffer, nowMs: number): ParsedWrite {
  const records: RecordToWrite[] = [];
  const firstIndexes: number[] = [];
  let headerCount = 0;
  for (const { partition, batch } of splitBody(body)) {
    const fault = whyUnsupported(batch) ?? checkProducedBatch(batch, ANY_TOPIC);
    if (fault) throw new HighwaterError(fault.code, `In batch ${firstIndexes.length}: ${fault.message}`);
    firstIndexes.push(records.length);
    const reader = readerOf(batch);
    for (let record = reader.next(); record; record = reader.next()) {
      const { key, value, headers, timestampMs } = record;
      if (records.length === MAX_RECORDS_PER_WRITE) throw tooMany(MAX_RECORDS_PER_WRITE, 'records');
      headerCount += headers.length;
      if (headerCount > MAX_HEADERS_PER_WRITE) throw tooMany(MAX_HEADERS_PER_WRITE, 'headers');
      records.push({
        key,
        value,
        headers,
        timestampMs: timestampMs === NO_TIMESTAMP ? nowMs : timestampMs,
        partition,
      });
    }
  }
  const locate = (recordIndex: number): string => {
    const at = firstIndexes.findLastIndex((first) => first <= recordIndex);
    return `In record ${recordIndex - (firstIndexes[at] as number)} of batch ${at}`;
  };
  return { records, headerCount, locate };
}

function splitBody(body: Buffer): { partition: number; batch: Buffer }[] {
  let at = HEAD_LENGTH_BYTES + (body.length < HEAD_LENGTH_BYTES ? 0 : body.readUInt32BE(0));
  if (at > Math.min(body.length, MAX_GROUP_BODY_BYTES))
    throw invalidRequest(
      `The body must start with the length of its JSON head, as a 32-bit big-endian number of at most ${MAX_GROUP_BODY_BYTES}.`,
    );
  const { partitions } = readHead(JsonReader.ofBody(body.subarray(HEAD_LENGTH_BYTES, at)));
  if (partitions.length === 0)
    throw invalidRequest('The body holds no records. List a batch in "partitions".');
  const batches = partitions.map(({ partition, sizeBytes }) => {
    at += sizeBytes;
    return { partition, batch: body.subarray(at - sizeBytes, at) };
  });
  if (at !== body.length)
    throw invalidRequest(`The head describes a body of ${at} bytes, and it has ${body.length}.`);
  return batches;
}

/** The records are stored in batches of the broker's making, which would silently lose these properties. */
function whyUnsupported(batch: Buffer): HighwaterError | undefined {
  if (batch.length < BATCH_HEADER_BYTES) return undefined;
  if (batch.readInt16BE(BATCH_FIELD.attributes) !== 0)
    return invalidRequest('Its attributes must be 0. Send it uncompressed, and outside a transaction.');
  if (readBatchHeader(batch).producerId !== -1)
    return invalidRequest(
      'Its producer id must be -1. To retry safely, use Producer-Id and Producer-Sequences.',
    );
  return undefined;
}
