// The cluster's description, settings, traffic and health.

import * as Type from 'typebox';
import { boolean, integer, nullable, optional, string } from './fields.ts';

const Fault = optional(string('Present while the service runs and cannot do its job. It says why.'));

export const BrokerDescription = Type.Object({
  id: integer(),
  host: string(),
  port: integer(),
  rack: nullable(string()),
  live: boolean(),
  draining: optional(boolean('Present while the broker is drained, and so gets no new replicas.')),
});
export type BrokerDescription = Type.Static<typeof BrokerDescription>;

export const StoreDescription = Type.Object({
  kind: Type.Enum(['redis', 'embedded']),
  reachable: boolean('Whether the store serves the reads and the writes of the broker that answers.'),
  fault: optional(string('Why the store is not reachable.')),
  generation: integer('The store generation, which grows each time the store may have forgotten something.'),
  restoring: boolean("Whether the controller is checking the store against the brokers' copies."),
});

export const ClusterDescription = Type.Object(
  {
    clusterId: string(),
    brokers: Type.Array(BrokerDescription),
    controller: nullable(
      Type.Object({ id: string(), epoch: integer(), fault: Fault }),
      'The active controller, or null while there is none.',
    ),
    coordinator: nullable(Type.Object({ id: string(), fault: Fault })),
    schemaRegistry: optional(
      Type.Object(
        {
          fault: optional(
            string("Present while the registry's partition cannot take a change. It says why."),
          ),
        },
        { description: 'Present once the schema registry has been changed for the first time.' },
      ),
    ),
    answeredBy: integer('The broker that gave this answer.'),
    store: StoreDescription,
  },
  { description: 'The cluster, with the addresses of the listener that the request came to.' },
);
export type ClusterDescription = Type.Static<typeof ClusterDescription>;

export const ConfigEntry = Type.Object({
  key: string(),
  value: nullable(string(), 'Null if the setting is unset, or a secret.'),
  source: Type.Enum(['topic', 'broker', 'default']),
});
export type ConfigEntry = Type.Static<typeof ConfigEntry>;

export const ConfigList = Type.Object(
  { config: Type.Array(ConfigEntry) },
  { description: 'Every setting, and where its value comes from.' },
);

const TopicTraffic = Type.Object({
  topic: string(),
  recordsIn: integer(),
  bytesIn: integer(),
  bytesOut: integer(),
});

export const BrokerTraffic = Type.Object({
  id: integer(),
  incarnation: string('New with each start of the broker, when its counters return to 0.'),
  topics: Type.Array(TopicTraffic),
});

export const ClusterTraffic = Type.Object(
  {
    timeMs: integer('When the counters were read, by the clock of the broker that answers.'),
    brokers: Type.Array(BrokerTraffic),
  },
  { description: 'What each broker has taken and served as a leader. A silent broker is left out.' },
);
export type ClusterTraffic = Type.Static<typeof ClusterTraffic>;

export const Health = Type.Object({ status: string() }, { description: 'The check has passed.' });
