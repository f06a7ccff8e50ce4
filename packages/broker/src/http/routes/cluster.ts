import { ClusterDescription, ConfigList } from '@highwater/protocol/http';
import { clientLeft } from '../flow/refusals.ts';
import { defineRoute, type Route } from '../route.ts';
import { BrokerParams } from './params.ts';

export const CLUSTER_ROUTES: readonly Route[] = [
  defineRoute({
    method: 'GET',
    url: '/v1/cluster',
    operationId: 'describeCluster',
    summary: 'Describe the cluster',
    response: { 200: ClusterDescription },
    handle({ reply }, { api, connections }) {
      const listenerName = connections.listenerOf(reply.request.socket);
      if (listenerName === undefined) throw clientLeft();
      return api.describeCluster(listenerName);
    },
  }),

  defineRoute({
    method: 'GET',
    url: '/v1/brokers/:id/config',
    operationId: 'describeBrokerConfig',
    summary: "List a broker's settings",
    params: BrokerParams,
    response: { 200: ConfigList },
    handle: async ({ params }, { api }) => ({ config: await api.describeBrokerConfig(params.id) }),
  }),
];
