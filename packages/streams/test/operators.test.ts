import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Topology } from '../src/index.ts';
import { inMemory } from './harness.ts';

const RUNS = { seed: 7, numRuns: 100 };
const keys = fc.constantFrom('a', 'b', '', 'time', '__proto__', 'é:1');
const events = fc.array(
  fc.record({ key: keys, value: fc.nat(20), time: fc.integer({ min: -40, max: 60 }) }),
  {
    maxLength: 60,
    size: 'max',
  },
);
/** Transactions of any task, in any order and of any size, some of them aborted. */
const schedules = fc.array(
  fc.record({ task: fc.nat(), maxRecords: fc.integer({ min: 1, max: 9 }), aborts: fc.boolean() }),
  { maxLength: 40, size: 'max' },
);
const windows = fc
  .tuple(fc.integer({ min: 1, max: 12 }), fc.nat(20), fc.nat(30))
  .map(([advanceMs, more, graceMs]) => ({ sizeMs: advanceMs + more, advanceMs, graceMs }));

function run(topology, input, schedule, options, prepare = (_app) => {}) {
  const app = inMemory(topology, options);
  prepare(app);
  for (const { key, value, time } of input) app.write('in', key, value, time);
  const errors = schedule.flatMap((step) => app.transact(app.tasks[step.task % app.tasks.length], step));
  return { app, errors: [...errors, ...app.drain()] };
}

const sorted = (pairs) => pairs.map((pair) => JSON.stringify(pair)).sort();

function startsOf(time, { sizeMs, advanceMs }) {
  return Array.from({ length: sizeMs }, (_, index) => time - sizeMs + 1 + index)
    .filter((start) => start % advanceMs === 0)
    .map((start) => start + 0);
}

test('operators give what a plain loop gives, however the work is cut, ordered and aborted', () => {
  fc.assert(
    fc.property(events, schedules, fc.integer({ min: 1, max: 3 }), (input, schedule, partitions) => {
      const topology = new Topology('app');
      const numbers = topology
        .stream<number>('in')
        .filter((n) => n !== 7)
        .flatMap((n) => Array(n % 3).fill(n))
        .map((n) => n + 1);
      const { small, even, rest } = numbers.branch({ small: (n) => n < 6, even: (n) => n % 2 === 0 });
      small.to('small');
      even
        .groupByKey()
        .aggregate(
          'lists',
          () => [],
          (list, n) => [...list, n],
        )
        .to('lists');
      rest
        .groupBy((n) => `mod-${n % 3}`)
        .reduce('sums', (sum, n) => sum + n)
        .to('sums');
      numbers.groupBy(String).count('counts').to('counts');
      const names = topology.table('names');
      numbers.leftJoin(names, (n, name) => [n, name]).to('left');
      numbers
        .keyBy((n) => (n % 2 ? 'a' : 'b'))
        .join(names, (n, name) => [n, name])
        .to('inner');
      const { app, errors } = run(topology, input, schedule, { partitions, maxBytes: 4000 }, (app) =>
        app.setRow('names', 'a', '"Ada"'),
      );

      const model = { small: [], lists: [], counts: [], left: [], inner: [] };
      const [lists, sums, counts] = [new Map(), new Map(), new Map()];
      for (const { key, value } of input) {
        for (let copy = 0; value !== 7 && copy < value % 3; copy++) {
          const n = value + 1;
          if (n < 6) model.small.push([key, n]);
          else if (n % 2 === 0)
            model.lists.push([key, lists.set(key, [...(lists.get(key) ?? []), n]).get(key)]);
          else sums.set(`mod-${n % 3}`, (sums.get(`mod-${n % 3}`) ?? 0) + n);
          model.counts.push([`${n}`, counts.set(n, (counts.get(n) ?? 0) + 1).get(n)]);
          model.left.push([key, [n, key === 'a' ? 'Ada' : null]]);
          if (n % 2) model.inner.push(['a', [n, 'Ada']]);
        }
      }
      expect(errors).toEqual([]);
      for (const [topic, pairs] of Object.entries(model))
        expect(sorted(app.read(topic))).toEqual(sorted(pairs));
      expect(new Map(app.read('sums'))).toEqual(sums);
    }),
    RUNS,
  );
});

