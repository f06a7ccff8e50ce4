import { HighwaterError } from '@highwater/protocol';
import * as Type from 'typebox';
import type { ReadPosition } from '../../core/api.ts';
import { DEFAULT_READ_BYTES, MAX_READ_BYTES, MAX_WAIT_MS } from '../limits.ts';
import { badParameter, wholeNumber } from '../query.ts';
import { parseIsoTime, TIME_FORMS } from '../records/iso-time.ts';
import { RecordOut } from '../records/schemas.ts';
import { defineRoute, JSON_REPLY_TYPE } from '../route.ts';
import { TopicParams } from '../schemas.ts';

const OFFSET_FORMS = 'earliest, latest or a whole number from 0 up';

const ReadQuery = Type.Object({
  offset: Type.Optional(
    Type.String({ description: `Where to start: ${OFFSET_FORMS}. Earliest if left out.` }),
  ),
  timestamp: Type.Optional(
    Type.String({ description: `Start at the first record at or after this time: ${TIME_FORMS}.` }),
  ),
  until: Type.Optional(Type.Integer({ minimum: 0, description: 'Stop before this offset.' })),
  maxRecords: Type.Optional(Type.Integer({ minimum: 1 })),
  maxBytes: Type.Optional(
    Type.Integer({
      minimum: 1,
      default: DEFAULT_READ_BYTES,
      description: `Of keys, values and headers, capped at ${MAX_READ_BYTES}. A larger first record is still returned.`,
    }),
  ),
  minBytes: Type.Optional(Type.Integer({ minimum: 0, default: 1, description: 'What waitMs waits for.' })),
  waitMs: Type.Optional(Type.Integer({ minimum: 0, maximum: MAX_WAIT_MS, default: 0 })),
});

const RecordPage = Type.Object(
  {
    records: Type.Array(RecordOut),
    nextOffset: Type.Integer({ description: 'The offset for the next read.' }),
    highWatermark: Type.Integer({ description: 'The first offset that is not committed.' }),
    startOffset: Type.Integer({ description: 'The first offset that is still kept.' }),
  },
  { description: 'Committed records, in order.' },
);

export const readRecords = defineRoute({
  method: 'GET',
  url: '/v1/topics/:topic/partitions/:partition/records',
  schema: {
    operationId: 'readRecords',
    summary: 'Read a partition from an offset or a time',
    params: Type.Object({ ...TopicParams.properties, partition: Type.Integer({ minimum: 0 }) }),
    querystring: ReadQuery,
    response: { 200: RecordPage },
  },

  async handle({ params, query, reply }, { reads }) {
    const { until: untilOffset, maxRecords, minBytes = 1, waitMs = 0 } = query;
    const maxBytes = Math.min(query.maxBytes ?? DEFAULT_READ_BYTES, MAX_READ_BYTES);
    if (minBytes > maxBytes)
      throw badParameter('minBytes', `${minBytes}`, `at most maxBytes, which is ${maxBytes}`);
    const { topic, partition } = params;
    const position = readPosition(query);
    const read = { topic, partition, position, untilOffset, maxRecords, maxBytes, minBytes, waitMs };
    const { body, sizeBytes } = await reads.serve(read, reply.raw);
    reply.header('content-type', JSON_REPLY_TYPE).header('content-length', sizeBytes);
    return body;
  },
});

function readPosition({ offset, timestamp }: Type.Static<typeof ReadQuery>): ReadPosition {
  if (timestamp === undefined) return readOffset(offset);
  if (offset !== undefined)
    throw new HighwaterError('INVALID_REQUEST', 'Give offset or timestamp, not both.');
  // A zone's "+" arrives as a space unless the client escapes it.
  const timestampMs =
    wholeNumber(timestamp) ?? parseIsoTime(timestamp) ?? parseIsoTime(timestamp.replace(/ (?=[\d:]+$)/, '+'));
  if (timestampMs === undefined) throw badParameter('timestamp', timestamp, TIME_FORMS);
  return { timestampMs };
}

function readOffset(text = 'earliest'): ReadPosition {
  const position = text === 'earliest' || text === 'latest' ? text : wholeNumber(text);
  if (position === undefined) throw badParameter('offset', text, OFFSET_FORMS);
  return position;
}
