import { SCHEMA_REGISTRY_TOPIC } from '@highwater/protocol';
import { inProcessSchemaEngine } from '@highwater/schemas/in-process';
import { type SimulatedCluster, type SimulationOptions, simulateCluster } from './cluster.ts';
import { SimulatedPartition } from './partition.ts';

/** A schema that differs from every other by its title. */
export const titled = (title: string) => ({ type: 'JSON' as const, text: JSON.stringify({ title }) });

// Loading the format takes real time, in which a simulation would run on without it.
await inProcessSchemaEngine().parse({ ...titled(''), references: [] });

/** A simulated cluster's schema registry. Each name stands for a subject, and for the schema with that title. */
export function registryOf(cluster: SimulatedCluster) {
  /** Does not run the simulation. */
  const send = async (name: string, via = cluster.someBroker()) =>
    (await cluster.ask(via, ({ schemas }) => schemas.register(name, titled(name)))).id;
  const findTopic = () =>
    cluster.brokerIds
      .map((id) => cluster.broker(id)?.metadata.image.topics.get(SCHEMA_REGISTRY_TOPIC))
      .find(Boolean);
  return {
    send,
    findTopic,
    register: (name: string, via?: number) => cluster.time.settle(send(name, via)),
    /** The id of each subject's latest version. */
    async ids(via?: number) {
      const versions = await cluster.call(({ schemas }) => schemas.listSchemas('', 'live', true), via);
      return Object.fromEntries(versions.map(({ subject, id }) => [subject, id]));
    },
    async partition() {
      const partition = new SimulatedPartition(cluster, findTopic(), 0);
      await cluster.time.runUntil(() => partition.isHealthy);
      return partition;
    },
  };
}

export async function simulateRegistry(options: SimulationOptions = {}) {
  const config = { 'auto.leader.rebalance.enable': 'false', ...options.config };
  const cluster = await simulateCluster({ ...options, config });
  return { cluster, time: cluster.time, network: cluster.network, ...registryOf(cluster) };
}
