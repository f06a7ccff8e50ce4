import { expect, test } from 'vitest';
import { simulateCluster } from '../simulation/cluster.ts';
import { createPartitions, simulatePartition } from '../simulation/partition.ts';

test('a killed leader is replaced long before its lease runs out', async () => {
  const { cluster, orders, time } = await simulatePartition();
  cluster.kill(1);
  await time.runUntil(() => orders.state.leader === 2, 100);
});

test('a frozen leader is replaced when its lease runs out, and follows when it wakes', async () => {
  const { cluster, orders, time } = await simulatePartition();
  cluster.process(1).freeze();
  expect(await time.settle(orders.send('meanwhile', { via: 3 }), 4500)).toBe(0);

  cluster.process(1).thaw();
  await time.runUntil(() => orders.isHealthy);
  expect(orders.state.leader).toBe(2);
});

test('a stopping broker hands its leaderships over first, and gets them back when it returns', async () => {
  const cluster = await simulateCluster();
  const partitions = await createPartitions(cluster, { name: 'orders', partitions: 6 });
  const leaders = () => partitions.map(({ state }) => state.leader);
  const preferred = leaders();

  await cluster.time.settle(cluster.ask(1, (broker) => broker.handOver()));
  expect(leaders().sort()).toEqual([2, 2, 2, 3, 3, 3]);

  await cluster.stop(1);
  await cluster.start(1);
  await cluster.time.runUntil(() => String(leaders()) === String(preferred));
});

test('a standby takes over from a killed controller at once', async () => {
  const { cluster, orders, time } = await simulatePartition({ controllers: 2 });
  await time.runFor(1000);
  const { activeController } = await cluster.readStore();
  cluster.kill(activeController as string, 1);

  expect(await time.settle(orders.send('both died'), 500)).toBe(0);
  expect(orders.state.controller_epoch).toBe(2);
});

test('a frozen controller that wakes after losing its place changes nothing', async () => {
  const { cluster, orders, time } = await simulatePartition({ controllers: 2 });
  const old = cluster.process((await cluster.readStore()).activeController as string);
  old.freeze();
  // Its connection to broker 2 drops meanwhile, so it wakes believing that broker dead.
  cluster.kill(2);
  await cluster.start(2);
  await time.runUntil(() => orders.isHealthy);
  await time.runFor(4000);
  const before = await cluster.readStore();

  old.thaw();
  await time.runFor(5000);
  expect((await cluster.readStore()).values).toEqual(before.values);
});

test('a restarted leader leads only in a new epoch', async () => {
  const { cluster, orders, time } = await simulatePartition();
  cluster.kill('controller-1', 1);
  void cluster.launch(1);
  await time.runFor(2000);
  expect(orders.stateOn(1)).toMatchObject({ leader: 1, leader_epoch: 0 });
  expect(orders.logOn(1)).toBeDefined();
  expect(orders.replicaOn(1)?.leadership).toBeUndefined();

  await cluster.start('controller-1');
  expect(await orders.write('again', { via: 2 })).toBe(0);
  expect(orders.state.leader_epoch).toBeGreaterThan(0);
});

test('a topic can be created while a broker is down, which later fills its replicas', async () => {
  const { cluster, time } = await simulatePartition();
  cluster.kill(3);
  await time.runUntil(() => !cluster.broker(1)?.metadata.image.isLive(3));
  const partitions = await createPartitions(cluster, { name: 'late', partitions: 3 });
  for (const partition of partitions) expect(await partition.write('early')).toBe(0);

  await cluster.start(3);
  await time.runUntil(() => partitions.every((partition) => partition.isHealthy));
  expect(cluster.logged(/no longer sure|may be lost/)).toEqual([]);
});

test('a create whose reply was lost succeeds once', async () => {
  const { cluster, network } = await simulatePartition();
  let replies = 0;
  network.impose('drop', ({ route, isReply }) => route === 'create-topic' && isReply && ++replies === 1);
  expect(await createPartitions(cluster, { name: 'once', partitions: 2 })).toHaveLength(2);
  expect(replies).toBe(2);
});

test('a topic that is deleted and made again while a broker is down starts empty on that broker', async () => {
  const { cluster, orders, time } = await simulatePartition();
  await orders.write('of the old topic');
  cluster.kill(3);
  await time.settle(cluster.ask(1, (broker) => broker.deleteTopic('orders')));
  const [again] = await createPartitions(cluster, { name: 'orders' });
  await again.write('of the new topic');

  await cluster.start(3);
  await time.runUntil(() => again.isHealthy);
  expect(await again.valuesOn(3)).toEqual(['of the new topic']);
  expect(cluster.logged(/aside/)).toEqual([]);
});

test('delete.topic.enable=false refuses a deletion', async () => {
  const { cluster, time } = await simulatePartition({ config: { 'delete.topic.enable': 'false' } });
  const deleted = cluster.ask(1, (broker) => broker.deleteTopic('orders'));
  await expect(time.settle(deleted)).rejects.toMatchObject({ code: 'TOPIC_DELETION_DISABLED' });
});

test('a lower minimum takes effect only once enough replicas have heard of it', async () => {
  const { cluster, orders, time } = await simulatePartition();
  cluster.kill(2, 3);
  await time.runUntil(() => orders.isr.length === 1);
  await time.settle(
    cluster.ask(1, (broker) => broker.alterTopic('orders', { config: { 'min.insync.replicas': '1' } })),
  );
  await time.runFor(2000);
  expect(orders.state).toMatchObject({ min_isr: 2, joint: { min_isr: 1 } });

  await cluster.start(2);
  await time.runUntil(() => orders.state.min_isr === 1);
  cluster.kill(2);
  expect(await orders.write('alone')).toBe(0);
});

test("a broker's min.insync.replicas is the default for its topics, capped at the replica count", async () => {
  const { cluster, orders } = await simulatePartition({ config: { 'min.insync.replicas': '3' } });
  const [small] = await createPartitions(cluster, { name: 'small', replicationFactor: 2 });
  expect([orders.state.min_isr, small.state.min_isr]).toEqual([3, 2]);
});

test('a second broker with the same id is refused', async () => {
  const { cluster, orders } = await simulatePartition();
  cluster.replaceDisk(3);
  await expect(cluster.start(3)).rejects.toThrow(/Another running broker has broker.id=3/);
  expect(orders.isr).toEqual([1, 2, 3]);
});

test('a leader that is cut off together with the active controller is replaced in one lease period', async () => {
  const { cluster, orders, time } = await simulatePartition({ controllers: 2 });
  await time.runFor(5000);
  cluster.isolate((await cluster.readStore()).activeController);
  cluster.isolate(1);
  const startMs = time.nowMs;
  expect(await orders.write('a', { via: 2 })).toBe(0);
  expect(time.nowMs - startMs).toBeLessThan(5500);
});
