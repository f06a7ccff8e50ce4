import { MemoryStore } from '@highwater/metadata/memory';
import { expect, test } from 'vitest';
import { SimulatedCluster, simulateCluster } from '../simulation/cluster.ts';
import { coordinatorPartition, createPartitions, simulatePartition } from '../simulation/partition.ts';
import { STORE } from '../simulation/world/network.ts';

test('a write through a broker that hears of two elections late is stored once', async () => {
  const { cluster, orders, time, network } = await simulatePartition({
    brokers: 4,
    topic: { replicationFactor: 3 },
  });
  await orders.write('a', { via: 4 });
  const releaseDisk = cluster.disk(4).holdSyncs();
  cluster.process(1).freeze();
  await time.runUntil(() => orders.state.leader === 2);
  cluster.process(1).thaw();
  await time.runUntil(() => orders.isHealthy);
  // Broker 2 goes on thinking that it leads, and only broker 4 can reach it.
  const mend = network.impose(
    'drop',
    ({ from, to }) => [from, to].includes('broker-2') && ![from, to].includes('broker-4'),
  );
  await time.runUntil(() => orders.state.leader === 1 && orders.replicaOn(1)?.leadership);

  const sent = [orders.send('b', { via: 4 })];
  await time.runFor(50);
  const releaseReply = network.impose(
    'hold',
    ({ from, route, isReply }) => from === 'broker-1' && isReply && route === 'append',
  );
  sent.push(orders.send('c', { via: 4 }));
  await time.runFor(50);
  const releaseStore = network.impose('hold', ({ from, to }) => from === STORE && to === 'broker-4');
  releaseDisk();
  await time.runFor(50);
  releaseStore();
  releaseReply();
  await time.settle(Promise.all(sent));
  mend();
  expect(await orders.read({ via: 1 })).toEqual(['a', 'b', 'c']);
});

test('a leader that was replaced without hearing of it does not deny what its successor committed', async () => {
  const { cluster, orders, time, network } = await simulatePartition();
  await orders.write('a');
  network.impose('drop', ({ from, to }) => from === 'broker-1' && to === STORE);
  await time.runUntil(() => orders.stateOn(2)?.leader === 2);
  await orders.write(['b', 'c', 'd'], { via: 2 });

  for (const position of [3, 'latest'] as const) {
    await expect(time.settle(orders.fetch(position, { via: 1 }))).rejects.toMatchObject({ retriable: true });
  }
  expect(cluster.broker(1).whyNotReady()).toMatch(/may have been replaced/);
});

test.each([
  ['has refilled from a later start', 2, 1],
  ['still has what an in-sync follower has deleted', 3, 20],
])('offsets are not used again when a new leader %s', async (_, refilled, count) => {
  const { cluster, orders, time } = await simulatePartition({
    topic: { config: { 'retention.ms': '5000' } },
    config: { 'replica.fetch.max.bytes': '1024' },
    brokerConfig: { 1: { 'log.retention.check.interval.ms': '1000' } },
  });
  cluster.kill(refilled);
  for (let written = 0; written < count; written++) await orders.write('x'.repeat(1000));
  // The other follower does not hear of the new start.
  const other = 5 - refilled;
  await time.runFor(1000);
  cluster.kill(other);
  await time.runUntil(() => orders.logOn(1)?.startOffset === count);
  await cluster.start(refilled);
  await time.runUntil(() => orders.isr.length === 2);
  await cluster.start(other);
  await time.runUntil(() => orders.isHealthy);

  let lowestEnd = count;
  time.afterStep = () => {
    lowestEnd = Math.min(lowestEnd, ...orders.isr.map((id) => orders.logOn(id)?.endOffset ?? count));
  };
  cluster.kill(1);
  expect(await orders.write('next')).toBe(count);
  expect(lowestEnd).toBe(count);
});

