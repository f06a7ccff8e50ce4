import { expect } from 'vitest';
import { launch } from './commands.ts';

/** `npm test` runs the seeds up to this one, and `npm run test:commands` those after it. */
export const LAST_QUICK_SEED = 50;

/** Runs the seeds in a process of their own, and fails unless they did work and found no violation. */
export async function expectNoViolations(firstSeed: number, lastSeed: number) {
  const main = `${import.meta.dirname}/../simulation/random/main.ts`;
  const { stdout } = await launch(process.execPath, ['--import', 'tsx', main, firstSeed, lastSeed]).ended;
  const work = '[1-9]\\d* acknowledged writes, [1-9]\\d* deliveries from queues';
  expect(stdout).toMatch(new RegExp(`^${lastSeed - firstSeed + 1} seeds, ${work}, 0 with violations`));
}
