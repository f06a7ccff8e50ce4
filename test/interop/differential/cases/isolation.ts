import { DescribeProducers, Fetch, ListOffsets, OffsetFetch, Produce } from '@highwater/protocol/kafka';
import { batch, T0 } from '../batches.ts';
import { type Peer, produceRequest } from '../peer.ts';
import type { Script } from '../script.ts';
import { transactionalProducer } from '../transactional-producer.ts';
import { fetchRequest } from './fetch.ts';
import { offsetsRequest } from './offsets.ts';

/**
 * Offsets 0–1 and 7–8 are one aborted transaction, with its marker at 9. Offsets 2–3 are committed at 4, and 5–6
 * are plain. Offsets 10–11 are still open, and hold up the plain record at 12.
 */
async function interleavedTopic(peer: Peer) {
  const topic = await peer.topic('log');
  const [ann, bob] = [await transactionalProducer(peer, 'ann'), await transactionalProducer(peer, 'bob')];
  await ann.write(topic.name);
  await bob.write(topic.name);
  await bob.end(true);
  await peer.write(topic.name, [batch(2)]);
  await ann.write(topic.name);
  await ann.end(false);
  await bob.write(topic.name);
  await peer.write(topic.name, [batch([{ at: 3_000_000 }])]);
  return { topic, open: bob };
}

export const ISOLATION: Script[] = [
  {
    api: Fetch,
    title: 'stops at the last stable offset, and lists the aborted transactions',
    async run(peer, version) {
      const { topic, open } = await interleavedTopic(peer);
      const ask = (label: string, partition: object, isolationLevel = 1) =>
        peer.ask(label, Fetch, version, fetchRequest(topic, [partition], { isolationLevel }));
      await ask('uncommitted', {}, 0);
      for (const fetchOffset of [0, 5, 9, 10, 12, 13, 14]) await ask(`from ${fetchOffset}`, { fetchOffset });
      await ask('one batch', { partitionMaxBytes: 1 });
      await ask('empty', { partition: 1 });
      await open.end(false);
      for (const fetchOffset of [0, 10, 14]) await ask(`all ended, from ${fetchOffset}`, { fetchOffset });
    },
  },
  {
    api: ListOffsets,
    title: 'hides what is past the last stable offset',
    versions: (version) => version >= 2,
    async run(peer, version) {
      const { topic } = await interleavedTopic(peer);
      const times = { latest: -1, earliest: -2, 'in the open part': T0 + 3_000_000, largest: -3 };
      for (const isolationLevel of [0, 1]) {
        for (const [label, timestamp] of Object.entries(times)) {
          const topics = [{ name: topic.name, partitions: [{ partitionIndex: 0, timestamp }] }];
          const request = { replicaId: -1, isolationLevel, topics };
          await peer.ask(`${label}, isolation ${isolationLevel}`, ListOffsets, version, request);
        }
      }
    },
  },
  {
    api: DescribeProducers,
    title: 'shows where each open transaction begins',
    async run(peer, version) {
      const { name } = (await interleavedTopic(peer)).topic;
      const topics = [name, `${name}-missing`].map((name) => ({ name, partitionIndexes: [0, 1, 9] }));
      await peer.ask('open and ended', DescribeProducers, version, { topics });
    },
  },
  {
    api: Produce,
    title: 'takes a transactional batch only inside its transaction',
    versions: (version) => version >= Produce.minVersion,
    async run(peer, version) {
      const { name } = await peer.topic('log');
      const producer = await transactionalProducer(peer, 'teller');
      const ask = (label: string, records: Buffer, index = 0, id = producer.id.transactionalId) =>
        peer.ask(label, Produce, version, produceRequest(name, records, index, -1, id));
      const first = producer.nextBatch();
      await ask('nothing begun', first);
      await producer.add(name);
      await ask('partition not added', first, 1);
      await ask('no transactional id', first, 0, null);
      await ask('unknown transactional id', first, 0, `${peer.prefix}-unknown`);
      await ask('future epoch', producer.nextBatch(0, { producerEpoch: 1 }));
      await producer.write(name);
      await ask('retry in the transaction', first);
      await ask('plain batch in the transaction', batch(1, { ...producer.id, baseSequence: 2 }), 0, null);
      await producer.end(true);
      await ask('retry after the marker', first);
      await ask('late, after the marker', producer.nextBatch());
    },
  },
  {
    api: OffsetFetch,
    title: 'refuses to call a pending offset stable',
    async run(peer, version) {
      const { name } = await peer.topic('log');
      const producer = await transactionalProducer(peer, 'teller');
      async function ask(label: string) {
        for (const [which, topics] of Object.entries({
          all: null,
          some: [{ name, partitionIndexes: [0, 1] }],
        })) {
          for (const requireStable of [false, true]) {
            const request = { ...offsetsRequest(peer.prefix, topics), requireStable };
            await peer.ask(`${label}, ${which}, stable ${requireStable}`, OffsetFetch, version, request);
          }
        }
      }
      for (const [offset, committed] of [true, false].entries()) {
        await producer.stage(peer.prefix, name, offset + 1);
        await ask(`pending ${offset + 1}`);
        await producer.end(committed);
        await ask(`commit ${committed}`);
      }
    },
  },
];
