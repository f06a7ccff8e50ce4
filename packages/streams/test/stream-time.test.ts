import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Topology } from '../src/index.ts';
import { inMemory } from './harness.ts';

const MINUTE_MS = 60_000;
/** This time is the start of a window. */
const NOW_MS = 16_000_000 * MINUTE_MS;
const CHANGELOG = 'app.n.changelog';

/** Counts by the minute, with a minute's grace. Times are in minutes from `NOW_MS`. */
function counter({ hasFunction = true, isRepartitioned = false } = {}) {
  const topology = new Topology('app');
  const stream = topology.stream<number>('in', hasFunction ? { timestamp: (timeMs) => timeMs } : {});
  const groups = isRepartitioned ? stream.groupBy(() => 'k') : stream.groupByKey();
  groups.windowedBy({ sizeMs: MINUTE_MS, graceMs: MINUTE_MS }).count('n').to('out');
  const app = inMemory(topology);
  const msOf = (minutes: number) => NOW_MS + Math.round(minutes * MINUTE_MS);
  const storedTime = () => JSON.parse(app.stateOf(CHANGELOG, 0).get('time') ?? '{}');
  return {
    app,
    msOf,
    /** The second round passes the stored time on, as `RepartitionTime` does. */
    event(at: number, { written = 0, read = written }: { written?: number; read?: number } = {}) {
      app.write('in', 'k', msOf(at), msOf(hasFunction ? written : at));
      for (const task of [...app.tasks, ...app.tasks]) {
        const streamTimeMs = isRepartitioned ? storedTime().seenMs : undefined;
        expect(app.transact(task, { nowMs: msOf(read), streamTimeMs })).toEqual([]);
      }
    },
    counts: () =>
      Object.fromEntries(
        app.read('out').map(([, { start, value }]) => [(start - NOW_MS) / MINUTE_MS, value]),
      ),
  };
}

const SHAPES = [true, false].flatMap((hasFunction) =>
  [true, false].map((isRepartitioned) => ({ hasFunction, isRepartitioned })),
);

test.each(SHAPES)('an event in the future counts in its own window, and makes no other late: %o', (shape) => {
  const { app, event, counts } = counter(shape);
  for (const at of [-20, 50, -20, 0]) event(at);
  expect([app.late, counts()]).toEqual([[], { '-20': 2, 50: 1, 0: 1 }]);
  event(50, { written: 50 });
  event(0, { written: 50 });
  expect([app.late.length, counts()[50]]).toEqual([1, 2]);
});

test.each([true, false])('nor does it when it is read hours later (repartitioned: %s)', (isRepartitioned) => {
  const { app, event, counts } = counter({ isRepartitioned });
  for (const at of [0, 50, 0]) event(at, { read: 300 });
  expect([app.late, counts()]).toEqual([[], { 0: 2, 50: 1 }]);
});

test('an event time may have more digits than a double holds', () => {
  const { app, counts } = counter();
  app.append('in', { key: 'k', value: `${NOW_MS}.123456789012` });
  expect([app.drain(), counts()]).toEqual([[], { 0: 1 }]);
});

test('no mix of future events makes one that is on time late', () => {
  const steps = fc.array(fc.record({ wait: fc.nat(40), lead: fc.oneof(fc.constant(0), fc.nat(59)) }), {
    maxLength: 30,
    size: 'max',
  });
  fc.assert(
    fc.property(fc.constantFrom(...SHAPES), steps, (shape, input) => {
      const { app, event, counts } = counter(shape);
      const expected = {};
      let now = 0;
      for (const { wait, lead } of input) {
        now += wait;
        event(now + lead, { written: now });
        expected[now + lead] = (expected[now + lead] ?? 0) + 1;
      }
      expect([app.late, counts()]).toEqual([[], expected]);
    }),
    { seed: 9, numRuns: 50 },
  );
});

test.each(SHAPES)('windows still close for a source whose clock is always ahead: %o', (shape) => {
  const { app, event } = counter(shape);
  for (let now = 0; now < 100; now++) event(now + 5, { written: now });
  expect(app.late).toEqual([]);
  expect(app.windowsIn(CHANGELOG).length).toBeLessThan(15);
});

test.each([true, false])(
  'a future time that release 0.1.0 stored is taken back (repartitioned: %s)',
  (isRepartitioned) => {
    const { app, event, counts, msOf } = counter({ isRepartitioned });
    app.stateOf(CHANGELOG, 0).set('time', JSON.stringify({ seenMs: msOf(50), closedMs: msOf(49) }));
    // The total of the window in progress was deleted, so it would be wrong to count in it again.
    for (const now of [0.5, 1, 1.5, 2]) event(now, { written: now });
    expect([app.late.length, counts()]).toEqual([1, { 1: 2, 2: 1 }]);
  },
);
