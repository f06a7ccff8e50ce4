import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { Topology } from '../src/index.ts';
import { MemoryCluster, STEP_MS } from './memory-cluster.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date', 'performance'] }));
afterEach(() => void vi.useRealTimers());

const MINUTE_STEPS = 60_000 / STEP_MS;
const JOIN = { name: 'j', withinMs: 10, graceMs: 5 };
const WIDE_JOIN = { name: 'j', withinMs: 1000, graceMs: 1000 };
const both = (left, right) => [left, right];

/** Runs one instance on the topics `a` and `b`, whose values are their event times. */
async function start(build, options = {}) {
  const topology = new Topology('app');
  const [a, b] = ['a', 'b'].map((topic) => topology.stream(topic, { timestamp: (at) => at ?? 0 }));
  const result = build(a, b);
  for (const stream of [a, b]) stream.filter(() => false).to('out');
  result.to('out');
  const cluster = new MemoryCluster({ a: 2, b: 2 });
  const late = [];
  const instance = await cluster.start(topology, { onLateRecord: (record) => late.push(record), ...options });
  onTestFinished(() => instance.stop());
  async function feed(topic: string, ...events) {
    for (const [key, at] of events) cluster.write(topic, key, at);
    await instance.step(6);
  }
  const values = () => cluster.read('out').map(([, value]) => value);
  return { ...instance, cluster, late, feed, values, totalsOf: (key) => instance.get(result, key) };
}

test('a null result comes once, and only when the other side is past the window and the grace period', async () => {
  const { feed, values } = await start((a, b) => a.leftJoin(b, both, JOIN));
  await feed('a', ['k', 100], ['other', 500]);
  await feed('b', ['x', 115]);
  expect(values()).toEqual([]);
  await feed('b', ['x', 116]);
  await feed('b', ['x', 200]);
  expect(values()).toEqual([[100, null]]);
});

test('an inner join loses no pair to an outage of one side, however long', async () => {
  const { feed, step, values, late } = await start((a, b) => a.join(b, both, JOIN));
  await feed('b', ['x', 1]);
  await feed('a', ['k', 100], ['other', 1e9]);
  await step(3 * MINUTE_STEPS);
  await feed('b', ['k', 95]);
  expect([values(), late]).toEqual([[[100, 95]], []]);
});

test("a side that is silent for a minute takes the other's time", async () => {
  const { feed, step, values } = await start((a, b) => a.outerJoin(b, both, JOIN));
  await feed('a', ['k', 100], ['other', 500]);
  await step(MINUTE_STEPS - 10);
  expect(values()).toEqual([]);
  await step(10);
  expect(values()).toEqual([[100, null]]);
});

test.each(['b', 'app.j.repartition'])('a side with a backlog in %s is not idle', async (stalled) => {
  const { cluster, feed, step, values, late } = await start((a, b) =>
    a.leftJoin(b, both, { ...JOIN, maxIdleMs: 5000 }),
  );
  await feed('a', ['k', 100], ['other', 500]);
  cluster.share = (count, topic) => (topic === stalled ? 0 : count);
  await feed('b', ['k', 100]);
  await step(MINUTE_STEPS);
  cluster.share = (count) => count;
  await step(6);
  expect([values(), late]).toEqual([[[100, 100]], []]);
});

test('a time in which the instance could not see the cluster is not silence', async () => {
  const { feed, step, values } = await start((a, b) => a.leftJoin(b, both, JOIN));
  await feed('a', ['k', 100], ['other', 500]);
  await step(1, 3_600_000);
  await step(6);
  expect(values()).toEqual([]);
});

test('no null result is left behind when the reply to a full transaction is lost', async () => {
  const padded = (a, b) => a.leftJoin(b, () => 'x'.repeat(10_000), JOIN);
  const { cluster, feed, step, values } = await start(padded, { maxTransactionBytes: 65_536 });
  await feed('b', ['x', 1e6]);
  await feed('a', ['k', 500]);
  for (let count = 0; count < 9; count++) cluster.write('a', 'k', 500);
  await step(1);
  cluster.fault = () => 'lose-reply';
  await step(10);
  expect(values()).toHaveLength(10);
});

test('a late record is reported, meets the partners that still wait, and has no null result', async () => {
  const { feed, values, late, stats } = await start((a, b) => a.leftJoin(b, both, JOIN));
  await feed('b', ['k', 100]);
  await feed('a', ['x', 105]);
  await feed('a', ['k', 99], ['alone', 99], ['on time', 100]);
  await feed('b', ['y', 1000]);
  expect(values().sort()).toEqual([
    [100, null],
    [105, null],
    [99, 100],
  ]);
  expect(late.map(({ aggregation, topic, key }) => `${aggregation} ${topic} ${key}`).sort()).toEqual([
    'j a alone',
    'j a k',
  ]);
  expect(stats).toMatchObject({ late: 2, dropped: { j: 0 } });
});

