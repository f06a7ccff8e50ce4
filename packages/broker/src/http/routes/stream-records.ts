import { StreamQuery } from '@highwater/protocol/http';
import * as Type from 'typebox';
import type { ConsumerApi } from '../../core/consumer-api.ts';
import { toProblem } from '../problem.ts';
import { defineRoute } from '../route.ts';
import { badEventId, decodeEventId, decodeStartTime, type StreamPosition } from '../stream/event-id.ts';
import { EVENT_STREAM_TYPE, isFromEventSource, openStream, STREAM_URL } from '../stream/event-source.ts';
import { bareId, namedEvent } from '../stream/render-events.ts';
import { TopicStream, withPartitions } from '../stream/topic-stream.ts';
import { invalidRequest } from '../wording.ts';
import { TopicParams } from './params.ts';
import { readTimestamp } from './read-options.ts';

export const streamRecords = defineRoute({
  method: 'GET',
  url: STREAM_URL,
  operationId: 'streamRecords',
  summary: 'Follow all the partitions of a topic, as server-sent events',
  params: TopicParams,
  query: StreamQuery,
  headers: Type.Object({
    'last-event-id': Type.Optional(
      Type.String({ description: 'Go on after this event, whatever the query says.' }),
    ),
  }),
  response: {
    200: {
      description: 'A message for each record, and events named gap, unavailable and problem.',
      content: { [EVENT_STREAM_TYPE]: { schema: Type.String() } },
    },
  },
  async handle({ params: { topic }, query, reply }, front) {
    const { raw: response, request } = reply;
    const lastEventId = request.headers['last-event-id'] as string | undefined;
    const { valueFormat, isolation } = query;
    const options = { valueFormat, isolation, needsEveryId: isFromEventSource(request) };
    await front.reads.waiting(response, async (signal) => {
      const position = await findStart(front.api.consumers, topic, query, lastEventId);
      // The stream opens with an id. Without one, a client that is cut off before its first record would ask for
      // "latest" again, and miss what was written meanwhile.
      const opening = bareId(position);
      openStream(reply);
      response.write(opening);
      try {
        if (request.method !== 'HEAD')
          await new TopicStream(front, topic, position, options).run(response, signal);
        response.end();
      } catch (error) {
        response.end(namedEvent('problem', toProblem(front.explain(error, request))));
      }
    });
  },
});

async function findStart(
  consumers: ConsumerApi,
  topic: string,
  { from, timestamp, isolation }: StreamQuery,
  lastEventId: string | undefined,
): Promise<StreamPosition> {
  if (from !== undefined && timestamp !== undefined)
    throw invalidRequest('Give from or timestamp, not both.');
  const start = timestamp === undefined ? (from ?? 'earliest') : readTimestamp(timestamp);
  const { id: topicId, partitionCount } = await consumers.findTopic(topic);
  if (!lastEventId)
    return start === 'earliest'
      ? withPartitions({ topicId, offsets: [] }, partitionCount)
      : consumers.listOffsets(topic, start, isolation);
  const timestampMs = decodeStartTime(lastEventId);
  if (timestampMs !== undefined) return consumers.listOffsets(topic, { timestampMs }, isolation);
  const position = decodeEventId(lastEventId);
  if (position.topicId !== topicId)
    throw badEventId(lastEventId, 'is of another topic, or of a deleted one of this name');
  return position;
}