/** The store is wiped, and the brokers that are up are one that never heard of `orders` and a blank one. */
async function forgetTopic() {
  const cluster = await simulateCluster();
  await createPartitions(cluster, { name: 'known-to-all' });
  cluster.kill(2);
  await cluster.time.runFor(500);
  const [orders] = await createPartitions(cluster, { name: 'orders' });
  await orders.write('acknowledged');
  cluster.kill(1, 3);
  cluster.replaceDisk(3);
  cluster.store.flush();
  await cluster.start(2, 3);
  return { cluster, orders };
}

test('a blank disk does not vouch that a topic never existed', async () => {
  const { cluster, orders } = await forgetTopic();

  await expect(orders.write('later', { via: 2 })).rejects.toMatchObject({ retriable: true });
  await cluster.start(1);
  await cluster.time.runUntil(() => orders.isHealthy);
  expect(await orders.read()).toEqual(['acknowledged']);
});

test('a blank disk does not become a witness by following a store that was never restored', async () => {
  const { cluster, orders } = await forgetTopic();

  // A restart of the store that loses nothing, and begins another generation.
  cluster.store.restore(cluster.store.save());
  await cluster.time.runFor(10_000);
  const created = await createPartitions(cluster, { name: 'orders' }, 2).catch((error) => error);
  await cluster.start(1);
  await cluster.time.runFor(10_000);
  expect(await orders.read()).toEqual(['acknowledged']);
  expect(created).toMatchObject({ retriable: true });
});

test('a topic is not created where only a minority would know of it', async () => {
  const cluster = await simulateCluster({ brokers: 5 });
  cluster.kill(3, 4, 5);
  await cluster.time.runFor(500);
  await expect(createPartitions(cluster, { name: 'orders' })).rejects.toThrow('Start broker 3 or 4 or 5');
});

test('partitions are not added where only a minority would know of them', async () => {
  const cluster = await simulateCluster({ brokers: 5 });
  await createPartitions(cluster, { name: 'orders', replicationFactor: 3 });
  cluster.kill(1, 4, 5);
  await cluster.time.runFor(500);
  await expect(cluster.call((broker) => broker.alterTopic('orders', { partitions: 2 }))).rejects.toThrow(
    'Start broker 1 or 4 or 5',
  );
});

test('a partition that waits for a new generation names the broker that it needs', async () => {
  const { cluster, orders, time } = await simulatePartition({ topic: { replicationFactor: 2 } });
  cluster.kill(1);
  await orders.write('a', { via: 2 });
  cluster.store.restore(cluster.store.save());
  await time.runFor(1000);
  expect(await orders.write('b', { via: 2 })).toBe(1);

  await cluster.stop(2);
  await cluster.start(2);
  expect(await orders.write('c', { via: 2 })).toMatchObject({
    message: expect.stringContaining('waits for broker 1'),
  });
  expect(
    (await cluster.call((broker) => broker.describeTopic('orders'))).partitions[0].offline?.waitingFor,
  ).toEqual([1]);
  await cluster.start(1);
  expect(await orders.write('c', { via: 2 })).toBe(2);
});

test('a replica that hears of its addition before the leader does still joins the ISR', async () => {
  const cluster = new SimulatedCluster({});
  await cluster.start('controller-1', 1);
  const state = await coordinatorPartition(cluster);
  const release = cluster.network.impose(
    'hold',
    ({ from, to, route }) => from === STORE && to === 'broker-1' && route === 'read',
  );
  await cluster.start(2);
  await cluster.time.runFor(200);
  expect(state.stateOn(2)?.move?.copying).toEqual([2]);
  release();
  await cluster.time.runUntil(() => state.isr.length === 2, 2000);
});

test('a read through a broker that has missed a new secret fails in a way that can be retried', async () => {
  const { cluster, orders, time, network } = await simulatePartition({
    config: { 'request.timeout.ms': '1000' },
  });
  network.impose('drop', ({ from, to }) => from === STORE && to === 'broker-2');
  cluster.store.flush();
  await time.runFor(500);
  await expect(time.settle(orders.fetch(0, { via: 2 }))).rejects.toMatchObject({
    code: 'BROKER_NOT_AVAILABLE',
  });
});

