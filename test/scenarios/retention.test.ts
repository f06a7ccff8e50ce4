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

test('a switch to compact keeps the records that have no key, and its dry run says so', async () => {
  const { cluster, orders, time } = await simulatePartition({ topic: { config: { 'segment.ms': '100' } } });
  await orders.write(['x', 'y']);
  await orders.write(['old', 'new'], { key: 'k' });
  const change = { config: { 'cleanup.policy': 'compact' } };
  const { total } = await cluster.call((broker) => broker.previewTopicChange('orders', change), 2);
  expect(total).toMatchObject({ records: 1, maxRecords: 1, keylessRecords: 2 });

  await cluster.call((broker) => broker.alterTopic('orders', change));
  await time.runFor(5000);
  for (const id of cluster.brokerIds) expect(await orders.valuesOn(id)).toEqual(['x', 'y', 'new']);
});

test.each([
  ['leaving compact', { 'cleanup.policy': 'compact' }, { 'cleanup.policy': 'delete' }],
  ['dropping an override', { 'retention.ms': '-1' }, { 'retention.ms': null }],
])("a dry run counts what the broker's retention would take after %s", async (_, own, change) => {
  const { cluster, orders, time } = await simulatePartition({
    config: { ...config, 'log.retention.ms': '1000' },
    topic: { config: own },
  });
  await orders.write(['a', 'b'], { key: 'k' });
  await time.runFor(2000);
  const { total } = await cluster.call((broker) => broker.previewTopicChange('orders', { config: change }));
  expect(total).toMatchObject({ records: 2, maxRecords: 2, bytes: orders.logOn(1).sizeBytes });
  await time.runFor(2000);
  expect(await orders.read()).toEqual(['a', 'b']);
});

test('a dry run sets no bound on a partition with no leader, unless the change can remove nothing', async () => {
  const { cluster, partitions, time } = await simulateMoves([[1], [4]]);
  for (const partition of partitions) await partition.write('a');
  cluster.kill(4);
  await time.runUntil(() => partitions[1].stateOn(2).leader === null);
  const preview = (value) =>
    cluster.call((broker) => broker.previewTopicChange('orders', { config: { 'retention.ms': value } }), 2);
  expect(await preview('1')).toMatchObject({
    total: { records: 1, maxRecords: null, maxBytes: null },
    partitions: [
      { partition: 0, records: 1, maxRecords: 1 },
      { partition: 1, maxRecords: null, unknown: 'It has no leader.' },
    ],
  });
  expect((await preview('-1')).total.maxRecords).toBe(0);
});
