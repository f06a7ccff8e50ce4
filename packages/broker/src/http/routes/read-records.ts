import { HighwaterError } from '@highwater/protocol';
import * as Type from 'typebox';
import type { ReadPosition, ReadRequest } from '../../core/api.ts';
import type { Draft } from '../flow/reads.ts';
import { MAX_WAIT_MS } from '../limits.ts';
import { acceptsBatches } from '../media-type.ts';
import { badParameter, wholeNumber } from '../query.ts';
import { type PageRequest, renderPage } from '../records/render-page.ts';
import { RecordOut, recordsResponse, WantedFormat } from '../records/schemas.ts';
import { defineRoute, type Front } from '../route.ts';
import { TopicParams } from '../schemas.ts';
import {
  ByteLimits,
  IsolationParameter,
  readByteLimits,
  readTimestamp,
  TimestampParameter,
} from './read-options.ts';

const OFFSET_FORMS = 'earliest, latest or a whole number from 0 up';

const ReadQuery = Type.Object({
  offset: Type.Optional(
    Type.String({ description: `Where to start: ${OFFSET_FORMS}. Earliest if left out.` }),
  ),
  timestamp: TimestampParameter,
  topicId: Type.Optional(Type.String({ description: 'Refuse the read unless the topic still has this id.' })),
  leaderEpoch: Type.Optional(
    Type.Integer({
      minimum: 0,
      description:
        'From the reply that gave `offset`. If an unclean election has since cut the log below that, the reply has no records, and its `nextOffset` is the cut.',
    }),
  ),
  until: Type.Optional(Type.Integer({ minimum: 0, description: 'Stop before this offset.' })),
  maxRecords: Type.Optional(Type.Integer({ minimum: 1 })),
  ...ByteLimits.properties,
  waitMs: Type.Optional(Type.Integer({ minimum: 0, maximum: MAX_WAIT_MS, default: 0 })),
  valueFormat: WantedFormat,
  isolation: IsolationParameter,
});

const RecordPage = Type.Object({
  records: Type.Array(RecordOut),
  topicId: Type.String({ description: 'A topic that is made anew has another id, and other offsets.' }),
  nextOffset: Type.Integer({ description: 'The offset for the next read.' }),
  leaderEpoch: Type.Integer({ description: 'For the next read, so that it notices an unclean election.' }),
  highWatermark: Type.Integer({ description: 'The first offset that is not committed.' }),
  lastStableOffset: Type.Integer({
    description:
      'Where read_committed stops: the start of the earliest open transaction, or else the high watermark.',
  }),
  startOffset: Type.Integer({ description: 'The first offset that is still kept.' }),
  tombstoneHorizon: Type.Optional(
    Type.Integer({ description: 'Compaction has removed tombstones below this offset.' }),
  ),
});

export const readRecords = defineRoute({
  method: 'GET',
  url: '/v1/topics/:topic/partitions/:partition/records',
  schema: {
    operationId: 'readRecords',
    summary: 'Read a partition from an offset or a time',
    params: Type.Object({ ...TopicParams.properties, partition: Type.Integer({ minimum: 0 }) }),
    querystring: ReadQuery,
    response: { 200: recordsResponse(RecordPage, 'Committed records, in order.') },
  },

  handle({ params: { topic, partition }, query, reply }, front) {
    const { until: untilOffset, maxRecords, waitMs = 0, valueFormat, isolation } = query;
    const position = readPosition(query);
    const read = {
      topic,
      partition,
      position,
      topicId: query.topicId,
      validInEpoch: typeof position === 'number' ? query.leaderEpoch : undefined,
      isolation,
      untilOffset,
      maxRecords,
      waitMs,
      valueFormat,
      asBatches: acceptsBatches(reply.request.headers),
      ...readByteLimits(query),
    };
    return front.reads.serve(reply, read, (signal) => draftPage(front, read, signal));
  },
});

async function draftPage(
  front: Front,
  read: ReadRequest & PageRequest,
  signal?: AbortSignal,
): Promise<Draft> {
  const result = await front.api.read(read, signal);
  // An empty page at a cut says nothing of the offsets between there and `until`.
  const wasCut = typeof read.position === 'number' && result.offset < read.position;
  const untilOffset = wasCut ? result.offset : read.untilOffset;
  const { topic, partition, isolation, maxRecords, maxBytes, valueFormat, asBatches } = read;
  const request = { topic, partition, isolation, untilOffset, maxRecords, maxBytes, valueFormat, asBatches };
  const { nextOffset, ...body } = await front.renderings.render(request, [result], async () => {
    const [page = result] = await front.expander.expand([result], request);
    return renderPage(request, page);
  });
  const { offset: position, topicId, leaderEpoch: validInEpoch } = result;
  return {
    ...body,
    redo: () =>
      draftPage(front, { ...read, topicId, position, validInEpoch, untilOffset: nextOffset, waitMs: 0 }),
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
