import { expect, test } from 'vitest';
import { CpuThrottle } from '../src/cpu-throttle.ts';

test('each task is followed by a rest as long as itself', async () => {
  let nowMs = 0;
  const clock = {
    monotonicMs: () => nowMs,
    wallMs: () => nowMs,
    defer: setImmediate,
    after(delayMs, action) {
      nowMs += delayMs;
      setImmediate(action);
      return { cancel() {} };
    },
  };
  const throttle = CpuThrottle.of(clock);
  const taking = (durationMs) => () => {
    nowMs += durationMs;
    return nowMs - durationMs;
  };
  expect(await Promise.all([100, 30, 5].map((durationMs) => throttle.run(taking(durationMs))))).toEqual([
    0, 200, 260,
  ]);
});
