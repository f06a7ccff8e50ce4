// The routes for queues. A receive does the work of Kafka's ShareFetch, and a settle that of ShareAcknowledge.

import { type Format, RECEIVE_DEFAULTS } from '@highwater/protocol';
import {
  QUEUE_RESET_FORMS,
  QueueChange,
  QueueDescription,
  QueueList,
  QueueResetBody,
  ReceiveBody,
  ReceiveReply,
  RedriveReply,
  ResetReply,
  SettleBody,
  SettleReply,
} from '@highwater/protocol/http';
import type { Delivery, QueueReset, ReceiveResult } from '../../core/queues/api.ts';
import type { ReplyBody } from '../flow/reply-body.ts';
import { withJsonBody } from '../json/body.ts';
import { schemaReader } from '../json/schema-reader.ts';
import { MAX_ADMIN_BODY_BYTES } from '../limits.ts';
import { acceptsBatches, hasBody } from '../media-type.ts';
import { badParameter } from '../query.ts';
import { decodeDeliveries } from '../records/decode-values.ts';
import { parseIsoTime } from '../records/iso-time.ts';
import { renderDeliveries, renderDeliveriesAsBatches } from '../records/render-deliveries.ts';
import { defineRoute, jsonBody, noContent, type Route } from '../route.ts';
import { QueueParams, QueueTopicParams } from './params.ts';
import { readByteLimits, readTimestamp, recordsResponse } from './read-options.ts';

const QUEUE_URL = '/v1/queues/:queue';

const readReceive = schemaReader(ReceiveBody);
const readChange = schemaReader(QueueChange);

export const QUEUE_ROUTES: readonly Route[] = [
  defineRoute({
    method: 'POST',
    url: `${QUEUE_URL}/receive`,
    operationId: 'receive',
    summary: 'Lock and take records from a queue, which is created at first use',
    params: QueueParams,
    // The handler receives the body itself, so that the body's memory is free again before the wait for records.
    rawBody: ReceiveBody,
    response: {
      200: recordsResponse(ReceiveReply, 'The records, each locked for `lockMs`.'),
    },
    async handle({ params: { queue }, reply }, front) {
      const { pollUploads, reads } = front;
      const { queues } = front.api;
      const body = await withJsonBody(reply, pollUploads, MAX_ADMIN_BODY_BYTES, readReceive);
      const request = {
        queue,
        topics: [...new Set(body.topics)],
        maxRecords: body.maxRecords ?? RECEIVE_DEFAULTS.maxRecords,
        maxBytes: readByteLimits(body).maxBytes,
        waitMs: body.waitMs ?? RECEIVE_DEFAULTS.waitMs,
        lockMs: body.lockMs,
        create: body.create,
      };
      const asBatches = acceptsBatches(reply.request.headers);
      return reads.serveOnce(reply, { waitMs: request.waitMs, asBatches }, async (signal) => {
        const { deliveries, ...rest } = await queues.receive(request, signal);
        const giveBack = (some: readonly Delivery[]): unknown =>
          some.length > 0 && void queues.giveBack(queue, some);
        const decoded = await decodeDeliveries(front, deliveries, body.valueFormat).catch((error) => {
          giveBack(deliveries);
          throw error;
        });
        const taken = deliveries.slice(0, decoded.length);
        giveBack(deliveries.slice(decoded.length));
        return {
          render: rendererOf({ ...rest, deliveries: decoded }, asBatches, body.valueFormat),
          undo: () => giveBack(taken),
        };
      });
    },
  }),

  defineRoute({
    method: 'POST',
    url: `${QUEUE_URL}/settle`,
    operationId: 'settle',
    summary: 'Accept, release or reject received records, or extend their locks',
    params: QueueParams,
    // Full lists with reasons are large, so only http.max.body.bytes limits this body.
    body: jsonBody(SettleBody, Number.POSITIVE_INFINITY),
    response: { 200: SettleReply },
    handle: ({ params, body }, { api }) => api.queues.settle(params.queue, body),
  }),

  defineRoute({
    method: 'GET',
    url: '/v1/queues',
    operationId: 'listQueues',
    summary: 'List the queues, with their settings and counts',
    response: { 200: QueueList },
    handle: async (_call, { api }) => ({ queues: await api.queues.list() }),
  }),

  defineRoute({
    method: 'GET',
    url: QUEUE_URL,
    operationId: 'describeQueue',
    summary: "Describe a queue's settings, and its counts for each partition",
    params: QueueParams,
    response: { 200: QueueDescription },
    handle: ({ params }, { api }) => api.queues.describe(params.queue),
  }),

  defineRoute({
    method: 'PUT',
    url: QUEUE_URL,
    operationId: 'alterQueue',
    summary: 'Create a queue, or change its settings',
    params: QueueParams,
    // The handler receives the body itself, because a request without one stands for `{}`.
    rawBody: QueueChange,
    response: { 200: QueueDescription },
    handle: ({ params: { queue }, reply }, { api, uploads }) =>
      hasBody(reply.request.headers)
        ? withJsonBody(reply, uploads, MAX_ADMIN_BODY_BYTES, (json) =>
            api.queues.alter(queue, json.atEnd ? {} : readChange(json)),
          )
        : api.queues.alter(queue, {}),
  }),

  defineRoute({
    method: 'POST',
    url: `${QUEUE_URL}/redrive`,
    operationId: 'redriveQueue',
    summary: "Send a queue's dead letters back to it",
    params: QueueParams,
    response: { 200: RedriveReply },
    handle: ({ params }, { api }) => api.queues.redrive(params.queue),
  }),

  defineRoute({
    method: 'POST',
    url: `${QUEUE_URL}/reset`,
    operationId: 'resetQueue',
    summary: 'Purge or rewind a queue, which forgets its delivery state',
    params: QueueParams,
    body: jsonBody(QueueResetBody, MAX_ADMIN_BODY_BYTES),
    response: { 200: ResetReply },
    handle: async ({ params, body }, { api }) => ({
      offsets: await api.queues.reset(params.queue, { ...body, to: readPosition(body.to) }),
    }),
  }),

  defineRoute({
    method: 'DELETE',
    url: `${QUEUE_URL}/topics/:topic`,
    operationId: 'removeQueueTopic',
    summary: "Take a topic off a queue, which forgets that topic's delivery state",
    params: QueueTopicParams,
    response: noContent('The queue no longer reads the topic.'),
    handle: ({ params }, { api }) => api.queues.removeTopic(params.queue, params.topic),
  }),

  defineRoute({
    method: 'DELETE',
    url: QUEUE_URL,
    operationId: 'deleteQueue',
    summary: 'Delete a queue and its delivery state, but not its topics or dead letters',
    params: QueueParams,
    response: noContent('The queue is deleted.'),
    handle: ({ params }, { api }) => api.queues.delete(params.queue),
  }),
];

/** This closure is made apart from `undo`, which would otherwise keep the decoded records alive until the reply is sent. */
function rendererOf(
  result: ReceiveResult,
  asBatches: boolean,
  valueFormat: Format | undefined,
): () => ReplyBody {
  return () => (asBatches ? renderDeliveriesAsBatches(result) : renderDeliveries(result, valueFormat));
}

function readPosition(to: QueueResetBody['to']): QueueReset['to'] {
  if (to === 'earliest' || to === 'latest') return to;
  if (typeof to === 'object') return readTimestamp(`${to.timestamp}`);
  const timestampMs = parseIsoTime(to);
  if (timestampMs === undefined) throw badParameter('to', to, QUEUE_RESET_FORMS);
  return { timestampMs };
}
