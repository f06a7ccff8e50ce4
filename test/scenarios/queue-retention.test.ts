import { expect, test } from 'vitest';
import { deleteRecordsAtLeader } from '../../packages/broker/src/core/partition/requests/delete-records.ts';
import { simulateMoves } from '../simulation/moves.ts';

const config = { 'log.retention.check.interval.ms': '500', 'log.cleaner.backoff.ms': '500' };
const EXPIRING = { 'retention.ms': '3000', 'segment.ms': '100' };
const COMPACTED = { 'cleanup.policy': 'compact', 'min.cleanable.dirty.ratio': '0', 'segment.ms': '100' };
const LONG_MS = 6000;

/** The queue `jobs` reads `orders`, which has the records a, b and c, each in a segment of its own and with one key. */
async function simulateBacklog(topicConfig: Record<string, string>, brokerConfig = {}) {
  const options = { config: { ...config, ...brokerConfig }, topic: { config: topicConfig } };
  const world = await simulateMoves([[1, 2, 3]], options);
  const { cluster, time, orders } = world;
  const subscribe = (queue: string) =>
    cluster.call(({ queues }) => queues.alter(queue, { topics: ['orders'] }));
  await subscribe('jobs');
  for (const value of ['a', 'b', 'c']) {
    await orders.write(value, { key: 'k' });
    await time.runFor(200);
  }
  return {
    ...world,
    subscribe,
    /** Receives and accepts the next records. */
    async work(maxRecords: number, queue = 'jobs') {
      const request = { queue, topics: ['orders'], maxRecords, maxBytes: 10_000, waitMs: 5000 };
      const { deliveries } = await cluster.call(({ queues }) => queues.receive(request));
      const accept = deliveries.flatMap(({ receipts }) => receipts);
      expect(accept).toHaveLength(maxRecords);
      await cluster.call(({ queues }) => queues.settle(queue, { accept }));
    },
    /** Gives retention and compaction time, and returns what each of these brokers then has. */
    async kept(...ids: number[]) {
      await time.runFor(LONG_MS);
      const logs: string[] = [];
      for (const id of ids) logs.push((await orders.valuesOn(id)).join(''));
      return logs;
    },
    preview: async (change: Record<string, string>) =>
      (await cluster.call((broker) => broker.previewTopicChange('orders', { config: change }))).total,
  };
}

test('retention waits on every replica for the slowest queue, and for no deleted one', async () => {
  const { cluster, subscribe, work, kept } = await simulateBacklog(EXPIRING);
  await subscribe('audit');
  await work(3, 'audit');
  expect(await kept(1, 2, 3)).toEqual(['abc', 'abc', 'abc']);
  await work(1);
  expect(await kept(1, 2, 3)).toEqual(['bc', 'bc', 'bc']);
  await cluster.call(({ queues }) => queues.delete('jobs'));
  expect(await kept(1, 2, 3)).toEqual(['', '', '']);
});

test('compaction leaves unsettled records alone, and goes on at followers too once they are settled', async () => {
  const { work, kept } = await simulateBacklog(COMPACTED);
  expect(await kept(1, 2, 3)).toEqual(['abc', 'abc', 'abc']);
  await work(2);
  expect(await kept(1, 2, 3)).toEqual(['bc', 'bc', 'bc']);
});

test('a follower that is elected after retention ran still delivers the unsettled records', async () => {
  const { cluster, time, orders, work, kept } = await simulateBacklog(EXPIRING);
  await work(1);
  await time.runFor(LONG_MS);
  cluster.kill(1);
  expect(await kept(2, 3)).toEqual(['bc', 'bc']);
  expect(orders.state.leader).toBe(2);
  await work(2);
  expect(await kept(2, 3)).toEqual(['', '']);
});

test('a broker that a drain moves the partition to keeps the unsettled records too', async () => {
  const { cluster, settled, work, kept } = await simulateBacklog(EXPIRING);
  await cluster.call(({ moves }) => moves.drain(1));
  await settled();
  expect(await kept(2, 3, 4)).toEqual(['abc', 'abc', 'abc']);
  await work(3);
});

test('the hold outlasts a wiped store and a restart of every broker', async () => {
  const { cluster, work, kept } = await simulateBacklog(EXPIRING);
  cluster.kill(1, 2, 3, 4);
  cluster.store.flush();
  await cluster.start(1, 2, 3, 4);
  expect(await kept(1, 2, 3)).toEqual(['abc', 'abc', 'abc']);
  await work(3);
});

test.each([
  ['its leader', 1, 2],
  ['it', 2, 2],
])('a follower holds its log for a new queue that %s has not heard of', async (_, deaf, follower) => {
  const { cluster, time, orders, deafen, work } = await simulateBacklog(EXPIRING);
  await work(3);
  await time.runUntil(() => orders.replicaOn(follower).queueHold.heldOffset() === 3);
  deafen(deaf);
  void cluster.ask(3, ({ queues }) => queues.alter('audit', { topics: ['orders'] })).catch(() => {});
  await time.runUntil(() => orders.replicaOn(follower).queueHold.heldOffset() === 0, 1500);
});

test('a broker that starts without the store keeps what a queue that it has never heard of needs', async () => {
  const { cluster, time, orders } = await simulateMoves([[1, 2, 3]], { config, topic: { config: EXPIRING } });
  await orders.write('a');
  await time.runUntil(() => orders.logOn(3).highWatermark === 1);
  await cluster.stop(3);
  await cluster.call(({ queues }) => queues.alter('jobs', { topics: ['orders'] }));
  await time.runFor(LONG_MS);
  cluster.kill('controller-1', 1, 2);
  cluster.store.flush();
  void cluster.launch(3).catch(() => {});
  await time.runFor(LONG_MS);
  expect(await orders.valuesOn(3)).toEqual(['a']);
});

test.each([
  ['topic', { ...EXPIRING, 'retention.wait.for.queues': 'false' }, {}],
  ['broker', EXPIRING, { 'log.retention.wait.for.queues': 'false' }],
])('retention does not wait where the %s opts out', async (_, topicConfig, brokerConfig) => {
  const { kept } = await simulateBacklog(topicConfig, brokerConfig);
  expect(await kept(1, 2, 3)).toEqual(['', '', '']);
});

test('deleting records frees their space, whatever a queue has settled', async () => {
  const { cluster, time, orders } = await simulateBacklog({ 'segment.ms': '100' });
  const { sizeBytes } = orders.logOn(1);
  await cluster.call(() => deleteRecordsAtLeader(orders.replicaOn(1), 2, { waitMs: () => 5000 }), 1);
  await time.runUntil(() => [1, 2, 3].every((id) => orders.logOn(id).sizeBytes === sizeBytes / 3));
});

test('a dry run counts held records as possible losses, and as sure ones if the change ends the hold', async () => {
  const { cluster, time, work, preview } = await simulateBacklog({ 'segment.ms': '100' });
  await work(1);
  await time.runFor(LONG_MS);
  expect(await preview({ 'retention.ms': '1000' })).toMatchObject({ records: 1, maxRecords: 3 });
  expect(await preview({ 'cleanup.policy': 'compact' })).toMatchObject({ records: 0, maxRecords: 3 });
  expect(await preview({ 'retention.wait.for.queues': 'false' })).toMatchObject({
    records: 0,
    maxRecords: 0,
  });

  await cluster.call((broker) => broker.alterTopic('orders', { config: { 'retention.ms': '1000' } }));
  await time.runFor(LONG_MS);
  expect(await preview({ 'retention.wait.for.queues': 'false' })).toMatchObject({
    records: 2,
    maxRecords: 2,
  });
});
