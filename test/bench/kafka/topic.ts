import { BROKERS } from '../disk/cluster.ts';
import { checkReplicated, nextTopicName, untilRemoved } from '../topic.ts';
import type { Client } from './client.ts';
import type { Setting, Side } from './sides.ts';

interface Partition {
  partition: number;
  leader: number;
  inSync: number;
  endOffset: number;
}

export type Topic = Awaited<ReturnType<typeof createTopic>>;

/** A new topic with one record in each partition. Disposing of it waits until its files are gone. */
export async function createTopic(client: Client, side: Side, { partitions, syncs }: Setting) {
  const name = nextTopicName();
  const admin = (command: string, ...args: (string | number)[]) =>
    client.run('Topics', command, side.bootstrap, name, ...args);
  const describe = async (): Promise<Partition[]> =>
    (await admin('describe')).map((line) => JSON.parse(line));

  await admin(
    'create',
    partitions,
    BROKERS.length,
    'min.insync.replicas=2',
    ...side.syncSettings(syncs[side.name]),
  );
  return {
    name,
    side,
    describe,
    /** Throws unless all replicas hold `records` more than at first. Kafka's tool counts failed writes too. */
    async expectReplicated(records: number) {
      const states = (await describe()).map(({ endOffset, inSync }) => ({
        endOffset,
        isInSync: inSync === BROKERS.length,
      }));
      checkReplicated(states, records);
    },
    async [Symbol.asyncDispose]() {
      await admin('delete');
      await untilRemoved(side.logDirs, name);
    },
  };
}