test('a replica that lost its folder while no controller watched is incomplete until it has refilled', async () => {
  const { cluster, orders, time, network } = await simulatePartition({
    config: { 'replica.fetch.max.bytes': '1' },
  });
  const values = Array.from({ length: 10 }, (_, index) => `${index}`);
  for (const value of values) await orders.write(value);
  cluster.kill('controller-1', 2);
  cluster.disk(2).removePath(orders.folder);
  network.impose(
    'drop',
    ({ from, route }) => from === 'broker-2' && route === 'replica-fetch' && orders.logOn(2)?.endOffset > 1,
  );
  const starting = cluster.launch(2);
  await time.runUntil(() => orders.logOn(2)?.endOffset > 1);

  cluster.kill(1);
  await cluster.start('controller-1');
  await time.settle(starting);
  // Fetches that were already on their way may have brought a little more.
  expect(orders.logOn(2).endOffset).toBeLessThan(values.length);
  network.heal();
  await time.runUntil(() => orders.isr.length === 2);
  expect(await orders.read({ via: 3 })).toEqual(values);
});

test('a topic that was created just as a majority was cut off takes no write until half know of it', async () => {
  const cluster = await simulateCluster({ brokers: 5, config: { 'request.timeout.ms': '3000' } });
  const mends = [3, 4, 5].map((id) => cluster.isolate(id));
  const [orders] = await createPartitions(cluster, { name: 'orders', replicationFactor: 3 });
  await cluster.time.runFor(8000);
  expect(await orders.write('early', { via: 1 })).toMatchObject({
    outcome: 'rejected',
    message: expect.stringContaining('half of the brokers'),
  });
  mends[2]();
  await cluster.time.runFor(8000);
  expect(await orders.write('known', { via: 1 })).toBe(0);
});

test('a wiped broker does not help the old side of a split store to commit', async () => {
  const { cluster, orders, time, network } = await simulatePartition({ controllers: 2 });
  const { activeController } = await cluster.readStore();
  const store = new MemoryStore(time, 'other');
  store.restore(cluster.store.save());
  const names = [cluster.controllerNames.find((name) => name !== activeController), 'broker-2', 'broker-3'];
  cluster.split = { store, names };
  const mend = network.impose(
    'drop',
    ({ from, to }) => from !== STORE && to !== STORE && names.includes(from) !== names.includes(to),
  );
  await time.runFor(20_000);
  expect(await orders.write('new side', { via: 2 })).toBe(0);

  cluster.kill(3);
  cluster.replaceDisk(3);
  names.pop();
  await cluster.start(3);
  await time.runFor(20_000);
  expect(await orders.write('old side', { via: 1 })).toMatchObject({
    outcome: 'rejected',
    message: expect.stringContaining('Start broker 2.'),
  });

  cluster.store = store;
  cluster.split = undefined;
  mend();
  await time.runUntil(() => orders.isr.length === 3);
  expect(await orders.read()).toEqual(['new side']);
});

test('a wiped broker does not deny a topic while the store is still being restored', async () => {
  const { cluster, orders, time, network } = await simulatePartition({
    config: { 'request.timeout.ms': '1000' },
  });
  await orders.write('a');
  cluster.kill(3);
  cluster.replaceDisk(3);
  const release = network.impose('hold', ({ route, to }) => route === 'report-image' && to !== 'broker-3');
  cluster.store.flush();
  await time.runFor(500);
  await cluster.start(3);
  await expect(orders.read({ via: 3 })).rejects.toMatchObject({ code: 'BROKER_NOT_AVAILABLE' });
  release();
  await time.runUntil(() => cluster.isReady(3));
  expect(await orders.read({ via: 3 })).toEqual(['a']);
});
