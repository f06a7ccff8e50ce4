import { expect, test } from 'vitest';
import { lagOf } from '../src/groups/lag.ts';

// An open transaction begins at offset 30.
const RANGE = { startOffset: 10, readableOffset: 30, highWatermark: 35, endOffset: 36, isLatest: true };

test.each([
  ['below the log start counts from there', 2, 20],
  ['within the log counts up to the open transaction', 25, 5],
  ['inside the open transaction has nothing left to read', 35, 0],
  ['past the high watermark is unknown', 36, 'past-end'],
])('the lag of a commit %s', (_, offset, lag) => {
  expect([true, false].map((isReadOverHttp) => lagOf({ offset }, RANGE, isReadOverHttp))).toEqual([lag, lag]);
});

test('a leader that is unsure of its end gives no lag', () => {
  expect(lagOf({ offset: 25 }, { ...RANGE, isLatest: false }, true)).toBe('no-leader');
});
