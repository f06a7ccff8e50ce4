import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PastEnds } from '../src/core/partition/leader/past-ends.ts';

const LIMIT_MS = 10_000;

test('a follower that stays some fetches behind is known to lag by that time, and never by less', () => {
  const steps = fc.record({
    fetchMs: fc.integer({ min: 2, max: 500 }),
    lagMs: fc.integer({ min: 0, max: 9000 }),
  });
  const property = fc.property(steps, ({ fetchMs, lagMs }) => {
    const ends = new PastEnds();
    let [caughtUpMs, least, most] = [0, Number.POSITIVE_INFINITY, 0];
    // One record is appended each millisecond.
    for (let nowMs = 0; nowMs < 3 * LIMIT_MS; nowMs += fetchMs) {
      caughtUpMs = Math.max(caughtUpMs, ends.takeReached(nowMs - lagMs));
      ends.note(nowMs, nowMs, LIMIT_MS);
      if (nowMs > LIMIT_MS)
        [least, most] = [Math.min(least, nowMs - caughtUpMs), Math.max(most, nowMs - caughtUpMs)];
    }
    expect(least).toBeGreaterThanOrEqual(lagMs);
    expect(most).toBeLessThanOrEqual(lagMs + fetchMs + LIMIT_MS / 32);
  });
  fc.assert(property, { seed: 11, numRuns: 100 });
});
