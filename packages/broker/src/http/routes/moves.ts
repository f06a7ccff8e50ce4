import {
  BalanceRequest,
  CancelBody,
  DrainDescription,
  MoveList,
  MoveOptions,
  PlannedMoves,
  ReassignBody,
  ReplicationFactorBody,
  ThrottleBody,
} from '@highwater/protocol/http';
import { MAX_GROUP_BODY_BYTES } from '../limits.ts';
import { defineRoute, jsonBody, noContent, type Route } from '../route.ts';
import { BrokerParams, TopicParams } from './params.ts';

export const MOVE_ROUTES: readonly Route[] = [
  defineRoute({
    method: 'GET',
    url: '/v1/moves',
    operationId: 'listMoves',
    summary: 'List the partitions that are moving, with their progress',
    response: { 200: MoveList },
    handle: async (_call, { api }) => ({ moves: await api.moves.list() }),
  }),

  defineRoute({
    method: 'POST',
    url: '/v1/moves',
    operationId: 'reassignPartitions',
    summary: 'Move partitions to other replicas, all or none',
    body: jsonBody(ReassignBody, MAX_GROUP_BODY_BYTES),
    response: { 200: PlannedMoves },
    handle: async ({ body: { partitions, ...options } }, { api }) => ({
      moves: await api.moves.reassign(partitions, options),
    }),
  }),

  defineRoute({
    method: 'PATCH',
    url: '/v1/moves',
    operationId: 'throttleMoves',
    summary: 'Change the throttle of moves under way',
    body: jsonBody(ThrottleBody, MAX_GROUP_BODY_BYTES),
    response: { 200: PlannedMoves },
    handle: async ({ body }, { api }) => ({
      moves: await api.moves.throttle(body.throttleBytesPerSecond, body.partitions),
    }),
  }),

  defineRoute({
    method: 'POST',
    url: '/v1/moves/cancel',
    operationId: 'cancelMoves',
    summary: 'Return moving partitions to the replicas that they began with',
    body: jsonBody(CancelBody, MAX_GROUP_BODY_BYTES),
    response: { 200: PlannedMoves },
    handle: async ({ body }, { api }) => ({ moves: await api.moves.cancel(body.partitions) }),
  }),

  defineRoute({
    method: 'PUT',
    url: '/v1/topics/:topic/replication-factor',
    operationId: 'setReplicationFactor',
    summary: "Change how many replicas each of a topic's partitions has",
    params: TopicParams,
    body: jsonBody(ReplicationFactorBody, MAX_GROUP_BODY_BYTES),
    response: { 200: PlannedMoves },
    handle: async ({ params, body: { replicationFactor, ...options } }, { api }) => ({
      moves: await api.moves.setReplicationFactor(params.topic, replicationFactor, options),
    }),
  }),

  defineRoute({
    method: 'POST',
    url: '/v1/cluster/balance',
    operationId: 'balance',
    summary: 'Spread replicas and leaders evenly over racks and brokers',
    body: jsonBody(BalanceRequest, MAX_GROUP_BODY_BYTES),
    response: { 200: PlannedMoves },
    handle: async ({ body }, { api }) => ({ moves: await api.moves.balance(body) }),
  }),

  defineRoute({
    method: 'PUT',
    url: '/v1/brokers/:id/drain',
    operationId: 'drainBroker',
    summary: 'Move every replica off a broker, and give it no new ones',
    params: BrokerParams,
    body: jsonBody(MoveOptions, MAX_GROUP_BODY_BYTES),
    response: { 200: PlannedMoves },
    handle: async ({ params, body }, { api }) => ({ moves: await api.moves.drain(params.id, body) }),
  }),

  defineRoute({
    method: 'GET',
    url: '/v1/brokers/:id/drain',
    operationId: 'describeDrain',
    summary: 'Tell whether a broker is drained, and what it still holds',
    params: BrokerParams,
    response: { 200: DrainDescription },
    handle: ({ params }, { api }) => api.moves.describeDrain(params.id),
  }),

  defineRoute({
    method: 'DELETE',
    url: '/v1/brokers/:id/drain',
    operationId: 'undoDrain',
    summary: 'Let a broker take replicas again, and cancel the moves off it',
    params: BrokerParams,
    response: { 200: PlannedMoves },
    handle: async ({ params }, { api }) => ({ moves: await api.moves.undoDrain(params.id) }),
  }),

  defineRoute({
    method: 'DELETE',
    url: '/v1/brokers/:id',
    operationId: 'removeBroker',
    summary: 'Forget a broker that is stopped and holds no replica',
    params: BrokerParams,
    response: noContent('The broker is removed.'),
    handle: ({ params }, { api }) => api.moves.removeBroker(params.id),
  }),
];
