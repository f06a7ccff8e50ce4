// Each seed makes inputs that are out of order by up to the grace period, and feeds them to two instances at random
// speeds, through random polls, rebalances, lost requests and replies, and restarts with and without local state.
import { keyOf } from '@highwater/client/internal';
import { getOrInsert } from '@highwater/runtime';
import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Topology } from '../src/index.ts';
import { MemoryCluster } from './memory-cluster.ts';
import { joined, sessions, windowed } from './reference.ts';

const SEEDS = Number(process.env.STREAMS_SEEDS ?? 12);
const PARTITIONS = { a: 2, b: 3, c: 1 };
const KEYS = ['k', 'k:', '"k"', 'é'.repeat(300)];
/** An event of this key ends each input, long after the others, and so closes all their windows. */
const LAST = { key: 'last', id: 'last', at: 1_000_000 };

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date', 'performance'] }));
afterEach(() => void vi.useRealTimers());

function eventsOf(topic: string, below: (limit: number) => number, graceMs: number, keys) {
  let latest = below(20) - 10;
  return Array.from({ length: below(30) }, (_, index) => {
    latest += below(3) === 0 ? below(12) : 0;
    const lag = [0, graceMs, below(graceMs + 1)][below(3)];
    return { key: keys[below(keys.length)], id: `${topic}${index}`, at: latest - lag };
  });
}

/** `build` gets a stream for each topic. With `isPlaced`, a key's records are all in one partition. */
async function run(seed: number, topics: string[], build, { keys = KEYS, isPlaced = false } = {}) {
  const [choices] = fc.sample(fc.infiniteStream(fc.noBias(fc.nat())), { seed, numRuns: 1 });
  const below = (limit: number) => choices.next().value % limit;
  const sizeMs = 1 + below(12);
  const common = { graceMs: below(8), maxIdleMs: Infinity };
  const shapes = {
    join: { beforeMs: below(8), afterMs: below(8), ...common },
    window: { sizeMs, advanceMs: below(2) ? sizeMs : 1 + below(sizeMs), ...common },
    session: { gapMs: 1 + below(8), ...common },
  };
  const inputs = Object.fromEntries(
    topics.map((topic) => [topic, eventsOf(topic, below, common.graceMs, keys)]),
  );
  const topology = new Topology('app');
  const streams = topics.map((topic) => topology.stream(topic, { timestamp: ({ at }) => at }));
  build(streams, shapes).to('out');

  const cluster = new MemoryCluster(PARTITIONS);
  const [owners, stalled, late, allStats] = [new Map(), new Set(), [], []];
  let [lastFault, isCountUnknown] = [undefined, false];
  cluster.ownerOf = (task) => getOrInsert(owners, keyOf(task), () => below(2));
  cluster.share = (count, topic) => (stalled.has(topic) ? 0 : [0, below(count + 1), count, count][below(4)]);
  cluster.fault = () => {
    const fault = ['lose-request', 'lose-reply'][below(20)];
    // An instance asks only once more about a transaction whose reply it lacks.
    isCountUnknown ||= lastFault !== undefined && fault !== undefined;
    lastFault = fault;
    return fault;
  };
  async function start(number: number, disk?) {
    const options = { maxPollRecords: 1 + below(20), onLateRecord: (record) => late.push(record) };
    const instance = await cluster.start(topology, { number, disk, ...options });
    allStats.push(instance.stats);
    return instance;
  }
  const instances = [await start(0), await start(1)];
  const unwritten = topics.map((topic) => ({ topic, events: [...inputs[topic], LAST], speed: 1 + below(6) }));
  while (unwritten.some(({ events }) => events.length > 0)) {
    const { topic, events, speed } = unwritten[below(topics.length)];
    for (const event of events.splice(0, below(speed + 1))) {
      const partition = (isPlaced ? event.key.length : below(6)) % PARTITIONS[topic];
      cluster.write(topic, event.key, event, { partition, headers: [{ key: 'id', value: event.id }] });
    }
    const [number, accident] = [below(2), below(30)];
    if (accident === 0) owners.clear();
    else if (accident <= 2) {
      await instances[number].stop();
      instances[number] = await start(number, accident === 1 ? instances[number].disk : undefined);
    } else if (accident === 3) stalled.add([...cluster.topics.keys()][below(cluster.topics.size)]);
    else if (accident <= 6) stalled.clear();
    for (let steps = below(8); steps > 0; steps--) await instances[below(2)].step();
  }
  stalled.clear();
  for (let quiet = 0; quiet < 3; ) {
    const before = cluster.transactionSizes.length;
    for (const instance of instances) await instance.step();
    quiet = cluster.transactionSizes.length === before ? quiet + 1 : 0;
    // The end comes with no more accidents, so that a quiet round shows that nothing is left to do.
    if (quiet === 1) Object.assign(cluster, { share: (count) => count, fault: () => undefined });
  }
  for (const instance of instances) await instance.stop();

  expect(late).toEqual([]);
  for (const changelog of [...cluster.topics.keys()].filter((topic) => topic.endsWith('.changelog')))
    expect(cluster.liveKeys(changelog).filter((key) => !/last|^expiry:.:4000000001/.test(key))).toEqual([]);
  const results = cluster.read('out').flatMap(([key, value]) => (key === LAST.key ? [] : { key, ...value }));
  const dropped = isCountUnknown ? undefined : allStats.reduce((sum, { dropped }) => sum + dropped.j, 0);
  return { ...inputs, shapes, results, dropped };
}

