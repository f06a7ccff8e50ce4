import {
  CreateTopics,
  DeleteRecords,
  ElectLeaders,
  Fetch,
  ListOffsets,
  Metadata,
  OffsetForLeaderEpoch,
  Produce,
} from '@highwater/protocol/kafka';
import { batch } from './batches.ts';
import { fetchRequest } from './cases/fetch.ts';
import { newProducer } from './cases/produce.ts';
import { configsOf, newTopic, placedOn } from './cases/topics.ts';
import { type Peer, produceRequest } from './peer.ts';

interface ThreeBrokers {
  bootstrap: string;
  kill(id: number, signal: 'SIGTERM'): Promise<unknown>;
  restart(id: number): Promise<unknown>;
}

/** What only a replicated partition shows: followers, a new leader epoch, and too few replicas in sync. */
export async function failover(peer: Peer, cluster: ThreeBrokers) {
  const addresses = cluster.bootstrap.split(',');
  const turnTo = (id: number) => peer.reconnect(addresses[id - 1]);
  for (const [index, address] of addresses.entries())
    peer.alias(Number(address.split(':')[1]), `port ${index + 1}`);
  const [name, strict] = ['log', 'strict'];
  const lookUp = (name: string) => ({ topics: [{ name }], allowAutoTopicCreation: false });
  const settles = (name: string, leaderId: number, inSync: number) =>
    peer.until(Metadata, lookUp(name), {
      topics: [{ partitions: [{ leaderId, isrNodes: { length: inSync } }] }],
    });

  await turnTo(1);
  await peer.call(CreateTopics, {
    topics: [
      newTopic(name, placedOn([1, 2, 3])),
      newTopic(strict, { ...placedOn([2, 3, 1]), configs: configsOf({ 'min.insync.replicas': '3' }) }),
    ],
  });
  const topic = await peer.served(name, 1);
  const from = await newProducer(peer);
  await peer.write(name, [from(0, 3), from(3, 2)]);

  async function askAll(label: string, currentLeaderEpoch: number) {
    for (const version of [4, 12, Fetch.maxVersion]) {
      await peer.ask(
        `${label}, v${version}`,
        Fetch,
        version,
        fetchRequest(topic, [{ currentLeaderEpoch, fetchOffset: 4 }]),
      );
    }
    const partitions = [{ partitionIndex: 0, timestamp: -1, currentLeaderEpoch }];
    await peer.ask(label, ListOffsets, ListOffsets.maxVersion, {
      replicaId: -1,
      topics: [{ name, partitions }],
    });
    await peer.ask(label, OffsetForLeaderEpoch, OffsetForLeaderEpoch.maxVersion, {
      topics: [{ topic: name, partitions: [{ partition: 0, leaderEpoch: 0, currentLeaderEpoch }] }],
    });
  }

  await turnTo(2);
  await settles(name, 1, 3);
  for (const version of [9, Produce.maxVersion])
    await peer.ask(`to a follower, v${version}`, Produce, version, produceRequest(name, batch()));
  await askAll('from a follower', 0);

  await cluster.kill(1, 'SIGTERM');
  await Promise.all([settles(name, 2, 2), settles(strict, 2, 2), peer.served(name, 1)]);
  await peer.until(Metadata, lookUp(name), { brokers: { length: 2 } });
  const { controllerId, ...described } = await peer.call(Metadata, lookUp(name));
  const isListed = described.brokers.some(({ nodeId }) => nodeId === controllerId);
  peer.note('Metadata with a broker down', { ...described, isListed });
  await peer.ask('retry to the new leader', Produce, 11, produceRequest(name, from(3, 2)));
  await peer.ask('to the new leader', Produce, 11, produceRequest(name, from(5)));
  for (const epoch of [0, 1, 2, -1]) await askAll(`with epoch ${epoch}`, epoch);
  await peer.ask('diverged', Fetch, 12, fetchRequest(topic, [{ fetchOffset: 6, lastFetchedEpoch: 0 }]));

  await peer.ask('too few in sync', Produce, 11, produceRequest(strict, batch()));
  await peer.ask('too few in sync, acks 1', Produce, 11, produceRequest(strict, batch(2), 0, 1));
  const uncommitted = await peer.served(strict, 1);
  for (const fetchOffset of [0, 1, 3])
    await peer.ask(
      `uncommitted, from ${fetchOffset}`,
      Fetch,
      12,
      fetchRequest(uncommitted, [{ fetchOffset }]),
    );

  const elect = (label: string) =>
    peer.ask(label, ElectLeaders, 2, { topicPartitions: [{ topic: name, partitions: [0] }] });
  await elect('preferred leader down');
  await cluster.restart(1);
  await settles(name, 2, 3);
  await peer.call(DeleteRecords, {
    topics: [{ name, partitions: [{ partitionIndex: 0, offset: 6 }] }],
    timeoutMs: 30_000,
  });
  await askAll('trimmed', 1);
  await elect('preferred leader back');
  await settles(name, 1, 3);
}
