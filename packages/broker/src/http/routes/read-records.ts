import { HighwaterError } from '@highwater/protocol';
import * as Type from 'typebox';
import type { BrokerApi, ReadPosition, ReadRequest } from '../../core/api.ts';
import type { Draft } from '../flow/reads.ts';
import { MAX_WAIT_MS } from '../limits.ts';
import { badParameter, wholeNumber } from '../query.ts';
import { type PageRequest, renderPage } from '../records/render-page.ts';
import { RecordOut, WantedFormat } from '../records/schemas.ts';
import { defineRoute } from '../route.ts';
import { TopicParams } from '../schemas.ts';
import { ByteLimits, readByteLimits, readTimestamp, TimestampParameter } from './read-options.ts';

const OFFSET_FORMS = 'earliest, latest or a whole number from 0 up';

const ReadQuery = Type.Object({
  offset: Type.Optional(
    Type.String({ description: `Where to start: ${OFFSET_FORMS}. Earliest if left out.` }),
  ),
  timestamp: TimestampParameter,
  until: Type.Optional(Type.Integer({ minimum: 0, description: 'Stop before this offset.' })),
  maxRecords: Type.Optional(Type.Integer({ minimum: 1 })),
  ...ByteLimits.properties,
  waitMs: Type.Optional(Type.Integer({ minimum: 0, maximum: MAX_WAIT_MS, default: 0 })),
  valueFormat: WantedFormat,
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

  handle({ params: { topic, partition }, query, reply }, { api, reads }) {
    const { until: untilOffset, maxRecords, waitMs = 0, valueFormat } = query;
    const position = readPosition(query);
    const read = {
      topic,
      partition,
      position,
      untilOffset,
      maxRecords,
      waitMs,
      valueFormat,
      ...readByteLimits(query),
    };
    return reads.serve(reply, waitMs, (signal) => draftPage(api, read, signal));
  },
});

async function draftPage(
  api: BrokerApi,
  read: ReadRequest & PageRequest,
  signal?: AbortSignal,
): Promise<Draft> {
  const result = await api.read(read, signal);
  const { json, nextOffset } = renderPage(read, result);
  const position = result.offset;
  return {
    bytes: json,
    redo: () => draftPage(api, { ...read, position, untilOffset: nextOffset, waitMs: 0 }),
  };
}

function readPosition({ offset, timestamp }: Type.Static<typeof ReadQuery>): ReadPosition {
  if (timestamp === undefined) return readOffset(offset);
  if (offset !== undefined)
    throw new HighwaterError('INVALID_REQUEST', 'Give offset or timestamp, not both.');
  return readTimestamp(timestamp);
}

function readOffset(text = 'earliest'): ReadPosition {
  const position = text === 'earliest' || text === 'latest' ? text : wholeNumber(text);
  if (position === undefined) throw badParameter('offset', text, OFFSET_FORMS);
  return position;
}
