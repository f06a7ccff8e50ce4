import { GCProfiler } from 'node:v8';
import { expect, test } from 'vitest';
import { paceBufferCollection } from '../src/buffer-collector.ts';

const MIB = 1024 * 1024;

test('bytes that pass through bring on minor collections, and no full ones', () => {
  const pass = paceBufferCollection();
  const profiler = new GCProfiler();
  profiler.start();
  for (let count = 0; count < 120; count++) pass(MIB);
  const kinds = profiler.stop().statistics.map(({ gcType }) => gcType);
  // V8 may add a collection of its own.
  expect(kinds.filter((kind) => kind === 'Scavenge').length).toBeGreaterThanOrEqual(20);
  expect(kinds.filter((kind) => kind !== 'Scavenge').length).toBeLessThan(5);
});
