import { HighwaterError } from '@highwater/protocol';
import * as Type from 'typebox';
import type { OffsetReset } from '../../core/consumer-api.ts';
import { withJsonBody } from '../json/body.ts';
import { schemaReader } from '../json/schema-reader.ts';
import { MAX_GROUP_BODY_BYTES } from '../limits.ts';
import { badParameter } from '../query.ts';
import { parseIsoTime } from '../records/iso-time.ts';
import { defineRoute } from '../route.ts';
import { checkNames, GroupParams } from './group-names.ts';
import { Group, GroupList, RESET_FORMS, ResetBody, ResetReply } from './group-schemas.ts';
import { readTimestamp } from './read-options.ts';

const readReset = schemaReader(ResetBody);

export const listGroups = defineRoute({
  method: 'GET',
  url: '/v1/groups',
  schema: { operationId: 'listGroups', summary: 'List the consumer groups', response: { 200: GroupList } },
  handle: async (_call, { api }): Promise<Type.Static<typeof GroupList>> => ({
    groups: await api.consumers.listGroups(),
  }),
});

export const describeGroup = defineRoute({
  method: 'GET',
  url: '/v1/groups/:group',
  schema: {
    operationId: 'describeGroup',
    summary: "Describe a group's members, offsets and lag",
    params: GroupParams,
    response: { 200: Group },
  },
  handle: ({ params }, { api }): Promise<Type.Static<typeof Group>> =>
    api.consumers.describeGroup(checkNames(params).group),
});

export const deleteGroup = defineRoute({
  method: 'DELETE',
  url: '/v1/groups/:group',
  schema: {
    operationId: 'deleteGroup',
    summary: 'Delete a group that has no members, with its offsets',
    params: GroupParams,
    response: { 204: Type.Null({ description: 'It is deleted.' }) },
  },
  async handle({ params, reply }, { api }) {
    await api.consumers.deleteGroup(checkNames(params).group);
    return reply.code(204).send();
  },
});

export const resetOffsets = defineRoute({
  method: 'PUT',
  url: '/v1/groups/:group/offsets',
  schema: {
    operationId: 'resetOffsets',
    summary: 'Move the offsets of a group that has no members',
    params: GroupParams,
    body: ResetBody,
    response: { 200: ResetReply },
  },
  handle({ params, reply }, { api, uploads }): Promise<Type.Static<typeof ResetReply>> {
    const { group } = checkNames(params);
    return withJsonBody(reply, uploads, MAX_GROUP_BODY_BYTES, async (json) => {
      const { topic, partitions, to, dryRun = false } = readReset(json);
      const reset = {
        group,
        topic,
        partitions: partitions && [...new Set(partitions)],
        to: readTarget(to),
        dryRun,
      };
      return { offsets: await api.consumers.resetOffsets(reset) };
    });
  },
});

function readTarget(to: Type.Static<typeof ResetBody>['to']): OffsetReset['to'] {
  if (typeof to === 'number' || to === 'earliest' || to === 'latest') return to;
  if (typeof to === 'string') {
    const timestampMs = parseIsoTime(to);
    if (timestampMs === undefined) throw badParameter('to', to, RESET_FORMS);
    return { timestampMs };
  }
  const { timestamp, shiftBy } = to;
  if (timestamp === undefined && shiftBy !== undefined) return { shiftBy };
  if (timestamp !== undefined && shiftBy === undefined) return readTimestamp(`${timestamp}`);
  throw new HighwaterError('INVALID_REQUEST', 'In to, give either timestamp or shiftBy.');
}
