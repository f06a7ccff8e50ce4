import { EPOCHS_PER_STORE_GENERATION } from '@highwater/metadata';
import { expect, test } from 'vitest';
import { LOG_DIR, simulateCluster } from '../simulation/cluster.ts';
import { coordinatorPartition, createPartitions, simulatePartition } from '../simulation/partition.ts';
import { STORE } from '../simulation/world/network.ts';

const clusterIdOn = (cluster, id) => cluster.broker(id).describeCluster('PLAINTEXT').clusterId;

test('brokers serve on while the store is away, and nobody is declared dead when it returns', async () => {
  const { cluster, orders, time } = await simulatePartition();
  const before = orders.state;
  const reconnect = cluster.isolate(STORE);
  await time.runFor(20_000);
  expect(await orders.write('meanwhile', { via: 2 })).toBe(0);
  expect(await orders.read({ via: 3 })).toEqual(['meanwhile']);

  // The controller is back first, and sees no broker's lease.
  const reconnectBrokers = cluster.network.impose(
    'drop',
    ({ from, to }) => from.startsWith('broker') && to === STORE,
  );
  const { promise: won, resolve } = deferred();
  cluster.network.impose(
    'drop',
    ({ to, route }) => to === 'controller-1' && route === 'acquireLease' && resolve(),
  );
  reconnect();
  await time.settle(won);
  reconnectBrokers();
  await time.runFor(10_000);
  expect(orders.state).toEqual(before);
});

function deferred() {
  let resolve = () => false;
  const promise = new Promise((settle) => {
    resolve = () => Boolean(settle(undefined));
  });
  return { promise, resolve };
}

test('nothing is committed until the whole ISR holds the current state', async () => {
  const { cluster, orders, time, network } = await simulatePartition();
  const release = network.impose(
    'hold',
    ({ from, to, route }) => from === STORE && to === 'broker-2' && route === 'read',
  );
  cluster.kill(3);
  await time.runUntil(() => orders.isr.length === 2);

  let answer: unknown;
  orders.send('held back').then((result) => (answer = result));
  await time.runFor(1000);
  expect(orders.logOn(2)?.syncedOffset).toBe(1);
  expect(answer).toBeUndefined();

  release();
  await time.runUntil(() => answer === 0);
});

test('a store that forgot an ISR change does not elect the stale replica', async () => {
  const { cluster, orders, time } = await simulatePartition();
  const beforeShrink = cluster.store.save();
  cluster.kill(2);
  await orders.write('acknowledged');
  cluster.cutPower(1, 3);
  // A controller that stayed up would see that broker 2 is down, and drop it from the ISR again.
  cluster.kill('controller-1');
  cluster.store.restore(beforeShrink);

  void cluster.launch(2);
  await time.runFor(500);
  await cluster.start('controller-1');
  await time.runFor(10_000);
  expect(orders.replicaOn(2)?.leadership).toBeUndefined();

  await cluster.start(3);
  await time.runUntil(() => orders.state.generation === 1 && orders.isr.length === 2);
  expect(await orders.read()).toEqual(['acknowledged']);
  expect(orders.state.leader).toBe(3);
  expect(orders.state.leader_epoch).toBeGreaterThanOrEqual(EPOCHS_PER_STORE_GENERATION);
});

test('after a rollback to before an ISR change, the follower that stayed in sync succeeds a dead leader', async () => {
  const { cluster, orders, time } = await simulatePartition();
  const beforeShrink = cluster.store.save();
  cluster.kill(2);
  await orders.write('acknowledged');
  expect(orders.isr).toEqual([1, 3]);

  // Otherwise broker 3 would repair the store before the stale follower is back.
  const release = cluster.isolate(3);
  cluster.store.restore(beforeShrink);
  cluster.kill(1, 'controller-1');
  void cluster.launch(2);
  await time.runFor(500);
  await cluster.start('controller-1');
  await time.runFor(10_000);
  expect(orders.replicaOn(2)?.leadership).toBeUndefined();

  release();
  await time.runUntil(() => orders.state.leader === 3 && orders.isr.length === 2);
  expect(await orders.write('later')).toBe(1);
  expect(await orders.valuesOn(2)).toEqual(['acknowledged', 'later']);
});

test("a broker on a new disk does not count towards a new generation's quorum", async () => {
  const { cluster, orders, time } = await simulatePartition();
  cluster.kill(2);
  await orders.write('acknowledged');
  cluster.kill(1, 3);
  cluster.replaceDisk(3);
  cluster.store.flush();

  await cluster.start(2, 3);
  await time.runFor(10_000);
  expect(orders.replicaOn(2)?.leadership).toBeUndefined();

  await cluster.start(1);
  await time.runUntil(() => orders.isHealthy);
  expect(await orders.valuesOn(3)).toEqual(['acknowledged']);
});

