import { expect, test } from 'vitest';
import { createPartitions, simulatePartition } from '../simulation/partition.ts';

test("idle readers that came at different times do not delay a busy partition's reader", async () => {
  const { cluster, orders, time } = await simulatePartition({ brokers: 2 });
  const wide = await createPartitions(cluster, { name: 'wide', partitions: 100, replicationFactor: 1 });
  const idle = [];
  for (const partition of wide.filter(({ state }) => state.leader === 1)) {
    idle.push(partition.fetch(0, { via: 2, waitMs: 15_000 }));
    await time.runFor(90);
  }
  await time.runFor(6000);

  for (let offset = 0; offset < 3; offset++) {
    const read = orders.fetch(offset, { via: 2, waitMs: 1000 });
    await time.runFor(10);
    await orders.write('news', { via: 1 });
    const startMs = time.monotonicMs();
    expect((await time.settle(read)).values).toEqual(['news']);
    expect(time.monotonicMs() - startMs).toBeLessThan(20);
  }
  await time.settle(Promise.all(idle));
});

test("reads that wait for a partition's replicas leave the leader's slots to other partitions", async () => {
  const { cluster, orders, network, time } = await simulatePartition();
  const strict = await createPartitions(cluster, {
    name: 'strict',
    partitions: 20,
    assignments: Array(20).fill([3, 1, 2]),
    config: { 'min.insync.replicas': '3' },
  });
  await orders.write('own');
  // Broker 1 gets these records, and never hears that they are committed.
  const release = network.impose(
    'hold',
    ({ route, from }) => route === 'replica-fetch' && from === 'broker-2',
  );
  for (const partition of strict) await partition.write('tail', { via: 3, acks: 1 });
  await time.runFor(50);
  cluster.kill(3);
  release();
  await time.runUntil(() => strict.every((partition) => partition.replicaOn(1).leadership));
  await time.runFor(500);

  const crowd = strict.flatMap((partition) => [1, 2, 3, 4].map(() => partition.fetch(0, { via: 1 })));
  await time.runFor(10);
  const startMs = time.monotonicMs();
  expect((await time.settle(orders.fetch(0, { via: 1 }))).values).toEqual(['own']);
  expect(time.monotonicMs() - startMs).toBeLessThan(100);
  await time.settle(Promise.allSettled(crowd));
});
