import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareHistories, withNextEpoch } from '../src/index.ts';

/** Each step raises the epoch, and a true one restarts the broker first. */
function run(history, name: string, restarts: boolean[]) {
  let incarnation = history.at(-1)?.[0] ?? name;
  return restarts.reduce((next, restart, step) => {
    if (restart) incarnation = `${name}${step}`;
    return withNextEpoch(next, incarnation);
  }, history);
}

test('a directory is current against any record of its past, and a copy from before the record is old', () => {
  const steps = fc.array(fc.boolean(), { minLength: 1, maxLength: 60, size: 'max' });
  const property = fc.property(steps, steps, (before, after) => {
    const copy = run([], 'a', before);
    const original = run(copy, 'b', after);
    expect(compareHistories(original, copy)).toBe('current');
    expect(compareHistories(original, original)).toBe('current');
    expect(compareHistories(copy, original)).toBe('old copy');
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});

test('a copy that has run by itself is a fork, whichever side has run for longer', () => {
  const steps = fc.array(fc.boolean(), { minLength: 1, maxLength: 14, size: 'max' });
  const property = fc.property(
    fc.array(fc.boolean(), { maxLength: 40 }),
    steps,
    steps,
    (before, here, there) => {
      const copy = run([], 'a', before);
      const [original, fork] = [run(copy, 'b', here), run(copy, 'c', [true, ...there])];
      expect(compareHistories(fork, original)).toBe('fork');
      expect(compareHistories(original, fork)).toBe('fork');
    },
  );
  fc.assert(property, { seed: 6, numRuns: 300 });
});
