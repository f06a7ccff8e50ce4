import { readdirSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from './client.ts';
import { sum } from './processes.ts';
import { BROKERS, type Side } from './sides.ts';

export const PARTITIONS = 6;
const DELETE_TIMEOUT_MS = 60_000;

interface Partition {
  partition: number;
  leader: number;
  inSync: number;
  endOffset: number;
}

export type Topic = Awaited<ReturnType<typeof createTopic>>;

let topicCount = 0;

/** A new topic with one record in each partition. Disposing of it waits until its files are gone. */
export async function createTopic(client: Client, side: Side, syncs: boolean) {
  const name = `bench-${++topicCount}`;
  const admin = (command: string, ...args: (string | number)[]) =>
    client.run('Topics', command, side.bootstrap, name, ...args);
  const describe = async (): Promise<Partition[]> =>
    (await admin('describe')).map((line) => JSON.parse(line));
  const hasFiles = (id: number) => readdirSync(side.logDirOf(id)).some((dir) => dir.startsWith(`${name}-`));

  await admin('create', PARTITIONS, BROKERS.length, 'min.insync.replicas=2', ...side.syncSettings(syncs));
  return {
    name,
    side,
    describe,
    /** Throws unless all replicas hold `records` more than at first. Kafka's tool counts failed writes too. */
    async expectReplicated(records: number) {
      const partitions = await describe();
      const stored = sum(partitions.map(({ endOffset }) => endOffset)) - PARTITIONS;
      if (stored !== records) throw new Error(`${side.name} stored ${stored} of ${records} records.`);
      if (partitions.some(({ inSync }) => inSync < BROKERS.length))
        throw new Error(`A replica of ${side.name} fell out of sync, so the run does not count.`);
    },
    async [Symbol.asyncDispose]() {
      await admin('delete');
      const deadline = AbortSignal.timeout(DELETE_TIMEOUT_MS);
      while (BROKERS.some(hasFiles)) {
        if (deadline.aborted) throw new Error(`${side.name} did not remove the files of ${name}.`);
        await delay(20);
      }
    },
  };
}
