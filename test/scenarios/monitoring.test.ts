import { expect, test } from 'vitest';
import { simulatePartition } from '../simulation/partition.ts';

test('a silent broker is left out of the traffic, and holds it up for two seconds at most', async () => {
  const { cluster, orders, time } = await simulatePartition();
  await time.settle(orders.send('a', { via: 2 }));
  cluster.isolate(3);
  const traffic = cluster.ask(2, (broker) => broker.monitoring.describeTraffic());
  expect((await time.settle(traffic, 2100)).brokers).toMatchObject([
    { id: 1, topics: [{ topic: 'orders', recordsIn: 1 }] },
    { id: 2, topics: [{ topic: 'orders', recordsIn: 0 }] },
  ]);
});

test("a topic's counters start again with a new topic of its name", async () => {
  const { cluster, orders, time } = await simulatePartition();
  await time.settle(orders.send('a', { via: 2 }));
  await cluster.call((broker) => broker.deleteTopic('orders'));
  await cluster.call((broker) => broker.createTopic({ name: 'orders' }));
  const { brokers } = await cluster.call((broker) => broker.monitoring.describeTraffic());
  expect(brokers.flatMap(({ topics }) => topics.map(({ recordsIn }) => recordsIn))).toEqual([0, 0, 0]);
});

test('a broker that has returned is ready at once, and in sync only once it is back in the ISR', async () => {
  const { cluster, orders, network, time } = await simulatePartition();
  await cluster.stop(3);
  network.impose('drop', ({ from, to }) => from === 'broker-3' && to === 'broker-1');
  await cluster.start(3);
  await time.runFor(2000);
  const { monitoring } = cluster.broker(3);
  expect([cluster.isReady(3), monitoring.whyNotInSync()]).toEqual([
    true,
    expect.stringContaining('catch up'),
  ]);
  network.heal();
  await time.runUntil(() => monitoring.whyNotInSync() === undefined);
  expect(orders.isr).toContain(3);
});

test('a broker keeps the counts of a partition that has moved away from it', async () => {
  const { cluster, orders, time } = await simulatePartition();
  await time.settle(orders.send('a', { via: 2 }));
  await cluster.call((broker) =>
    broker.moves.reassign([{ topic: 'orders', partition: 0, replicas: [2, 3] }]),
  );
  await time.runUntil(() => orders.replicaOn(1) === undefined);
  await time.settle(orders.send('b', { via: 2 }));
  const { brokers } = await cluster.call((broker) => broker.monitoring.describeTraffic());
  expect(brokers.flatMap(({ topics }) => topics.map(({ recordsIn }) => recordsIn))).toEqual([1, 1, 0]);
});
