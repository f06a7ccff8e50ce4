import { expect, test } from 'vitest';
import { SharedLane } from '../../src/http/flow/shared-lane.ts';

function setUp() {
  const timers = [];
  const clock = { after: (_delayMs, action) => timers.push(action) };
  const lane = new SharedLane({ clock, capacityBytes: 100, maxWaiting: 0, timeoutMs: 60_000, busyCause: '' });
  return { lane, sweep: () => timers.shift()?.(), first: Buffer.alloc(60), second: Buffer.alloc(60) };
}

test('shared bytes count once, until their last client is done', () => {
  const { lane, first, second } = setUp();
  const holds = [lane.tryTake(first, false), lane.tryTake(first, false)];
  holds[0].release();
  holds[0].release();
  expect(lane.tryTake(second, false)).toBeUndefined();
  holds[1].release();
  expect(lane.tryTake(second, false)).toBeDefined();
});

test('with TLS they count for each client', () => {
  const { lane, first } = setUp();
  expect([lane.tryTake(first, true), lane.tryTake(first, true)].map(Boolean)).toEqual([true, false]);
});

test('a paused stream keeps its share until another reply finds no room', () => {
  const { lane, sweep, first, second } = setUp();
  const hold = lane.tryTake(first, false);
  hold.patient = true;
  hold.watch(() => hold.release());
  for (let count = 0; count < 200; count++) sweep();
  expect(lane.tryTake(second, false)).toBeUndefined();
  sweep();
  expect(lane.tryTake(second, false)).toBeDefined();
});
