import { expect, test } from 'vitest';
import { simulatePartition } from '../simulation/partition.ts';
import { STORE } from '../simulation/world/network.ts';

test('a follower whose retention ran before the leader’s reports its new start, and so can rejoin the ISR', async () => {
  const { orders, time, network } = await simulatePartition({
    topic: { config: { 'retention.ms': '15000' } },
    config: { 'log.retention.check.interval.ms': '30000' },
    brokerConfig: { 3: { 'log.retention.check.interval.ms': '500' } },
  });
  await orders.write(['a', 'b']);
  // It loses its lease but goes on fetching, so no new session tells the leader where its log starts.
  const mend = network.impose(
    'drop',
    ({ from, to, route }) => from === 'broker-3' && to === STORE && route === 'acquireLease',
  );
  await time.runUntil(() => orders.isr.length === 2);
  expect(orders.logOn(3)?.startOffset).toBe(0);

  await time.runUntil(() => orders.logOn(3)?.startOffset === 2);
  expect(orders.logOn(1)?.startOffset).toBe(0);
  await time.runUntil(() => orders.logOn(1)?.startOffset === 2);

  mend();
  await time.runFor(10_000);
  expect(orders.isr).toEqual([1, 2, 3]);
});
