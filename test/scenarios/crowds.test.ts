import { expect, test } from 'vitest';
import { createPartitions, simulatePartition } from '../simulation/partition.ts';
import { countCalls } from '../simulation/world/count-calls.ts';

test('readers that wait through another broker share one call, and all get the record', async () => {
  const { orders, network, time } = await simulatePartition();
  const polls = countCalls(network, 'await-records');
  const reads = Promise.all(Array.from({ length: 100 }, () => orders.fetch(0, { via: 2, waitMs: 4000 })));
  await time.runFor(2000);
  expect(polls.count).toBe(1);

  const leaderReads = countCalls(network, 'leader-read');
  await orders.write('news');
  expect((await time.settle(reads)).map(({ values }) => values)).toEqual(Array(100).fill(['news']));
  expect(leaderReads.count).toBe(1);
});

test('readers that want the same records share reads, and each counts in the bytes read', async () => {
  const { cluster, orders, network, time } = await simulatePartition();
  await orders.write('news');
  const reads = countCalls(network, 'leader-read');
  const results = await time.settle(
    Promise.all(Array.from({ length: 100 }, () => orders.fetch(0, { via: 2 }))),
  );
  expect(results.map(({ values }) => values)).toEqual(Array(100).fill(['news']));
  expect(reads.count).toBeLessThan(10);
  const { brokers } = await cluster.call(({ monitoring }) => monitoring.describeTraffic());
  const bytesOut = brokers.flatMap(({ topics }) => topics).reduce((sum, topic) => sum + topic.bytesOut, 0);
  expect(bytesOut).toBe(100 * results[0].batches.length);
});

test('a reader does not share a read that began before its own write', async () => {
  const { orders, network, time } = await simulatePartition();
  const release = network.impose('hold', ({ route, isReply }) => route === 'leader-read' && isReply);
  const early = orders.fetch(0, { via: 2 });
  await time.runFor(50);
  await orders.write('news');
  const late = orders.fetch(0, { via: 2 });
  await time.runFor(50);
  release();
  expect((await time.settle(Promise.all([early, late]))).map(({ values }) => values)).toEqual([[], ['news']]);
});

test('a quiet reader of a whole topic waits on, until the topic grows', async () => {
  const { cluster, orders, time } = await simulatePartition();
  const { id: topicId } = await cluster.call(({ consumers }) => consumers.findTopic(orders.topic));
  const limits = { maxRecords: 10, maxBytes: 1000, minBytes: 1, waitMs: 100, quietWaitMs: 15_000 };
  let isOver = false;
  void cluster
    .ask(2, ({ consumers }) =>
      consumers.readMany([{ topic: orders.topic, topicId, partition: 0, offset: 0 }], limits),
    )
    .then(() => (isOver = true));
  await time.runFor(6000);
  expect(isOver).toBe(false);
  await cluster.call((broker) => broker.alterTopic(orders.topic, { partitions: 2 }));
  await time.runFor(200);
  expect(isOver).toBe(true);
});

test('readers that wait on many partitions share calls too', async () => {
  const { cluster, network, time } = await simulatePartition({ brokers: 2 });
  const wide = await createPartitions(cluster, { name: 'wide', partitions: 120, replicationFactor: 1 });
  const remote = wide.filter(({ state }) => state.leader === 1);
  const polls = countCalls(network, 'await-records');
  const reads = remote.map((partition) => partition.fetch(0, { via: 2, waitMs: 4000 }));
  await time.runFor(1000);
  expect(polls.count).toBeGreaterThan(0);
  expect(polls.count).toBeLessThan(40);

  const startMs = time.monotonicMs();
  await remote.at(-1).write('news');
  expect((await time.settle(reads.at(-1))).values).toEqual(['news']);
  expect(time.monotonicMs() - startMs).toBeLessThan(1000);
  await time.settle(Promise.all(reads));
});

test("a crowd on one partition is served a few reads at a time, and does not hold up another's reader", async () => {
  const { cluster, orders, network, time } = await simulatePartition();
  const others = await createPartitions(cluster, { name: 'other', partitions: 3 });
  const other = others.find(({ state }) => state.leader === 1);
  await other.write('own');
  const release = network.impose('hold', ({ route, from }) => route === 'leader-read' && from === 'broker-2');
  let servedCount = 0;
  const crowd = Array.from({ length: 100 }, (_, index) =>
    orders.fetch(0, { via: 2, maxBytes: 1000 + index }).then(() => servedCount++),
  );
  await time.runFor(100);
  const read = other.fetch(0, { via: 2 }).then(({ values }) => ({ values, servedCount }));
  release();

  const result = await time.settle(read);
  expect(result.values).toEqual(['own']);
  expect(result.servedCount).toBeLessThan(30);
  await time.settle(Promise.all(crowd));
});

test('acks=1 is slowed down once it is far ahead of the followers, and goes on when they catch up', async () => {
  const { orders, network, time } = await simulatePartition();
  const release = network.impose('hold', ({ route }) => route === 'replica-fetch');
  const value = 'x'.repeat(1_000_000);
  let answeredCount = 0;
  const writes = Array.from({ length: 20 }, () =>
    orders.send(value, { via: 1, acks: 1 }).then(() => answeredCount++),
  );
  await time.runFor(500);
  expect(answeredCount).toBe(17);

  release();
  await time.settle(Promise.all(writes));
  expect(orders.logOn(1).endOffset).toBe(20);
});
