import { expect, test } from 'vitest';
import { launch } from '../support/commands.ts';
import { randomRun } from './random/random-run.ts';

const MAIN = `${import.meta.dirname}/random/main.ts`;

test('nothing acknowledged is lost in 200 seeds of random faults', { timeout: 280_000 }, async () => {
  const { stdout } = await launch(process.execPath, ['--import', 'tsx', MAIN, 1, 200]).ended;
  expect(stdout).toMatch(
    /^200 seeds, [1-9]\d* acknowledged writes, [1-9]\d* deliveries from queues, 0 with violations/,
  );
});

test('a seed replays exactly', async () => {
  expect(await randomRun(100, { queues: true })).toEqual(await randomRun(100, { queues: true }));
});
