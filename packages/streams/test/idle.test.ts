// What an application writes, and which records are late, while `closeAfterIdleMs` lets stream time follow the clock.
import { keyOf } from '@highwater/client/internal';
import { getOrInsert } from '@highwater/runtime';
import fc from 'fast-check';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { Topology } from '../src/index.ts';
import { MemoryCluster } from './memory-cluster.ts';
import { joined, windowed } from './reference.ts';

const SEEDS = Number(process.env.STREAMS_SEEDS ?? 6);
const START_MS = 120_000;
const [MINUTE_MS, GRACE_MS] = [60_000, 5000];

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date', 'performance'], now: START_MS }));
afterEach(() => void vi.useRealTimers());

const finals = (stream, shape, name = 'n') =>
  stream
    .groupBy(() => 'k')
    .windowedBy({ graceMs: GRACE_MS, emit: 'final', ...shape })
    .count(name);
const leftJoin = (a, b, withinMs: number) =>
  a.leftJoin(b, (left) => left, { name: 'j', withinMs, graceMs: GRACE_MS, maxIdleMs: Infinity });

/** Runs two instances on the topics `a` and `b`, whose values are their event times. */
async function start(build) {
  const topology = new Topology('app');
  const [a, b] = ['a', 'b'].map((topic) => topology.stream(topic, { timestamp: (at) => at }));
  build(a, b).to('out');
  for (const stream of [a, b]) stream.filter(() => false).to('out');
  const cluster = new MemoryCluster({ a: 2, b: 2 });
  cluster.ownerOf = ({ partition }) => partition;
  const [late, instances] = [[], []];
  async function launch() {
    const options = { closeAfterIdleMs: 10_000, onLateRecord: ({ timestamp }) => late.push(timestamp) };
    for (const number of [0, 1]) instances[number] = await cluster.start(topology, { number, ...options });
  }
  async function stop() {
    for (const instance of instances) await instance.stop();
  }
  async function wait(ms: number, running = instances) {
    for (let left = ms; left > 0; left -= 1000)
      for (const instance of running) await instance.step(1, 1000 / running.length);
  }
  /** Writes an event of each age, and gives the ages of those that are late. */
  async function lateAges(...ages: number[]) {
    const nowMs = Date.now();
    for (const ageMs of ages) cluster.write('a', 'k', nowMs - ageMs);
    await wait(5000);
    return late.splice(0).map((timestamp) => nowMs - timestamp);
  }
  await launch();
  onTestFinished(stop);
  cluster.write('a', 'k', START_MS);
  return { cluster, instances, late, launch, stop, wait, lateAges };
}

test.each([
  ['a window', (a) => finals(a, { sizeMs: MINUTE_MS }), 65_000],
  ['a session', (a) => finals(a, { gapMs: MINUTE_MS }), 65_000],
  ['a join', (a, b) => leftJoin(a, b, MINUTE_MS), 65_000],
  ['a window after a join', (a, b) => finals(leftJoin(a, b, 1000), { sizeMs: MINUTE_MS }), 71_000],
  [
    'the third of three windows',
    (a) =>
      finals(finals(finals(a, { sizeMs: 1000 }), { gapMs: 1000 }, 'second'), { sizeMs: MINUTE_MS }, 'third'),
    76_000,
  ],
])('%s closes by the clock, with no writes while it waits or afterwards', async (_, build, closesMs) => {
  const { cluster, late, wait } = await start(build);
  await wait(35_000);
  const waiting = cluster.writeCount;
  await wait(closesMs - 37_000);
  expect([cluster.writeCount, cluster.read('out').length]).toEqual([waiting, 0]);
  await wait(9000);
  const closed = cluster.writeCount;
  expect(cluster.read('out')).toHaveLength(1);
  await wait(MINUTE_MS);
  expect([cluster.writeCount, late]).toEqual([closed, []]);
});

const shortWindows = (a) => finals(a, { sizeMs: 1000 });

test('a record after a pause is late if it is more than graceMs old, even when others came before it', async () => {
  const { wait, lateAges } = await start((a) =>
    a.groupByKey().windowedBy({ sizeMs: 1000, graceMs: GRACE_MS, emit: 'final' }).count('n'),
  );
  await wait(MINUTE_MS);
  expect(await lateAges(9000)).toEqual([9000]);
  await wait(MINUTE_MS);
  expect(await lateAges(4000)).toEqual([]);
  expect(await lateAges(14_000)).toEqual([14_000]);
});

test('the time that the clock reached outlasts a crash just after the pause, in tasks that got no record', async () => {
  const { cluster, launch, wait, lateAges } = await start(shortWindows);
  await wait(MINUTE_MS);
  cluster.write('a', 'k', START_MS + 1000);
  cluster.share = () => 0;
  await wait(2000);
  await launch();
  cluster.share = (count) => count;
  expect(await lateAges(20_000)).toEqual([61_000, 20_000]);
});

