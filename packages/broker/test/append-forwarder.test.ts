import { expect, test } from 'vitest';
import { AppendForwarder } from '../src/core/forwarding/write/append-forwarder.ts';

/** Runs ticks of 1 ms, of which the first `writeCount` bring a write. Returns the tick in which the batches left. */
function tickOfSending(writeCount: number) {
  let nowMs = 0;
  const deferred = [];
  const clock = { monotonicMs: () => nowMs, defer: (action) => deferred.push(action) };
  const forwarder = new AppendForwarder({ clock, metadata: { listen() {} } });
  let sentMs: number | undefined;
  forwarder.beforeSending({ target: { awaitCommit: true } }, () => (sentMs = nowMs));
  for (; deferred.length > 0 && nowMs < 100; nowMs++) {
    if (nowMs < writeCount) forwarder.noteWrite();
    for (const action of deferred.splice(0)) action();
  }
  return sentMs;
}

test('batches leave in the first tick that brings no write', () => {
  expect([0, 1, 3].map(tickOfSending)).toEqual([0, 1, 3]);
});

test('an endless run of writes holds batches back for 5 ms', () => {
  expect(tickOfSending(Number.POSITIVE_INFINITY)).toBe(5);
});
