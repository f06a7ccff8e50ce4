import { CreateTopics, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { startCluster } from '@highwater/testing';
import { type Admin, Kafka, logLevel } from 'kafkajs';
import { afterAll, beforeAll } from 'vitest';
import { send } from './http.ts';
import { WireClient } from './kafka-wire.ts';

const NAMES = new Map<number, string>(Object.entries(KAFKA_ERRORS).map(([name, code]) => [code, name]));

export const codesOf = (answers: { errorCode: number }[]) =>
  answers.map(({ errorCode }) => NAMES.get(errorCode));

/** One cluster for a test file, with kafkajs's admin and a raw client of broker 1. */
export function useAdminCluster(options: Parameters<typeof startCluster>[0]) {
  const world = {
    cluster: undefined as Awaited<ReturnType<typeof startCluster>>,
    admin: undefined as Admin,
    wire: undefined as WireClient,
    async create(wanted: object[], { validateOnly = false } = {}) {
      const defaults = { name: '', numPartitions: -1, replicationFactor: -1, assignments: [], configs: [] };
      const topics = wanted.map((topic) => ({ ...defaults, ...topic }));
      return (await world.wire.call(CreateTopics, 7, { topics, validateOnly })).topics;
    },
    describe: async (name: string) => (await send('GET', `${world.cluster.url}/v1/topics/${name}`)).json,
  };
  beforeAll(async () => {
    world.cluster = await startCluster(options);
    world.wire = await WireClient.connect(world.cluster.bootstrap);
    world.admin = new Kafka({
      brokers: world.cluster.bootstrap.split(','),
      logLevel: logLevel.NOTHING,
    }).admin();
    await world.admin.connect();
  });
  afterAll(async () => {
    await world.admin?.disconnect();
    await world.cluster?.stop();
  });
  return world;
}
