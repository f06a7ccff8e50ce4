import { expect, test } from 'vitest';
import { randomRun } from './random-run.ts';

const seeds = Array.from({ length: 18 }, (_, index) => index + 1);

test.each(seeds)('nothing acknowledged is lost under random faults, seed %i', async (seed) => {
  const { violations, acknowledged } = await randomRun(seed);
  expect(violations).toEqual([]);
  expect(acknowledged).toBeGreaterThan(0);
});

test('a seed replays exactly', async () => {
  expect(await randomRun(100)).toEqual(await randomRun(100));
});
