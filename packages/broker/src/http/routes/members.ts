// The routes for a group's HTTP members. One poll does the work of Kafka's JoinGroup, SyncGroup, OffsetCommit and Fetch.

import type { ServerResponse } from 'node:http';
import {
  CommitBody,
  CommitReply,
  HeartbeatBody,
  HeartbeatReply,
  LeaveQuery,
  POLL_DEFAULTS,
  PollBody,
  PollReply,
} from '@highwater/protocol/http';
import type { PollRequest } from '../../core/consumer-api.ts';
import type { RenderedReply } from '../flow/reads.ts';
import { withJsonBody } from '../json/body.ts';
import { schemaReader } from '../json/schema-reader.ts';
import { MAX_GROUP_BODY_BYTES } from '../limits.ts';
import { acceptsBatches } from '../media-type.ts';
import { decodePages } from '../records/decode-values.ts';
import { type RenderOptions, renderPoll } from '../records/render-page.ts';
import { defineRoute, type Front, jsonBody, noContent, type Route } from '../route.ts';
import { MemberParams } from './params.ts';
import { readByteLimits, recordsResponse } from './read-options.ts';

const MEMBER_URL = '/v1/groups/:group/members/:member';

const readPoll = schemaReader(PollBody);

export const MEMBER_ROUTES: readonly Route[] = [
  defineRoute({
    method: 'POST',
    url: `${MEMBER_URL}/poll`,
    operationId: 'poll',
    summary: 'Join a group or go on from a cursor, and read the partitions that this member is given',
    params: MemberParams,
    // The handler receives the body itself, because a poll's body counts against the memory for polls.
    rawBody: PollBody,
    response: {
      200: recordsResponse(PollReply, "Records of the member's partitions, in order within each."),
    },
    handle: ({ params, reply }, front) =>
      withJsonBody(reply, front.pollUploads, MAX_GROUP_BODY_BYTES, (json) => {
        const body = readPoll(json);
        const request = {
          ...POLL_DEFAULTS,
          seek: [],
          paused: [],
          ...body,
          ...readByteLimits(body),
          ...params,
          topics: [...new Set(body.topics)],
          cursor: body.cursor,
          host: reply.request.socket.remoteAddress ?? '',
          asBatches: acceptsBatches(reply.request.headers),
        };
        return front.reads.serve(reply, request, (signal) =>
          readAndRenderPoll(front, request, signal ?? whenClientLeaves(reply.raw)),
        );
      }),
  }),

  defineRoute({
    method: 'POST',
    url: `${MEMBER_URL}/commit`,
    operationId: 'commit',
    summary: "Commit a cursor's positions, or the given offsets",
    params: MemberParams,
    body: jsonBody(CommitBody, MAX_GROUP_BODY_BYTES),
    response: { 200: CommitReply },
    handle: ({ params, body }, { api }) => api.consumers.commit(params, body.cursor, body.offsets),
  }),

  defineRoute({
    method: 'POST',
    url: `${MEMBER_URL}/heartbeat`,
    operationId: 'heartbeat',
    summary: 'Stay a member during slow work',
    params: MemberParams,
    body: jsonBody(HeartbeatBody, MAX_GROUP_BODY_BYTES),
    response: { 200: HeartbeatReply },
    handle: ({ params, body }, { api }) => api.consumers.heartbeat(params, body.cursor),
  }),

  defineRoute({
    method: 'DELETE',
    url: MEMBER_URL,
    operationId: 'leaveGroup',
    summary: 'Leave a group, committing the cursor if there is one',
    params: MemberParams,
    query: LeaveQuery,
    response: noContent('The member has left.'),
    handle: ({ params, query }, { api }) =>
      api.consumers.leave(params, query.cursor, query.commit !== 'false'),
  }),
];

/** A poll that does not wait for records may still wait for the coordinator, so it needs a signal too. */
function whenClientLeaves(response: ServerResponse): AbortSignal {
  const left = new AbortController();
  if (response.destroyed) left.abort();
  response.once('close', () => response.writableFinished || left.abort());
  return left.signal;
}

async function readAndRenderPoll(
  front: Front,
  request: PollRequest & RenderOptions,
  signal?: AbortSignal,
): Promise<RenderedReply> {
  const result = await front.api.consumers.poll(request, signal);
  const pages = await decodePages(front, await front.expander.expand(result.pages, request), request);
  const { recordCount, ...body } = renderPoll(request, { ...result, pages });
  // A second poll with no cursor would join again, and fence whoever took the name meanwhile.
  const cursor = request.cursor ?? result.cursorAfter([]);
  const maxRecords = Math.max(1, recordCount);
  return { ...body, redo: () => readAndRenderPoll(front, { ...request, cursor, maxRecords, waitMs: 0 }) };
}
