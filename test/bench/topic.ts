import { setTimeout as delay } from 'node:timers/promises';
import { api } from '../support/api.ts';
import type { ModelledCluster } from './disk/cluster.ts';
import { foldersOf } from './disk/costs.ts';
import { sum } from './report.ts';

const DELETE_TIMEOUT_MS = 60_000;

let topicCount = 0;

export const nextTopicName = () => `bench-${++topicCount}`;

/** Throws unless all replicas hold the `records` that were written after each partition's first. */
export function checkReplicated(partitions: { endOffset: number; isInSync: boolean }[], records: number) {
  const stored = sum(partitions.map(({ endOffset }) => endOffset - 1));
  if (stored !== records) throw new Error(`The cluster stored ${stored} of ${records} records.`);
  if (!partitions.every(({ isInSync }) => isInSync))
    throw new Error('A replica fell out of sync, so the run does not count.');
}

/** Waits until a deleted topic's files are gone, so that their removal falls into no run. */
export async function untilRemoved(logDirs: string[], topic: string) {
  const deadline = AbortSignal.timeout(DELETE_TIMEOUT_MS);
  while (foldersOf(logDirs, topic).length > 0) {
    if (deadline.aborted) throw new Error(`The files of ${topic} were not removed.`);
    await delay(20);
  }
}

/** A new topic, made over HTTP, with one record in each partition, so that every follower already fetches. */
export async function temporaryTopic({ url, logDirs }: ModelledCluster, partitions: number, syncs = true) {
  const name = nextTopicName();
  await api(url, '/topics', { name, partitions, config: syncs ? {} : { 'flush.before.ack': 'false' } });
  const records = Array.from({ length: partitions }, (_, partition) => ({
    partition,
    key: '',
    value: { id: 0 },
  }));
  await api(url, `/topics/${name}/records`, { records });
  return {
    name,
    async expectReplicated(count: number) {
      const described = await api(url, `/topics/${name}`);
      const states = described.partitions.map(({ highWatermark, replicaStates }) => ({
        endOffset: highWatermark,
        isInSync: replicaStates.every(({ inSync }) => inSync),
      }));
      checkReplicated(states, count);
    },
    async [Symbol.asyncDispose]() {
      await api(url, `/topics/${name}`, undefined, 'DELETE');
      await untilRemoved(logDirs, name);
    },
  };
}
