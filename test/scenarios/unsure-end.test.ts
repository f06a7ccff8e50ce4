import { expect, test } from 'vitest';
import { simulatePartition } from '../simulation/partition.ts';

const VALUES = ['a', 'b', 'c', 'd'];

async function crashAllAndStartOne(idleMs: number) {
  const { cluster, orders, time } = await simulatePartition();
  for (const value of VALUES) await orders.write(value);
  expect(await orders.read()).toEqual(VALUES);
  await time.runFor(idleMs);
  cluster.kill('controller-1', 1, 2, 3);
  await cluster.start('controller-1', 2);
  await time.runUntil(() => orders.replicaOn(2)?.leadership);
  await time.runFor(2000);
  return { cluster, orders, time };
}

test('a lone broker that is unsure of the end shows none, until a second is up', async () => {
  const { cluster, orders, time } = await crashAllAndStartOne(0);
  for (const position of ['earliest', 'latest', 0, 3] as const) {
    await expect(time.settle(orders.fetch(position))).rejects.toMatchObject({
      code: 'OFFSET_NOT_AVAILABLE',
      retriable: true,
    });
  }
  const { partitions } = await cluster.call((broker) => broker.describeTopic('orders'));
  expect(partitions[0]).toMatchObject({ leader: 2, highWatermark: null, lastStableOffset: null });

  await cluster.start(3);
  expect(await orders.read()).toEqual(VALUES);
});

test('a lone broker whose whole log is known to be committed serves it', async () => {
  const { orders } = await crashAllAndStartOne(6000);
  expect(await orders.read()).toEqual(VALUES);
});
