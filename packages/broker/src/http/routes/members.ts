import type { ServerResponse } from 'node:http';
import * as Type from 'typebox';
import type { PollRequest } from '../../core/consumer-api.ts';
import type { Draft } from '../flow/reads.ts';
import { withJsonBody } from '../json/body.ts';
import { schemaReader } from '../json/schema-reader.ts';
import { MAX_GROUP_BODY_BYTES } from '../limits.ts';
import { acceptsBatches } from '../media-type.ts';
import { type RenderOptions, renderPoll } from '../records/render-page.ts';
import { recordsResponse } from '../records/schemas.ts';
import { defineRoute, type Front } from '../route.ts';
import { checkNames, MemberParams } from './group-names.ts';
import {
  CommitBody,
  CommitReply,
  HeartbeatBody,
  HeartbeatReply,
  LeaveQuery,
  POLL_DEFAULTS,
  PollBody,
  PollReply,
} from './group-schemas.ts';
import { readByteLimits } from './read-options.ts';

const MEMBER_URL = '/v1/groups/:group/members/:member';

const readPoll = schemaReader(PollBody);
const readCommit = schemaReader(CommitBody);
const readHeartbeat = schemaReader(HeartbeatBody);

export const poll = defineRoute({
  method: 'POST',
  url: `${MEMBER_URL}/poll`,
  schema: {
    operationId: 'poll',
    summary: 'Join a group or go on from a cursor, and read the partitions that this member is given',
    params: MemberParams,
    body: PollBody,
    response: {
      200: recordsResponse(PollReply, "Records of the member's partitions, in order within each."),
    },
  },
  handle({ params, reply }, front) {
    const { pollUploads, reads } = front;
    const ref = checkNames(params);
    return withJsonBody(reply, pollUploads, MAX_GROUP_BODY_BYTES, (json) => {
      const body = readPoll(json);
      const request = {
        ...POLL_DEFAULTS,
        seek: [],
        paused: [],
        ...body,
        ...readByteLimits(body),
        ...ref,
        topics: [...new Set(body.topics)],
        cursor: body.cursor,
        host: reply.request.socket.remoteAddress ?? '',
        asBatches: acceptsBatches(reply.request.headers),
      };
      return reads.serve(reply, request, (signal) =>
        draftPoll(front, request, signal ?? whenClientLeaves(reply.raw)),
      );
    });
  },
});

/** A poll that does not wait for records may still wait for the coordinator. */
function whenClientLeaves(response: ServerResponse): AbortSignal {
  const left = new AbortController();
  if (response.destroyed) left.abort();
  response.once('close', () => response.writableFinished || left.abort());
  return left.signal;
}

async function draftPoll(
  front: Front,
  request: PollRequest & RenderOptions,
  signal?: AbortSignal,
): Promise<Draft> {
  const result = await front.api.consumers.poll(request, signal);
  const pages = await front.expander.expand(result.pages, request);
  const { bytes, largeRecords, recordCount } = renderPoll(request, { ...result, pages });
  // A second poll with no cursor would join again, and fence whoever took the name meanwhile.
  const cursor = request.cursor ?? result.cursorAfter([]);
  const maxRecords = Math.max(1, recordCount);
  return {
    bytes,
    largeRecords,
    redo: () => draftPoll(front, { ...request, cursor, maxRecords, waitMs: 0 }),
  };
}

export const commit = defineRoute({
  method: 'POST',
  url: `${MEMBER_URL}/commit`,
  schema: {
    operationId: 'commit',
    summary: "Commit a cursor's positions, or the given offsets",
    params: MemberParams,
    body: CommitBody,
    response: { 200: CommitReply },
  },
  handle({ params, reply }, { api, uploads }): Promise<Type.Static<typeof CommitReply>> {
    const ref = checkNames(params);
    return withJsonBody(reply, uploads, MAX_GROUP_BODY_BYTES, (json) => {
      const { cursor, offsets } = readCommit(json);
      return api.consumers.commit(ref, cursor, offsets);
    });
  },
});

export const heartbeat = defineRoute({
  method: 'POST',
  url: `${MEMBER_URL}/heartbeat`,
  schema: {
    operationId: 'heartbeat',
    summary: 'Stay a member during slow work',
    params: MemberParams,
    body: HeartbeatBody,
    response: { 200: HeartbeatReply },
  },
  handle({ params, reply }, { api, uploads }): Promise<Type.Static<typeof HeartbeatReply>> {
    const ref = checkNames(params);
    return withJsonBody(reply, uploads, MAX_GROUP_BODY_BYTES, (json) =>
      api.consumers.heartbeat(ref, readHeartbeat(json).cursor),
    );
  },
});

export const leave = defineRoute({
  method: 'DELETE',
  url: MEMBER_URL,
  schema: {
    operationId: 'leaveGroup',
    summary: 'Leave a group, committing the cursor if there is one',
    params: MemberParams,
    querystring: LeaveQuery,
    response: { 204: Type.Null({ description: 'It has left.' }) },
  },
  async handle({ params, query, reply }, { api }) {
    await api.consumers.leave(checkNames(params), query.cursor, query.commit !== 'false');
    return reply.code(204).send();
  },
});
