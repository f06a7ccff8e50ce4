import fc from 'fast-check';
import { test } from 'vitest';
import { CompactingRun } from './model/compacting-run.ts';
import { LogRun } from './model/log-run.ts';

const RUNS = Number(process.env.STORAGE_MODEL_RUNS ?? 50);

function checkRuns(Run) {
  const property = fc.asyncProperty(fc.noBias(fc.integer()), (seed) => new Run(seed).play());
  return fc.assert(property, { seed: 20_240_607, numRuns: RUNS, endOnFailure: true });
}

test('a log matches a plain list through appends, truncations, retention, faults and crashes', () =>
  checkRuns(LogRun));

test('compaction removes only what it may, whatever overlaps it or cuts it short', () =>
  checkRuns(CompactingRun));
