import { setTimeout } from 'node:timers/promises';
import { DeleteRecords, Fetch, ListOffsets, OffsetForLeaderEpoch } from '@highwater/protocol/kafka';
import { expect } from 'vitest';
import { eventually } from '../../../support/commands.ts';
import { batch, compressed, T0 } from '../batches.ts';
import type { Peer } from '../peer.ts';
import { type Script, UNKNOWN_TOPIC_ID } from '../script.ts';

type Topic = { name: string; topicId: string };

/** Longer than a test may take, so a fetch that waits when it should not fails the test. */
const FOREVER = { minBytes: 2 ** 20, maxWaitMs: 600_000 };

export function fetchRequest({ name, topicId }: Topic, partitions: object[], rest = {}) {
  const filled = partitions.map((each) => ({
    partition: 0,
    fetchOffset: 0,
    partitionMaxBytes: 2 ** 20,
    ...each,
  }));
  return { maxWaitMs: 0, minBytes: 0, topics: [{ topic: name, topicId, partitions: filled }], ...rest };
}

const deleteBefore = (name: string, offset: number, partitionIndex = 0) => ({
  topics: [{ name, partitions: [{ partitionIndex, offset }] }],
  timeoutMs: 30_000,
});

/** Partition 0 has offsets 0 to 8 in three batches, with times out of order. Partition 1 is empty. */
async function filledTopic(peer: Peer) {
  const topic = await peer.topic('log', {}, 3);
  const times = (...ats: number[]) => batch(ats.map((at) => ({ at })));
  await peer.write(topic.name, [times(10, 20, 30), compressed(times(40, 90, 50), 'gzip'), times(60, 90, 70)]);
  await peer.write(topic.name, [batch(2)], 2);
  return topic;
}

