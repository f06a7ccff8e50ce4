import * as Type from 'typebox';
import { clientLeft } from '../flow/refusals.ts';
import { defineRoute } from '../route.ts';
import { Config, nullable } from '../schemas.ts';

const Fault = Type.Optional(
  Type.String({ description: 'Present while it cannot do its job, and says why.' }),
);

const Cluster = Type.Object(
  {
    clusterId: Type.String(),
    brokers: Type.Array(
      Type.Object({
        id: Type.Integer(),
        host: Type.String(),
        port: Type.Integer(),
        rack: nullable(Type.String()),
        live: Type.Boolean(),
        draining: Type.Optional(Type.Boolean({ description: 'Present while it is given no new replicas.' })),
      }),
    ),
    controller: nullable(Type.Object({ id: Type.String(), epoch: Type.Integer(), fault: Fault })),
    coordinator: nullable(Type.Object({ id: Type.String(), fault: Fault })),
    answeredBy: Type.Integer({ description: 'The broker that gave this answer.' }),
    store: Type.Object({
      kind: Type.Enum(['redis', 'embedded']),
      reachable: Type.Boolean({
        description: 'It serves the reads and the writes of the broker that answers.',
      }),
      fault: Fault,
      generation: Type.Integer({ description: 'It grows each time the store may have forgotten something.' }),
      restoring: Type.Boolean({ description: "It is being checked against the brokers' copies." }),
    }),
  },
  { description: 'The cluster, with the addresses of the listener that the request came to.' },
);

export const describeCluster = defineRoute({
  method: 'GET',
  url: '/v1/cluster',
  schema: { operationId: 'describeCluster', summary: 'Describe the cluster', response: { 200: Cluster } },
  handle({ reply }, { api, connections }): Type.Static<typeof Cluster> {
    const listenerName = connections.listenerOf(reply.request.socket);
    if (listenerName === undefined) throw clientLeft();
    return api.describeCluster(listenerName);
  },
});

export const describeBrokerConfig = defineRoute({
  method: 'GET',
  url: '/v1/brokers/:id/config',
  schema: {
    operationId: 'describeBrokerConfig',
    summary: "List a broker's settings",
    params: Type.Object({ id: Type.Integer({ minimum: 0 }) }),
    response: { 200: Config },
  },
  handle: async ({ params }, { api }): Promise<Type.Static<typeof Config>> => ({
    config: await api.describeBrokerConfig(params.id),
  }),
});