test.each(['running', 'stopped'])(
  'a store wiped while the cluster is %s gets its id, topics and settings back',
  async (when) => {
    const { cluster, orders, time } = await simulatePartition({
      topic: { config: { 'retention.ms': '-1' } },
    });
    await orders.write('kept');
    await createPartitions(cluster, { name: 'gone' });
    await time.settle(cluster.ask(1, (broker) => broker.deleteTopic('gone')));
    const [clusterId, before] = [clusterIdOn(cluster, 1), await cluster.readStore()];

    if (when === 'stopped') cluster.kill('controller-1', 1, 2, 3);
    cluster.store.flush();
    if (when === 'stopped') await cluster.start('controller-1', 1, 2, 3);
    await time.runUntil(() => orders.state.generation === 1 && orders.isHealthy);

    const after = await cluster.readStore();
    expect(after.image.topics).toEqual(before.image.topics);
    expect(JSON.parse(after.values.get('/cluster/id') as string)).toEqual({
      format_version: 2,
      id: clusterId,
    });
    expect(after.values.get('/cluster/secret')).not.toBe(before.values.get('/cluster/secret'));
    expect(await orders.write('more', { via: 3 })).toBe(1);
    expect(await createPartitions(cluster, { name: 'new' })).toHaveLength(1);
  },
);

test('a new cluster id with no data behind it yields to an old one', async () => {
  const { cluster, orders, time } = await simulatePartition();
  await orders.write('kept');
  const oldId = clusterIdOn(cluster, 1);
  cluster.kill(1, 2, 3);
  cluster.replaceDisk(3);
  cluster.store.flush();

  // One that remembers the old cluster makes no new one.
  cluster.kill('controller-1');
  await cluster.start('controller-1', 3);
  expect(clusterIdOn(cluster, 3)).not.toBe(oldId);
  await cluster.start(1, 2);
  await time.runUntil(() => orders.isHealthy);
  expect(clusterIdOn(cluster, 3)).toBe(oldId);
  expect(await orders.valuesOn(3)).toEqual(['kept']);
});

test('a broker that lost its journal, and is first back after the store was wiped, does not start afresh', async () => {
  const { cluster, orders, time } = await simulatePartition();
  await orders.write('kept');
  const coordinator = await coordinatorPartition(cluster);
  cluster.kill(1, 2, 3);
  cluster.disk(3).replaceFile(`${LOG_DIR}/metadata.journal`, Buffer.from('damaged'));
  cluster.store.flush();

  await cluster.start(3);
  await time.runFor(6000);
  expect(cluster.broker(3).whyNotReady()).toMatch(/waits for the metadata to be restored/);
  expect((await cluster.readStore()).image.topics.size).toBe(0);
  await cluster.start(1, 2);
  await time.runUntil(() => orders.isHealthy && coordinator.isHealthy);
  expect(await orders.read({ via: 3 })).toEqual(['kept']);
});

test("a broker refuses another cluster's store, and keeps its files", async () => {
  const cluster = await simulateCluster({ brokers: 2 });
  const [orders] = await createPartitions(cluster, { name: 'orders', replicationFactor: 1 });
  await orders.write('kept');
  const original = cluster.store.save();
  cluster.kill(1, 2);
  cluster.replaceDisk(2);
  cluster.store.flush();
  // One that remembers the old cluster makes no new one.
  cluster.kill('controller-1');
  await cluster.start('controller-1', 2);
  await createPartitions(cluster, { name: 'other', replicationFactor: 1 }, 2);

  await expect(cluster.start(1)).rejects.toThrow(/belongs to cluster .* Check metadata.url and log.dirs/);

  cluster.kill(1, 2);
  cluster.store.restore(original);
  await cluster.start(1);
  await cluster.time.runUntil(() => orders.isHealthy);
  expect(await orders.read()).toEqual(['kept']);
});

test('a topic that is merely missing from the store keeps its records', async () => {
  const { cluster, orders, time } = await simulatePartition();
  await orders.write('kept');
  const store = cluster.store.connect();
  const { cursor, changes } = await store.read({ after: undefined, waitMs: 0, leasePrefixes: [] });
  const removals = changes
    .filter(([key]) => key.startsWith('/brokers/topics/'))
    .map(([key]) => [key, null] as const);
  expect(await store.transact(cursor, removals)).toBe(true);

  await time.runFor(2000);
  expect(await orders.read({ via: 2 })).toEqual(['kept']);
});

test('a blank broker that is the first to reach a wiped store is not made a cluster of its own', async () => {
  const { cluster, orders, time, network } = await simulatePartition();
  await orders.write('acknowledged');
  cluster.kill(3);
  cluster.replaceDisk(3);
  const reconnect = network.impose('drop', ({ from, to }) => /broker-[12]/.test(from) && to === STORE);
  cluster.store.flush();
  void cluster.launch(3);
  await time.runFor(10_000);
  expect(cluster.isReady(3)).toBe(false);
  expect(cluster.logged(/waiting for a broker that has data/)).toHaveLength(1);

  reconnect();
  await time.runUntil(() => cluster.isReady(3));
  expect(await orders.read({ via: 3 })).toEqual(['acknowledged']);
});