export const FETCH: Script[] = [
  {
    api: Fetch,
    title: 'reads whole batches within limits, and refuses bad positions',
    async run(peer, version) {
      const topic = await filledTopic(peer);
      const ask = (label, partitions, rest = {}, from = topic) =>
        peer.ask(label, Fetch, version, fetchRequest(from, partitions, rest));
      const all = [{ partition: 1 }, { partition: 2 }, {}];
      await ask('all', all);
      await ask('read committed', all, { isolationLevel: 1 });
      for (const fetchOffset of [4, 9, 10, -1]) await ask(`from ${fetchOffset}`, [{ fetchOffset }]);
      await ask(
        'partition limit of 1',
        all.map((each) => ({ ...each, partitionMaxBytes: 1 })),
      );
      await ask('request limit of 1', all, { maxBytes: 1 });
      await ask('limit inside the second batch', [{ partitionMaxBytes: batch(3).length + 70 }]);
      await ask('no such partition', [{ partition: 9 }], FOREVER);
      await ask('one partition of two', [{ partition: 9 }, { partition: 1 }]);
      await ask('out of range, at once', [{ fetchOffset: 99 }, { partition: 1 }], FOREVER);
      await ask('no such topic', [{}], FOREVER, { name: `${topic.name}-missing`, topicId: UNKNOWN_TOPIC_ID });
      await ask('no partitions', []);
      await ask('current epoch', [{ currentLeaderEpoch: 0, lastFetchedEpoch: 0, fetchOffset: 6 }]);
      await ask('newer epoch', [{ currentLeaderEpoch: 1 }]);
      await ask('last fetched epoch, past the end', [{ lastFetchedEpoch: 0, fetchOffset: 12 }]);
      await ask('unknown session', [{}], { sessionId: 12345, sessionEpoch: 1 });
      const { sessionId } = await peer.call(Fetch, fetchRequest(topic, all, { sessionEpoch: 0 }), version);
      peer.note('Fetch new session', sessionId !== 0);
      await ask('below minBytes', [{}], { minBytes: 2 ** 20, maxWaitMs: 50 });

      const parked = ask('woken', [{ partition: 1 }], { ...FOREVER, minBytes: 1 });
      await peer.reconnect();
      await peer.write(topic.name, [batch()], 1);
      // Kafka reads its high watermark before its log, so a fetch that races the write can show the one from before it.
      const [woken] = (await parked).responses[0].partitions;
      Object.assign(woken, { highWatermark: 'racing', lastStableOffset: 'racing' });
      await peer.write(topic.name, [compressed(batch(), 'zstd')], 1);
      await ask('zstd', [{ partition: 1, fetchOffset: 1 }]);
      await peer.call(DeleteRecords, deleteBefore(topic.name, 4));
      for (const fetchOffset of [3, 4]) await ask(`from ${fetchOffset}, trimmed`, [{ fetchOffset }]);
    },
  },
  {
    api: Fetch,
    title: 'reads across the gaps that compaction leaves',
    versions: (version) => version === Fetch.maxVersion,
    async run(peer, version) {
      const config = { 'cleanup.policy': 'compact', 'min.cleanable.dirty.ratio': '0', 'segment.ms': '1' };
      const topic = await peer.topic('log', config, 1);
      for (const [position, keys] of ['abc', 'dd', 'ac', 'd', 'z'].entries()) {
        // Kafka rolls a segment by the times of records, and Highwater by its clock.
        await peer.write(topic.name, [batch([...keys].map((key) => ({ key, at: position * 1000 })))]);
        await setTimeout(5);
      }
      await eventually(async () => {
        const { responses } = await peer.call(Fetch, fetchRequest(topic, [{ fetchOffset: 3 }]));
        expect(responses[0].partitions[0].records.readBigInt64BE()).toBe(5n);
      });
      for (const fetchOffset of [0, 2, 3]) {
        await peer.ask(
          `from ${fetchOffset}`,
          Fetch,
          version,
          fetchRequest(topic, [{ fetchOffset, partitionMaxBytes: 1 }]),
        );
      }
    },
  },
  {
    api: ListOffsets,
    title: 'finds records by time, and both ends of a log',
    async run(peer, version) {
      const { name } = await filledTopic(peer);
      const ask = (label, partitions, rest = {}) =>
        peer.ask(label, ListOffsets, version, { replicaId: -1, topics: [{ name, partitions }], ...rest });
      const both = (timestamp: number, rest = {}) =>
        [0, 1].map((partitionIndex) => ({ partitionIndex, timestamp, ...rest }));
      for (const timestamp of [0, -1, -2, -3, -4, -5, -6, -99]) await ask(`at ${timestamp}`, both(timestamp));
      for (const at of [20, 21, 45, 90, 91]) await ask(`at T0+${at}`, both(T0 + at));
      await ask('read committed', both(-1), { isolationLevel: 1 });
      await ask('newer epoch', both(-1, { currentLeaderEpoch: 1 }));
      await ask('a partition twice', [...both(-1), { partitionIndex: 0, timestamp: -2 }]);
      await ask('no such partition', [{ partitionIndex: 9, timestamp: -1 }]);
      await ask('no such topic', [], { topics: [{ name: `${name}-missing`, partitions: both(-1) }] });
      await peer.call(DeleteRecords, deleteBefore(name, 5));
      for (const timestamp of [0, -2]) await ask(`at ${timestamp}, trimmed`, both(timestamp));
    },
  },
  {
    api: OffsetForLeaderEpoch,
    title: 'gives the end of an epoch',
    async run(peer, version) {
      const { name } = await filledTopic(peer);
      const ask = (label, fields, topic = name) =>
        peer.ask(label, OffsetForLeaderEpoch, version, {
          topics: [
            { topic, partitions: [0, 1, 9].map((partition) => ({ partition, leaderEpoch: 0, ...fields })) },
          ],
        });
      for (const leaderEpoch of [-1, 0, 1]) await ask(`of epoch ${leaderEpoch}`, { leaderEpoch });
      await ask('newer current epoch', { currentLeaderEpoch: 1 });
      await ask('no such topic', {}, `${name}-missing`);
    },
  },
  {
    api: DeleteRecords,
    title: 'moves the start of a log forwards only',
    async run(peer, version) {
      const { name } = await filledTopic(peer);
      const ask = (label, ...request: Parameters<typeof deleteBefore>) =>
        peer.ask(label, DeleteRecords, version, deleteBefore(...request));
      for (const offset of [4, 2, 10, -2, -1]) await ask(`before ${offset}`, name, offset);
      await ask('empty partition', name, 0, 1);
      await ask('no such partition', name, 0, 9);
      await ask('no such topic', `${name}-missing`, 0);
      await ask('compacted', (await peer.topic('compacted', { 'cleanup.policy': 'compact' })).name, 0);
    },
  },
];
