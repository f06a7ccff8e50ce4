import { METRICS_CONTENT_TYPE } from '@highwater/service';
import * as Type from 'typebox';
import { defineRoute, type Route } from '../route.ts';

const Traffic = Type.Object(
  {
    timeMs: Type.Integer({
      description: 'When the counters were read, by the clock of the broker that answers.',
    }),
    brokers: Type.Array(
      Type.Object({
        id: Type.Integer(),
        incarnation: Type.String({ description: 'New with each start, when the counters return to 0.' }),
        topics: Type.Array(
          Type.Object({
            topic: Type.String(),
            recordsIn: Type.Integer(),
            bytesIn: Type.Integer(),
            bytesOut: Type.Integer(),
          }),
        ),
      }),
    ),
  },
  { description: 'What each broker has taken and served as a leader. One that does not answer is left out.' },
);

const describeTraffic = defineRoute({
  method: 'GET',
  url: '/v1/cluster/traffic',
  schema: {
    operationId: 'describeTraffic',
    summary: 'Count the records and bytes of each topic',
    response: { 200: Traffic },
  },
  handle: (_call, { api }): Promise<Type.Static<typeof Traffic>> => api.monitoring.describeTraffic(),
});

const getMetrics = defineRoute({
  method: 'GET',
  url: '/metrics',
  schema: {
    operationId: 'getMetrics',
    summary: "This broker's metrics",
    response: {
      200: { description: "Prometheus's text format.", content: { 'text/plain': { schema: Type.String() } } },
    },
  },
  async handle({ reply }, { api }): Promise<string> {
    const text = await api.monitoring.scrape();
    reply.type(METRICS_CONTENT_TYPE);
    return text;
  },
});

export const METRICS_ROUTES: readonly Route[] = [describeTraffic, getMetrics];
