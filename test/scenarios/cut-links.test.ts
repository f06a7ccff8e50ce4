import { expect, test } from 'vitest';
import { simulatePartition } from '../simulation/partition.ts';

const between = (id: number, others: number[]) => (message) => {
  const ends = [message.from, message.to];
  return ends.includes(`broker-${id}`) && others.some((other) => ends.includes(`broker-${other}`));
};

test('a follower cut off from its leader alone holds up writes for about a lease period', async () => {
  const { orders, network, time } = await simulatePartition();
  network.impose('drop', between(1, [3]));
  expect(await time.settle(orders.send('a', { via: 2 }), 5500)).toBe(0);
  expect(orders.isr).toEqual([1, 2]);
});

test.each([
  ['both at once', 0],
  ['one after the other', 6000],
])('a leader cut off from its followers alone, %s, gives its place up', async (_, gapMs) => {
  const { orders, network, time } = await simulatePartition();
  network.impose('drop', between(1, [2]));
  const first = orders.send('a', { via: 1 });
  await time.runFor(gapMs);
  network.impose('drop', between(1, [3]));

  expect(await time.settle(orders.send('b', { via: 2 }), 5900)).toBeTypeOf('number');
  expect(orders.isr).toEqual([2, 3]);
  network.heal();
  await time.settle(first);
  expect((await orders.read()).sort()).toEqual(['a', 'b']);
});

test('a leader whose followers are dead keeps its place, and its state does not churn', async () => {
  const { cluster, orders, time } = await simulatePartition();
  cluster.kill(2, 3);
  await time.runUntil(() => orders.isr.length === 1);
  const { state } = orders;
  await time.runFor(20_000);
  expect(orders.state).toBe(state);
});