test('a null key matches nothing and does not wait, and a tombstone takes no part', async () => {
  const { feed, values, stats } = await start((a, b) => a.leftJoin(b, both, JOIN));
  await feed('b', [null, 1], ['k', null]);
  await feed('a', [null, 1], ['k', null], ['k', 1]);
  expect([values(), stats.dropped]).toEqual([[[1, null]], { j: 3 }]);
});

test('one jump of time closes any number of windows, in transactions of a bounded size', async () => {
  const options = { maxTransactionBytes: 65_536 };
  const { cluster, step, values } = await start((a, b) => a.leftJoin(b, (at) => at, JOIN), options);
  const times = Array.from({ length: 600 }, (_, at) => at);
  for (const at of times) cluster.write('a', 'k', at);
  await step(40);
  cluster.transactionSizes.length = 0;
  cluster.write('b', 'x', 1e6);
  await step(15);
  expect(values()).toEqual(times);
  expect(Math.max(...cluster.transactionSizes)).toBeLessThan(500);
  expect(cluster.liveKeys('app.j.changelog')).toHaveLength(2);
});

test('a record of a hot key reads only the partners in its window', async () => {
  const { cluster, disk, step, values } = await start((a, b) =>
    a.join(b, both, { ...JOIN, withinMs: 0, graceMs: 1e6 }),
  );
  for (let at = 0; at < 500; at++) cluster.write('a', 'k', at);
  await step(3);
  const reads = [...disk.values()].map((store) => vi.spyOn(store, 'get'));
  cluster.write('b', 'k', 250);
  await step(2);
  expect(values()).toEqual([[250, 250]]);
  expect(reads.flatMap(({ mock }) => mock.calls).filter(([key]) => key.includes('L:'))).toHaveLength(2);
});

test('a record with more pairs than a transaction holds gives each once, through lost requests and replies', async () => {
  const padded = (a, b) => a.outerJoin(b, (...pair) => [pair[0], pair[1], 'x'.repeat(500)], WIDE_JOIN);
  const { cluster, feed, step, values, stats } = await start(padded, { maxTransactionBytes: 65_536 });
  const times = Array.from({ length: 200 }, (_, at) => at);
  for (const at of times) cluster.write('a', 'k', at);
  await step(15);
  let count = 0;
  cluster.fault = () => ['lose-reply', undefined, 'lose-request', 'lose-request'][count++ % 7];
  await feed('b', ['k', 7], ['k', 8]);
  await step(50);
  cluster.fault = () => undefined;
  for (const topic of ['a', 'b']) await feed(topic, ['last', 1e6]);
  await step(10);
  expect(values().flatMap(([left, right]) => (left === 1e6 ? [] : [[left, right]]))).toEqual(
    [7, 8].flatMap((right) => times.map((left) => [left, right])),
  );
  expect([stats.processed, cluster.liveKeys('app.j.changelog').length]).toEqual([2 * 204, 4]);
});

test('a record that fails after some of its pairs have committed takes no pair from the next record', async () => {
  const joiner = (left, right) => (left === 150 && right === 7 ? refuse() : [right, 'x'.repeat(500)]);
  const { cluster, feed, step, values, stats } = await start((a, b) => a.join(b, joiner, WIDE_JOIN), {
    maxTransactionBytes: 65_536,
    onFailedRecord() {},
  });
  for (let at = 0; at < 200; at++) cluster.write('a', 'k', at);
  await step(15);
  await feed('b', ['k', 7], ['k', 8]);
  await step(30);
  expect([values().filter(([right]) => right === 8).length, stats.skipped]).toEqual([200, 1]);
});

const finalCounts = (stream, shape = { sizeMs: 10 }) =>
  stream
    .groupByKey()
    .windowedBy({ ...shape, graceMs: 0, emit: 'final' })
    .count('n');

test("a quiet partition's windows close by the other partitions' records", async () => {
  const { cluster, step, values } = await start((a) => finalCounts(a));
  cluster.write('a', 'k', 1, { partition: 0 });
  cluster.write('a', 'other', 10, { partition: 1 });
  await step(4);
  expect(values()).toEqual([{ start: 0, end: 10, value: 1 }]);
});

test('an event in the future closes no window', async () => {
  const { feed, values } = await start((a) => finalCounts(a));
  await feed('a', ['k', 1], ['k', Date.now() + 60_000]);
  expect(values()).toEqual([]);
});

