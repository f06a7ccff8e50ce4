import { test } from 'vitest';
import { expectNoViolations, LAST_QUICK_SEED } from '../support/seeds.ts';

test('nothing acknowledged is lost in the seeds of random faults up to 200', { timeout: 280_000 }, () =>
  expectNoViolations(LAST_QUICK_SEED + 1, 200),
);
