import { expect, test } from 'vitest';
import { expectNoViolations, LAST_QUICK_SEED } from '../support/seeds.ts';
import { randomRun } from './random/random-run.ts';

test('nothing acknowledged is lost in the first seeds of random faults', { timeout: 280_000 }, () =>
  expectNoViolations(1, LAST_QUICK_SEED),
);

test('a seed replays exactly', async () => {
  expect(await randomRun(100, { queues: true })).toEqual(await randomRun(100, { queues: true }));
});
