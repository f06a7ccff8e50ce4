import * as Type from 'typebox';
import { withJsonBody } from '../json/body.ts';
import { schemaReader } from '../json/schema-reader.ts';
import { MAX_ADMIN_BODY_BYTES } from '../limits.ts';
import { defineRoute } from '../route.ts';

const ElectionBody = Type.Object({
  type: Type.Enum(['preferred', 'unclean'], {
    description:
      '`unclean` gives a partition with no leader to the best running replica, and can lose records.',
  }),
  dryRun: Type.Optional(Type.Boolean({ description: 'Work out the result, and change nothing.' })),
  leader: Type.Optional(
    Type.Integer({ minimum: 0, description: 'Refuse if any other broker would be elected.' }),
  ),
});

const Election = Type.Object(
  {
    needed: Type.Boolean({ description: 'False if the partition already had such a leader.' }),
    leader: Type.Integer(),
    loss: Type.Optional(
      Type.Object({
        abandoned: Type.Array(Type.Integer(), { description: 'The brokers that are no longer waited for.' }),
        fromOffset: Type.Integer({ description: 'Acknowledged records from this offset on are lost.' }),
      }),
    ),
  },
  { description: 'Who leads, or would lead, and what that may cost.' },
);

const readElection = schemaReader(ElectionBody);

export const electLeader = defineRoute({
  method: 'POST',
  url: '/v1/topics/:topic/partitions/:partition/election',
  schema: {
    operationId: 'electLeader',
    summary: "Elect a partition's first replica, or force the election of one that may lack records",
    params: Type.Object({ topic: Type.String(), partition: Type.Integer({ minimum: 0 }) }),
    body: ElectionBody,
    response: { 200: Election },
  },
  handle: ({ params, reply }, { api, uploads }): Promise<Type.Static<typeof Election>> =>
    withJsonBody(reply, uploads, MAX_ADMIN_BODY_BYTES, (json) =>
      api.electLeader(params.topic, params.partition, readElection(json)),
    ),
});
