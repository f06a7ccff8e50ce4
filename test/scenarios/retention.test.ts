import { expect, test } from 'vitest';
import { simulateMoves } from '../simulation/moves.ts';
import { simulatePartition } from '../simulation/partition.ts';

const YEAR_MS = 365 * 86_400_000;
const config = { 'log.retention.check.interval.ms': '500' };

test('a backfill with old timestamps is kept, also after every broker is killed', async () => {
  const { cluster, orders, time } = await simulatePartition({ config });
  await orders.write(['a', 'b'], { ageMs: YEAR_MS });
  await time.runFor(2000);
  expect(await orders.read()).toEqual(['a', 'b']);

  cluster.kill(1, 2, 3);
  await cluster.start(1, 2, 3);
  await time.runUntil(() => orders.isHealthy);
  await time.runFor(2000);
  for (const id of cluster.brokerIds) expect(await orders.valuesOn(id)).toEqual(['a', 'b']);
});

test('a move to other brokers neither shortens retention nor starts it again', async () => {
  const topic = { config: { 'retention.ms': '20000' } };
  const { orders, time, move, settled } = await simulateMoves([[1, 2]], { config, topic });
  await orders.write('a', { ageMs: YEAR_MS });
  const storedMs = time.nowMs;
  await time.runFor(10_000);
  await move([[3, 4]]);
  await settled();
  expect(await orders.valuesOn(4)).toEqual(['a']);

  await time.runUntil(() => orders.logOn(3).startOffset === 1);
  expect(time.nowMs - storedMs).toBeGreaterThan(19_500);
  expect(time.nowMs - storedMs).toBeLessThan(21_500);
});