test('after a stop, a record is judged by the time of the stop', async () => {
  const { launch, stop, wait, lateAges } = await start(shortWindows);
  await wait(MINUTE_MS);
  await stop();
  vi.advanceTimersByTime(MINUTE_MS);
  await launch();
  expect(await lateAges(MINUTE_MS + 9000, MINUTE_MS)).toEqual([MINUTE_MS + 9000]);
});

test('after a crash, stream time follows the clock again at once, and the writes end again', async () => {
  const { cluster, launch, wait, lateAges } = await start(shortWindows);
  await wait(MINUTE_MS);
  await launch();
  await wait(1000);
  const restarted = cluster.writeCount;
  await wait(3000);
  expect(cluster.writeCount).toBe(restarted);
  expect(await lateAges(9000, 4000)).toEqual([9000]);
});

test('a backlog from after a crash is not late', async () => {
  const { cluster, late, launch, wait } = await start(shortWindows);
  await wait(MINUTE_MS);
  cluster.write('a', 'k', Date.now());
  vi.advanceTimersByTime(MINUTE_MS);
  await launch();
  await wait(20_000);
  expect([cluster.read('out').length, late]).toEqual([2, []]);
});

test('a window that another instance opened between two polls closes by the clock', async () => {
  const { cluster, instances, wait } = await start((a) => finals(a, { sizeMs: 1000, graceMs: 30_000 }));
  cluster.ownerOf = () => 0;
  await wait(5000);
  cluster.ownerOf = () => 1;
  // This event moves no time, so nothing tells the first instance that its state has changed.
  cluster.write('a', 'k', START_MS - 5000);
  await wait(3000, [instances[1]]);
  cluster.ownerOf = () => 0;
  await wait(20_000, [instances[0]]);
  expect(cluster.read('out')).toMatchObject([['k', { start: START_MS - 5000 }]]);
});

test('records that come on time give the same results through pauses, rebalances, stops and crashes', async () => {
  for (let seed = 0; seed < SEEDS; seed++) {
    const [choices] = fc.sample(fc.infiniteStream(fc.noBias(fc.nat())), { seed, numRuns: 1 });
    const below = (limit: number) => choices.next().value % limit;
    const join = { beforeMs: below(3000), afterMs: below(3000), graceMs: below(3000), maxIdleMs: Infinity };
    const sizeMs = 1 + below(8000);
    const window = { sizeMs, advanceMs: sizeMs, graceMs: 0 };
    const topology = new Topology('app');
    const [a, b] = ['a', 'b'].map((topic) => topology.stream(topic, { timestamp: ({ at }) => at }));
    a.outerJoin(b, (left, right) => `${left?.id}+${right?.id}`, { name: 'j', ...join })
      .groupBy(() => 'all')
      .windowedBy({ ...window, emit: 'final' })
      .aggregate('n', Array, (ids, id) => [...ids, id].sort())
      .to('out');

    const cluster = new MemoryCluster({ a: 2, b: 3 });
    const [owners, late, inputs] = [new Map(), [], { a: [], b: [] }];
    cluster.ownerOf = (task) => getOrInsert(owners, keyOf(task), () => below(2));
    cluster.share = (count) => (below(3) === 0 ? below(count + 1) : count);
    cluster.fault = () => ['lose-request', 'lose-reply'][below(20)];
    const options = { closeAfterIdleMs: 1500, onLateRecord: (record) => late.push(record) };
    const launch = (number: number, disk?) => cluster.start(topology, { number, disk, ...options });
    const instances = [await launch(0), await launch(1)];
    for (let round = 0; round < 15; round++) {
      const topic = below(2) ? 'a' : 'b';
      const event = { key: `k${below(2)}`, id: `${topic}${round}`, at: Date.now() - below(join.graceMs + 1) };
      inputs[topic].push(event);
      cluster.write(topic, event.key, event);
      for (let steps = below(2) * below(30); steps > 0; steps--) {
        const [number, accident] = [below(2), below(40)];
        if (accident === 0) owners.clear();
        if (accident === 1) await instances[number].stop();
        if (accident >= 1 && accident <= 3)
          instances[number] = await launch(number, below(2) ? instances[number].disk : undefined);
        await instances[below(2)].step();
      }
    }
    Object.assign(cluster, { share: (count) => count, fault: () => undefined });
    const writeCounts = [];
    for (const steps of [30, 10]) {
      for (let left = steps; left > 0; left--) for (const instance of instances) await instance.step();
      writeCounts.push(cluster.writeCount);
    }
    for (const instance of instances) await instance.stop();

    const pairs = joined('outerJoin', inputs.a, inputs.b, join).results.map((pair) => ({
      ...pair,
      key: 'all',
    }));
    const results = cluster.read('out').map(([key, value]) => ({ key, ...value }));
    expect([results, late, writeCounts[1]], `Seed ${seed}`).toEqual([
      windowed(pairs, window).sort((x, y) => x.start - y.start),
      [],
      writeCounts[0],
    ]);
  }
});
