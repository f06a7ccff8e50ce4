import type { PlannedMove } from '@highwater/protocol';
import type { FastifyReply } from 'fastify';
import * as Type from 'typebox';
import { withJsonBody } from '../json/body.ts';
import { schemaReader } from '../json/schema-reader.ts';
import { MAX_GROUP_BODY_BYTES } from '../limits.ts';
import { defineRoute, type Front, type Route } from '../route.ts';
import { nullable, TopicParams } from '../schemas.ts';
import { BrokerIds, MoveChanges } from './topic-schemas.ts';

const Id = Type.Integer({ minimum: 0 });
const BrokerParams = Type.Object({ id: Id });
const PartitionName = { topic: Type.String({ maxLength: 249 }), partition: Id };
const SomePartitions = Type.Optional(
  Type.Array(Type.Object(PartitionName), { description: 'Default: every move.' }),
);
const Throttle = Type.Integer({
  minimum: 1,
  description: 'The most that a broker sends for these moves, and the most that it takes in.',
});
const Options = {
  throttleBytesPerSecond: Type.Optional(Throttle),
  dryRun: Type.Optional(Type.Boolean({ description: 'Work out the moves, and change nothing.' })),
};

const Planned = Type.Object(
  { moves: Type.Array(Type.Object({ ...PartitionName, from: BrokerIds, to: BrokerIds })) },
  {
    description:
      'The moves that were started or changed, or in a dry run would be. The cluster carries them out.',
  },
);

const Moves = Type.Object(
  {
    moves: Type.Array(
      Type.Object({
        ...PartitionName,
        original: BrokerIds,
        ...MoveChanges,
        phase: Type.Enum(['queued', 'copying', 'switching']),
        totalBytes: nullable(Type.Integer()),
        copiedBytes: nullable(Type.Integer()),
        throttleBytesPerSecond: nullable(Type.Integer()),
        blocked: Type.Optional(Type.String({ description: 'Why it cannot go on just now.' })),
      }),
    ),
  },
  {
    description:
      "The moves under way. Sizes are null while no leader answers, and the throttle when it is the brokers' own.",
  },
);

const Drain = Type.Object(
  {
    draining: Type.Boolean(),
    replicaCount: Type.Integer({ description: 'At 0, it can be stopped and removed.' }),
  },
  { description: 'How far the drain is.' },
);

type PlannedReply = Promise<Type.Static<typeof Planned>>;

/** The handler of a route that starts or changes moves as its body says. */
function planning<Body extends Type.TObject, Params>(
  body: Body,
  plan: (moves: Front['api']['moves'], body: Type.Static<Body>, params: Params) => Promise<PlannedMove[]>,
): (call: { readonly params: Params; readonly reply: FastifyReply }, front: Front) => PlannedReply {
  const read = schemaReader(body);
  return ({ params, reply }, { api, uploads }) =>
    withJsonBody(reply, uploads, MAX_GROUP_BODY_BYTES, async (json) => ({
      moves: await plan(api.moves, read(json), params),
    }));
}

const listMoves = defineRoute({
  method: 'GET',
  url: '/v1/moves',
  schema: {
    operationId: 'listMoves',
    summary: 'List the partitions that are moving, with their progress',
    response: { 200: Moves },
  },
  handle: async (_call, { api }): Promise<Type.Static<typeof Moves>> => ({ moves: await api.moves.list() }),
});

const ReassignBody = Type.Object({
  partitions: Type.Array(
    Type.Object({
      ...PartitionName,
      replicas: Type.Array(Id, { description: 'The first is the preferred leader.' }),
    }),
    { minItems: 1 },
  ),
  ...Options,
});

const reassignPartitions = defineRoute({
  method: 'POST',
  url: '/v1/moves',
  schema: {
    operationId: 'reassignPartitions',
    summary: 'Move partitions to other replicas, all or none',
    body: ReassignBody,
    response: { 200: Planned },
  },
  handle: planning(ReassignBody, (moves, { partitions, ...options }) => moves.reassign(partitions, options)),
});

const ThrottleBody = Type.Object({ throttleBytesPerSecond: Throttle, partitions: SomePartitions });

