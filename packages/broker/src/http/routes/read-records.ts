import { OFFSET_FORMS, ReadQuery, ReadReply } from '@highwater/protocol/http';
import type { ReadPosition, ReadRequest } from '../../core/api.ts';
import type { RenderedReply } from '../flow/reads.ts';
import { acceptsBatches } from '../media-type.ts';
import { badParameter, wholeNumber } from '../query.ts';
import { decodePages, decodingKeyOf } from '../records/decode-values.ts';
import { type PageRequest, renderPage } from '../records/render-page.ts';
import { defineRoute, type Front } from '../route.ts';
import { invalidRequest } from '../wording.ts';
import { PartitionParams } from './params.ts';
import { readByteLimits, readTimestamp, recordsResponse } from './read-options.ts';

export const readRecords = defineRoute({
  method: 'GET',
  url: '/v1/topics/:topic/partitions/:partition/records',
  operationId: 'readRecords',
  summary: 'Read a partition from an offset or a time',
  params: PartitionParams,
  query: ReadQuery,
  response: { 200: recordsResponse(ReadReply, 'Committed records, in order.') },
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
    return front.reads.serve(reply, read, (signal) => readAndRenderPage(front, read, signal));
  },
});

/** Reads and renders a page. `redo` reads the same records again, if the reply was dropped while it waited for memory. */
async function readAndRenderPage(
  front: Front,
  read: ReadRequest & PageRequest,
  signal?: AbortSignal,
): Promise<RenderedReply> {
  const result = await front.api.read(read, signal);
  // Where an unclean election cut the log, the page is empty and must end at the cut, and not at the client's `until`.
  const wasCut = typeof read.position === 'number' && result.offset < read.position;
  const untilOffset = wasCut ? result.offset : read.untilOffset;
  const { topic, partition, isolation, maxRecords, maxBytes, valueFormat, asBatches } = read;
  const request = { topic, partition, isolation, untilOffset, maxRecords, maxBytes, valueFormat, asBatches };
  const inputs = [request, decodingKeyOf(front, topic)];
  const { nextOffset, ...body } = await front.renderings.render(inputs, [result], async () => {
    const expanded = await front.expander.expand([{ ...result, topic }], request);
    const [page = result] = await decodePages(front, expanded, request);
    return renderPage(request, page);
  });
  const { offset: position, topicId, leaderEpoch: validInEpoch } = result;
  const sameRecords = { topicId, position, validInEpoch, untilOffset: nextOffset, waitMs: 0 };
  return { ...body, redo: () => readAndRenderPage(front, { ...read, ...sameRecords }) };
}

function readPosition({ offset, timestamp }: ReadQuery): ReadPosition {
  if (timestamp === undefined) return readOffset(offset);
  if (offset !== undefined) throw invalidRequest('Give offset or timestamp, not both.');
  return readTimestamp(timestamp);
}

function readOffset(text = 'earliest'): ReadPosition {
  const position = text === 'earliest' || text === 'latest' ? text : wholeNumber(text);
  if (position === undefined) throw badParameter('offset', text, OFFSET_FORMS);
  return position;
}
