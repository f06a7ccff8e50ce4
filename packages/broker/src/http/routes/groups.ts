// The routes for a group's operator. Those for its members are in members.ts.

import { GroupDescription, GroupList, RESET_FORMS, ResetBody, ResetReply } from '@highwater/protocol/http';
import type { OffsetReset } from '../../core/consumer-api.ts';
import { MAX_GROUP_BODY_BYTES } from '../limits.ts';
import { badParameter } from '../query.ts';
import { parseIsoTime } from '../records/iso-time.ts';
import { defineRoute, jsonBody, noContent, type Route } from '../route.ts';
import { invalidRequest } from '../wording.ts';
import { GroupParams } from './params.ts';
import { readTimestamp } from './read-options.ts';

export const GROUP_ROUTES: readonly Route[] = [
  defineRoute({
    method: 'GET',
    url: '/v1/groups',
    operationId: 'listGroups',
    summary: 'List the consumer groups',
    response: { 200: GroupList },
    handle: async (_call, { api }) => ({ groups: await api.consumers.listGroups() }),
  }),

  defineRoute({
    method: 'GET',
    url: '/v1/groups/:group',
    operationId: 'describeGroup',
    summary: "Describe a group's members, offsets and lag",
    params: GroupParams,
    response: { 200: GroupDescription },
    handle: ({ params }, { api }) => api.consumers.describeGroup(params.group),
  }),

  defineRoute({
    method: 'DELETE',
    url: '/v1/groups/:group',
    operationId: 'deleteGroup',
    summary: 'Delete a group that has no members, with its offsets',
    params: GroupParams,
    response: noContent('The group is deleted.'),
    handle: ({ params }, { api }) => api.consumers.deleteGroup(params.group),
  }),

  defineRoute({
    method: 'PUT',
    url: '/v1/groups/:group/offsets',
    operationId: 'resetOffsets',
    summary: 'Move the offsets of a group that has no members',
    params: GroupParams,
    body: jsonBody(ResetBody, MAX_GROUP_BODY_BYTES),
    response: { 200: ResetReply },
    async handle({ params: { group }, body }, { api }) {
      const partitions = body.partitions && [...new Set(body.partitions)];
      const reset = { dryRun: false, ...body, group, partitions, to: readTarget(body.to) };
      return { offsets: await api.consumers.resetOffsets(reset) };
    },
  }),
];

function readTarget(to: ResetBody['to']): OffsetReset['to'] {
  if (typeof to === 'number' || to === 'earliest' || to === 'latest') return to;
  if (typeof to === 'string') {
    const timestampMs = parseIsoTime(to);
    if (timestampMs === undefined) throw badParameter('to', to, RESET_FORMS);
    return { timestampMs };
  }
  const { timestamp, shiftBy } = to;
  if (timestamp === undefined && shiftBy !== undefined) return { shiftBy };
  if (timestamp !== undefined && shiftBy === undefined) return readTimestamp(`${timestamp}`);
  throw invalidRequest('In to, give either timestamp or shiftBy.');
}