const throttleMoves = defineRoute({
  method: 'PATCH',
  url: '/v1/moves',
  schema: {
    operationId: 'throttleMoves',
    summary: 'Change the throttle of moves under way',
    body: ThrottleBody,
    response: { 200: Planned },
  },
  handle: planning(ThrottleBody, (moves, body) =>
    moves.throttle(body.throttleBytesPerSecond, body.partitions),
  ),
});

const CancelBody = Type.Object({ partitions: SomePartitions });

const cancelMoves = defineRoute({
  method: 'POST',
  url: '/v1/moves/cancel',
  schema: {
    operationId: 'cancelMoves',
    summary: 'Return moving partitions to the replicas that they began with',
    body: CancelBody,
    response: { 200: Planned },
  },
  handle: planning(CancelBody, (moves, { partitions }) => moves.cancel(partitions)),
});

const ReplicationFactorBody = Type.Object({ replicationFactor: Type.Integer({ minimum: 1 }), ...Options });

const setReplicationFactor = defineRoute({
  method: 'PUT',
  url: '/v1/topics/:topic/replication-factor',
  schema: {
    operationId: 'setReplicationFactor',
    summary: "Change how many replicas each of a topic's partitions has",
    params: TopicParams,
    body: ReplicationFactorBody,
    response: { 200: Planned },
  },
  handle: planning(
    ReplicationFactorBody,
    (moves, { replicationFactor, ...options }, { topic }: Type.Static<typeof TopicParams>) =>
      moves.setReplicationFactor(topic, replicationFactor, options),
  ),
});

const BalanceBody = Type.Object({
  topics: Type.Optional(
    Type.Array(PartitionName.topic, { minItems: 1, description: 'Default: all of them.' }),
  ),
  brokers: Type.Optional(
    Type.Array(Id, { minItems: 1, description: 'The only ones to use. Default: all that are not drained.' }),
  ),
  ...Options,
});

const balance = defineRoute({
  method: 'POST',
  url: '/v1/cluster/balance',
  schema: {
    operationId: 'balance',
    summary: 'Spread replicas and leaders evenly over racks and brokers',
    body: BalanceBody,
    response: { 200: Planned },
  },
  handle: planning(BalanceBody, (moves, request) => moves.balance(request)),
});

const DrainBody = Type.Object(Options);

const drainBroker = defineRoute({
  method: 'PUT',
  url: '/v1/brokers/:id/drain',
  schema: {
    operationId: 'drainBroker',
    summary: 'Move every replica off a broker, and give it no new ones',
    params: BrokerParams,
    body: DrainBody,
    response: { 200: Planned },
  },
  handle: planning(DrainBody, (moves, options, { id }: Type.Static<typeof BrokerParams>) =>
    moves.drain(id, options),
  ),
});

const describeDrain = defineRoute({
  method: 'GET',
  url: '/v1/brokers/:id/drain',
  schema: {
    operationId: 'describeDrain',
    summary: 'Tell whether a broker is drained, and what it still holds',
    params: BrokerParams,
    response: { 200: Drain },
  },
  handle: ({ params }, { api }): Promise<Type.Static<typeof Drain>> => api.moves.describeDrain(params.id),
});

const undoDrain = defineRoute({
  method: 'DELETE',
  url: '/v1/brokers/:id/drain',
  schema: {
    operationId: 'undoDrain',
    summary: 'Let a broker take replicas again, and cancel the moves off it',
    params: BrokerParams,
    response: { 200: Planned },
  },
  handle: async ({ params }, { api }): PlannedReply => ({ moves: await api.moves.undoDrain(params.id) }),
});

const removeBroker = defineRoute({
  method: 'DELETE',
  url: '/v1/brokers/:id',
  schema: {
    operationId: 'removeBroker',
    summary: 'Forget a broker that is stopped and holds no replica',
    params: BrokerParams,
    response: { 204: Type.Null({ description: 'It is removed.' }) },
  },
  async handle({ params, reply }, { api }): Promise<FastifyReply> {
    await api.moves.removeBroker(params.id);
    return reply.code(204).send();
  },
});

export const MOVE_ROUTES: readonly Route[] = [
  listMoves,
  reassignPartitions,
  throttleMoves,
  cancelMoves,
  setReplicationFactor,
  balance,
  drainBroker,
  describeDrain,
  undoDrain,
  removeBroker,
];
