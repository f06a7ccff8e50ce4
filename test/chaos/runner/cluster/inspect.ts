import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { COORDINATOR_TOPIC } from '@highwater/metadata';
import type { FinalState } from '../../../history/check.ts';
import { api, readPartition } from '../../../support/api.ts';
import { call } from '../load/http.ts';
import type { Broker, ChaosCluster } from './cluster.ts';

export type ClusterView = Awaited<ReturnType<typeof checkHealth>>;

/** Throws with what is wrong, unless every service is up and every replica is in sync. */
export async function checkHealth({ services, brokers, redis }: ChaosCluster, topics: string[]) {
  for (const { name, trouble } of services) if (trouble) throw new Error(`${name}: ${trouble}`);
  await redis.check();
  const [{ url }] = brokers;
  const described = await call(`${url}/v1/cluster`);
  const active = ['controller', 'coordinator'].map((kind) => {
    const service = services.find(({ electedId }) => electedId && electedId === described[kind]?.id);
    if (!service) throw new Error(`No running ${kind} is active.`);
    return service;
  });
  const partitions = [];
  for (const name of [...topics, COORDINATOR_TOPIC]) {
    for (const state of (await call(`${url}/v1/topics/${name}`)).partitions) {
      const folder = `${name}-${state.partition}`;
      if (state.offline) throw new Error(`${folder}: ${state.offline.reason}`);
      if (state.move) throw new Error(`${folder} is moving to ${state.move.target}.`);
      for (const { broker, inSync, endOffset, reason = 'It has not fetched.' } of state.replicaStates)
        if (!inSync || endOffset === null) throw new Error(`${folder} on broker-${broker}: ${reason}`);
      partitions.push({ ...state, topic: name, folder });
    }
  }
  return { active, partitions };
}

export function filesOf({ dataDir }: Broker, folder: string, pattern: RegExp) {
  const names = readdirSync(join(dataDir, folder)).filter((name) => pattern.test(name));
  return names.sort().map((name) => join(dataDir, folder, name));
}

/** What a client reads of each partition, and what each replica has on disk. */
export async function readFinalStates({ brokers }: ChaosCluster, topic: string) {
  const finals = new Map<string, FinalState>();
  const [{ url }] = brokers;
  for (const { partition, replicas } of (await api(url, `/topics/${topic}`)).partitions) {
    const folder = `${topic}-${partition}`;
    const digestOn = (id: number) =>
      filesOf(brokers[id - 1], folder, /\.log$/)
        .reduce((hash, path) => hash.update(readFileSync(path)), createHash('sha256'))
        .digest('hex');
    finals.set(folder, {
      records: await readPartition(url, topic, partition),
      replicas: new Map(replicas.map((id: number) => [id, digestOn(id)])),
    });
  }
  return finals;
}
