import { ClusterTraffic } from '@highwater/protocol/http';
import { METRICS_CONTENT_TYPE } from '@highwater/service';
import * as Type from 'typebox';
import { defineRoute, type Route } from '../route.ts';

export const METRICS_ROUTES: readonly Route[] = [
  defineRoute({
    method: 'GET',
    url: '/v1/cluster/traffic',
    operationId: 'describeTraffic',
    summary: 'Count the records and bytes of each topic',
    response: { 200: ClusterTraffic },
    handle: (_call, { api }) => api.monitoring.describeTraffic(),
  }),

  defineRoute({
    method: 'GET',
    url: '/metrics',
    operationId: 'getMetrics',
    summary: "This broker's metrics",
    response: {
      200: { description: "Prometheus's text format.", content: { 'text/plain': { schema: Type.String() } } },
    },
    async handle({ reply }, { api }) {
      const text = await api.monitoring.scrape();
      reply.type(METRICS_CONTENT_TYPE);
      return text;
    },
  }),
];