test('a silent input of a merge holds windows open for maxIdleMs', async () => {
  const { feed, step, values } = await start((a, b) =>
    finalCounts(a.merge(b), { sizeMs: 10, maxIdleMs: 10_000 }),
  );
  await feed('a', ['k', 1], ['k', 50]);
  await feed('b', ['k', 2]);
  expect(values()).toEqual([]);
  await step(20);
  expect(values()).toEqual([{ start: 0, end: 10, value: 2 }]);
});

test.each([
  ['window', (a) => finalCounts(a, { sizeMs: 20_000 })],
  ['session', (a) => finalCounts(a, { gapMs: 20_000 })],
  ['join', (a, b) => a.leftJoin(b, both, { ...JOIN, withinMs: 20_000 })],
])('the last %s closes by the clock only with closeAfterIdleMs', async (_, build) => {
  const counts = [];
  for (const options of [{}, { closeAfterIdleMs: 5000 }]) {
    vi.setSystemTime(1e12);
    const { feed, step, values } = await start(build, options);
    await feed('a', ['k', 1e12]);
    await step(25);
    counts.push(values().length);
    await step(10);
    counts.push(values().length);
  }
  expect(counts).toEqual([0, 0, 0, 1]);
});

test('the clock closes the window of a first event that was in the future', async () => {
  const { feed, step, values } = await start((a) => finalCounts(a), { closeAfterIdleMs: 5000 });
  await feed('a', ['k', Date.now() + 50]);
  await step(15);
  expect(values()).toMatchObject([{ value: 1 }]);
});

test('the clock closes nothing before the first record, or while any input is written', async () => {
  const { feed, step, values, late } = await start((a, b) => finalCounts(a.merge(b)), {
    closeAfterIdleMs: 5000,
  });
  await step(20);
  await feed('a', ['k', 1]);
  for (const _ of [1, 2, 3, 4]) await feed('b', ['k', 2]);
  await step(12);
  expect([values(), late]).toEqual([[{ start: 0, end: 10, value: 5 }], []]);
});

test('a record that bridges two sessions withdraws both, and a late one counts only within an open session', async () => {
  const { feed, values, late, totalsOf } = await start((a) =>
    a
      .map(String)
      .groupByKey()
      .windowedBy({ gapMs: 10, graceMs: 20 })
      .reduce('n', (all, next) => `${all} ${next}`),
  );
  await feed('a', ['k', 0], ['k', 20], ['k', 10], ['k', 5]);
  expect(values().map(Object.values)).toEqual([
    [0, 0, '0'],
    [20, 20, '20'],
    [0, 0, null],
    [20, 20, null],
    [0, 20, '0 20 10'],
    [0, 20, '0 20 10 5'],
  ]);
  await feed('a', ['k', 50]);
  await feed('a', ['k', 1], ['k', -1]);
  expect(late).toMatchObject([{ timestamp: -1 }]);
  expect(await totalsOf('k')).toEqual([
    { start: 0, end: 20, value: '0 20 10 5 1' },
    { start: 50, end: 50, value: '50' },
  ]);
});

test("get gives a key's open windows, and no other key's", async () => {
  const { feed, totalsOf } = await start((a) =>
    a
      .groupBy((_, { key }) => key)
      .windowedBy({ sizeMs: 10, graceMs: 30 })
      .count('n'),
  );
  await feed('a', ['k', 1], ['k', 11], ['k', 12], ['kk', 21], ['kkk', 22], ['k', 41]);
  expect(await totalsOf('k')).toEqual([
    { start: 10, end: 20, value: 2 },
    { start: 40, end: 50, value: 1 },
  ]);
  expect(await totalsOf('absent')).toEqual([]);
});

const refuse = () => {
  throw new Error('No.');
};

test.each([
  [
    'a null result',
    (a, b) => a.leftJoin(b, refuse, JOIN),
    /^The record at offset 0 of a-\d failed: No\./,
    '1',
  ],
  [
    'a final result',
    (a) => finalCounts(a).map(refuse),
    /^The final result of "n" for key 'k', from 0 to 10, failed: No\./,
    '{"start":0,"end":10,"value":1}',
  ],
])('%s that fails stops the instance, or is skipped once', async (_, build, message, value) => {
  const failures = [];
  async function run(options) {
    const { feed } = await start(build, options);
    await feed('b', ['x', 100]);
    await feed('a', ['k', 1], ['y', 100]);
    await feed('a');
  }
  await expect(run({})).rejects.toThrow(message);
  await run({ onFailedRecord: (error) => failures.push(error) });
  expect(failures.map((error) => [error.message, String(error.record.value)])).toEqual([
    [expect.stringMatching(message), value],
  ]);
});
