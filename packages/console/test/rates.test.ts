import { expect, test } from 'vitest';
import { extend, MAX_GAP_MS, MAX_SAMPLES } from '../src/state/history.ts';
import { flowOf, MAX_TOPICS_PER_SAMPLE, ratesBetween } from '../src/traffic/rates.ts';

const broker = (id, counts, incarnation = 'first') => ({
  id,
  incarnation,
  topics: Object.entries(counts).map(([topic, n]) => ({ topic, recordsIn: n, bytesIn: 10 * n, bytesOut: 0 })),
});
const between = (before, after, timeMs = 2000) =>
  ratesBetween({ timeMs: 0, brokers: before }, { timeMs, brokers: after });

test('rates are summed by topic, by broker and in all', () => {
  const rates = between(
    [broker(1, { a: 100 }), broker(2, {})],
    [broker(1, { a: 120, b: 2 }), broker(2, { a: 40 })],
  );
  expect(rates.total).toEqual({ recordsIn: 31, bytesIn: 310, bytesOut: 0 });
  expect(rates.brokers.get(1).recordsIn).toBe(11);
  expect(['a', 'b', 'idle'].map((topic) => flowOf(rates, topic).recordsIn)).toEqual([30, 1, 0]);
});

test('a broker that restarts or returns, and a topic made anew, cause no spike and no negative rate', () => {
  const rates = between(
    [broker(1, { a: 500 }), broker(3, { b: 900 })],
    [broker(1, { a: 9000 }, 'second'), broker(2, { a: 1e9 }), broker(3, { b: 4 })],
  );
  expect(rates.total.recordsIn).toBe(2);
  expect([...rates.brokers.keys()]).toEqual([3]);
});

test('a sample keeps the busiest topics, and does not call the others idle', () => {
  const counts = Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`t${n}`, n + 1]));
  const rates = between([broker(1, {})], [broker(1, counts)]);
  expect(rates.topics.size).toBe(MAX_TOPICS_PER_SAMPLE);
  expect(flowOf(rates, 't499').recordsIn).toBe(250);
  expect(flowOf(rates, 't0')).toBeUndefined();
});

test('a history is bounded, and a long pause is a gap in it', () => {
  let history = [];
  for (let timeMs = 0; timeMs < 2 * MAX_SAMPLES; timeMs++) history = extend(history, timeMs, 1);
  history = extend(history, 2 * MAX_GAP_MS, 2);
  expect(history).toHaveLength(MAX_SAMPLES);
  expect(history.slice(-3).map(({ sample }) => sample)).toEqual([1, null, 2]);
  expect(between([], [], 2 * MAX_GAP_MS)).toBeNull();
});
