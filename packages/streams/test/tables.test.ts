import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { Topology } from '../src/index.ts';
import { MemoryCluster } from './memory-cluster.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date', 'performance'] }));
afterEach(() => void vi.useRealTimers());

const KEYS = ['p', 'q', 'r', 's', 't', 'u'];

/** Two instances, of which one has the first partition of each topic. */
async function start(build, partitionCounts) {
  const topology = new Topology('app');
  build(topology).to('out');
  const cluster = new MemoryCluster(partitionCounts);
  cluster.ownerOf = ({ partition }) => Math.min(partition, 1);
  const instances = [await cluster.start(topology), await cluster.start(topology, { number: 1 })];
  for (const { stop } of instances) onTestFinished(stop);
  async function settle() {
    for (const _ of [1, 2, 3, 4]) for (const { step } of instances) await step();
  }
  const dropped = (join: string) => instances[0].stats.dropped[join] + instances[1].stats.dropped[join];
  return { cluster, settle, dropped };
}

test.each([
  ['groupBy', (stream) => stream.groupBy((_, { key }) => key)],
  ['groupByKey', (stream) => stream.groupByKey()],
])('the totals of %s are a table for a topic with other partitions', async (_, group) => {
  const build = (topology) =>
    topology.stream('b').join(group(topology.stream('a')).count('n').toTable(), (_, n) => n);
  const { cluster, settle, dropped } = await start(build, { a: 3, b: 2 });
  for (const round of [1, 2]) {
    for (const [index, key] of KEYS.entries()) cluster.write('a', key, 1, { partition: index % 3 });
    await settle();
    for (const key of [...KEYS, 'absent', null]) cluster.write('b', key, 1, { partition: round % 2 });
    await settle();
  }
  expect(cluster.read('out').sort()).toEqual(
    KEYS.flatMap((key) => [
      [key, 1],
      [key, 2],
    ]),
  );
  expect(dropped('join-n')).toBe(4);
});

test('a stream that is joined with its own totals sees each total as its record left it', async () => {
  function build(topology) {
    const stream = topology.stream('a');
    return stream.leftJoin(
      stream
        .groupByKey()
        .reduce('sum', (sum, n) => sum + n)
        .toTable(),
      (n, sum) => `${n}/${sum}`,
    );
  }
  const { cluster, settle } = await start(build, { a: 2 });
  for (const n of [1, 2, 3]) cluster.write('a', 'k', n);
  await settle();
  expect(cluster.read('out').map(([, value]) => value)).toEqual(['1/1', '2/3', '3/6']);
});

test('a record with no row is counted under its join, and only once it is committed', async () => {
  const build = (topology) =>
    topology.stream('a').join(topology.table('rows'), String, { name: '__proto__' });
  const { cluster, settle, dropped } = await start(build, { a: 2, rows: 2 });
  const faults = ['lose-request', 'lose-request'];
  cluster.fault = () => faults.pop();
  cluster.write('rows', 'p', 1);
  for (const key of KEYS) cluster.write('a', key, 1);
  await settle();
  expect([cluster.read('out'), dropped('__proto__'), faults]).toEqual([[['p', '1']], 5, []]);
});