function forSeeds(name: string, check: (seed: number) => Promise<void>) {
  // Each property takes seeds of its own, so that together they cover more shapes.
  const first = Buffer.from(name).reduce((sum, byte) => sum + byte * 1000, 0);
  test(name, async () => {
    for (let seed = first; seed < first + SEEDS; seed++)
      await check(seed).catch((error) => {
        error.message = `Seed ${seed}: ${error.message}`;
        throw error;
      });
  });
}

const canonical = (item) => JSON.stringify(Object.entries(item).sort());
const expectSame = (actual, expected) =>
  expect(actual.map(canonical).sort()).toEqual(expected.map(canonical).sort());

function pair(left, right, { timestamp, headers }) {
  expect(headers).toEqual([{ key: 'id', value: (left ?? right).id.match(/[abc]\d+|last/)[0] }]);
  return { id: `${left?.id}+${right?.id}`, at: timestamp };
}

const add = (ids, { id }) => [...ids, id].sort();
const union = (earlier, later) => [...earlier, ...later].sort();
const inWindows = (stream, windows, name = 'n') =>
  stream.groupByKey().windowedBy(windows).aggregate(name, Array, add);
const inSessions = (stream, shape) => stream.groupByKey().windowedBy(shape).aggregate('n', Array, add, union);

/** What a table holds after the updates, in which a null value withdraws a session that must be there. */
function applied(updates) {
  const rows = new Map();
  for (const update of updates) {
    const id = JSON.stringify([update.key, update.start, update.end]);
    if (update.value !== null) rows.set(id, update);
    else expect(rows.delete(id)).toBe(true);
  }
  return [...rows.values()];
}

for (const kind of ['join', 'leftJoin', 'outerJoin']) {
  forSeeds(`${kind} gives each pair and each unmatched record once`, async (seed) => {
    const build = ([a, b], { join }) => a[kind](b, pair, { name: 'j', ...join });
    const { a, b, shapes, results, dropped } = await run(seed, ['a', 'b'], build, { keys: [...KEYS, null] });
    const expected = joined(kind, a, b, shapes.join);
    expectSame(results, expected.results);
    if (dropped !== undefined) expect(dropped).toBe(expected.dropped);
  });
}

forSeeds('a stream that is joined with itself pairs each record with itself too', async (seed) => {
  const build = ([a], { join }) => a.outerJoin(a, pair, { name: 'j', ...join });
  const { a, shapes, results } = await run(seed, ['a'], build);
  expectSame(results, joined('outerJoin', a, a, shapes.join).results);
});

forSeeds('merge gives every record of both streams once', async (seed) => {
  const { a, b, results } = await run(seed, ['a', 'b'], ([a, b]) => a.merge(b));
  expectSame(results, [...a, ...b]);
});

for (const emit of ['updates', 'final']) {
  const settled = emit === 'final' ? (results) => results : applied;
  for (const [shape, aggregate, model] of [
    ['window', inWindows, windowed],
    ['session', inSessions, sessions],
  ] as const) {
    forSeeds(`${shape}s of merged topics are right, with emit: ${emit}`, async (seed) => {
      const build = ([a, b], shapes) => aggregate(a.merge(b), { ...shapes[shape], emit });
      const { a, b, shapes, results } = await run(seed, ['a', 'b'], build);
      expectSame(settled(results), model([...a, ...b], shapes[shape]));
    });

    // Such windows close by their own task's time, which the last event does not move in every task.
    if (emit === 'updates' && shape === 'window') continue;
    forSeeds(`${shape}s with no repartition are right, with emit: ${emit}`, async (seed) => {
      const build = ([b], shapes) => aggregate(b, { ...shapes[shape], emit });
      const { b, shapes, results } = await run(seed, ['b'], build, { isPlaced: true });
      expectSame(settled(results), model(b, shapes[shape]));
    });
  }
}

const FINAL = { graceMs: 0, emit: 'final' };

forSeeds("a join's null results are not late for the windows after it", async (seed) => {
  const build = ([a, b], { join, window }) =>
    inWindows(
      a.outerJoin(b, pair, { name: 'j', ...join }).keyBy((_, { key }) => (key === LAST.key ? key : 'all')),
      { ...window, ...FINAL },
    );
  const { a, b, shapes, results } = await run(seed, ['a', 'b'], build);
  const pairs = joined('outerJoin', a, b, shapes.join).results.map((result) => ({ ...result, key: 'all' }));
  expectSame(results, windowed(pairs, shapes.window));
});

forSeeds("a join's null results are not late for another join", async (seed) => {
  const build = ([a, b, c], { join }) =>
    a.leftJoin(b, pair, { name: 'j', ...join }).outerJoin(c, pair, { name: 'next', ...join });
  const { a, b, c, shapes, results } = await run(seed, ['a', 'b', 'c'], build);
  const first = joined('leftJoin', a, b, shapes.join).results;
  expectSame(results, joined('outerJoin', first, c, shapes.join).results);
});

forSeeds('final results are not late for the windows after them', async (seed) => {
  const build = ([a], { session, window }) =>
    inWindows(
      inSessions(
        a.keyBy((_, { key }) => key),
        { ...session, emit: 'final' },
      )
        .map(({ value }) => ({ id: value.join() }))
        .keyBy((_, { key }) => (key === LAST.key ? key : 'all')),
      { ...window, ...FINAL },
      'next',
    );
  const { a, shapes, results } = await run(seed, ['a'], build);
  const finals = sessions(a, shapes.session).map(({ end, value }) => ({
    key: 'all',
    id: value.join(),
    at: end,
  }));
  expectSame(results, windowed(finals, shapes.window));
});