test('windows take records until their grace ends, and are then purged', () => {
  fc.assert(
    fc.property(events, schedules, windows, (input, schedule, shape) => {
      const topology = new Topology('app');
      const groups = topology.stream<number>('in').groupByKey().windowedBy(shape);
      groups.reduce('sums', (sum, n) => sum + n).to('out');
      const { app } = run(topology, input, schedule, { maxBytes: 20_000 });
      for (let round = 0; round < 10; round++) app.transact(app.tasks[0]);

      const [results, late, sums] = [[], [], new Map()];
      let streamTime = -Infinity;
      const isOpen = (start) => start + shape.sizeMs + shape.graceMs > streamTime;
      for (const [offset, { key, value, time }] of input.entries()) {
        streamTime = Math.max(streamTime, time);
        for (const start of startsOf(time, shape).filter(isOpen)) {
          const id = `${start} ${key}`;
          sums.set(id, (sums.get(id) ?? 0) + value);
          results.push([key, { start, end: start + shape.sizeMs, value: sums.get(id) }]);
        }
        const missedWindows = startsOf(time, shape).filter((start) => !isOpen(start)).length;
        if (missedWindows > 0)
          late.push({
            aggregation: 'sums',
            topic: 'in',
            partition: 0,
            offset,
            key,
            timestamp: time,
            missedWindows,
          });
      }
      expect(app.read('out')).toEqual(results);
      expect(app.late).toEqual(late);
      const open = [...sums.keys()].filter((id) => isOpen(Number.parseInt(id, 10)));
      expect(app.windowsIn('app.sums.changelog')).toHaveLength(open.length);
    }),
    RUNS,
  );
});

test('the order in which partitions reach a repartition makes no record late', () => {
  fc.assert(
    fc.property(events, schedules, windows, (input, schedule, shape) => {
      const topology = new Topology('app');
      topology
        .stream('in')
        .groupBy(() => 'all')
        .windowedBy(shape)
        .count('counts')
        .to('out');
      const { app } = run(topology, input, schedule, { partitions: 3 });
      const counts = new Map();
      for (const start of input.flatMap(({ time }) => startsOf(time, shape)))
        counts.set(start, (counts.get(start) ?? 0) + 1);
      expect(new Map(app.read('out').map(([, { start, value }]) => [start, value]))).toEqual(counts);

      for (const task of [...app.tasks, ...app.tasks]) app.transact(task, { streamTimeMs: 1000 });
      expect([app.late, app.windowsIn('app.counts.changelog')]).toEqual([[], []]);
    }),
    RUNS,
  );
});

test('a record that fails halfway leaves no trace in outputs or state', () => {
  fc.assert(
    fc.property(events, schedules, (input, schedule) => {
      const topology = new Topology('app');
      const numbers = topology.stream<number>('in');
      numbers
        .flatMap((n) => [n, n])
        .groupByKey()
        .count('counts')
        .to('out');
      numbers.filter((n) => n % 4 === 0 && JSON.parse('{')).to('never');
      const { app, errors } = run(topology, input, schedule, {});
      const counts = new Map();
      const expected = input
        .filter(({ value }) => value % 4 !== 0)
        .flatMap(({ key }) => [key, key])
        .map((key) => [key, counts.set(key, (counts.get(key) ?? 0) + 1).get(key)]);
      expect(app.read('out')).toEqual(expected);
      expect(errors).toHaveLength(input.length - expected.length / 2);
    }),
    RUNS,
  );
});

test('a fold that changes its value in place gives the same total in each hopping window', () => {
  const topology = new Topology('app');
  const add = (total, value) => Object.assign(value.sum, { n: value.sum.n + total.sum.n }) && value;
  topology
    .stream('in')
    .groupByKey()
    .windowedBy({ sizeMs: 10, advanceMs: 5, graceMs: 0 })
    .reduce('sums', add)
    .to('out');
  const app = inMemory(topology);
  for (let count = 0; count < 3; count++) app.write('in', 'k', { sum: { n: 1 } }, 7);
  expect(app.drain()).toEqual([]);
  expect(app.read('out').map(([, { value }]) => value.sum.n)).toEqual([1, 1, 2, 2, 3, 3]);
});

test('a total may be a plain object of another realm, as structuredClone makes it in Jest', () => {
  const topology = new Topology('app');
  const count = ({ n }) => runInNewContext(`({ n: ${n + 1} })`);
  topology
    .stream('in')
    .groupByKey()
    .aggregate('counts', () => ({ n: 0 }), count)
    .to('out');
  const app = inMemory(topology);
  for (const value of [1, 2]) app.write('in', 'k', value);
  expect(app.drain()).toEqual([]);
  expect(app.read('out').at(-1)).toEqual(['k', { n: 2 }]);
});
