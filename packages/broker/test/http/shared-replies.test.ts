import { expect, test } from 'vitest';
import { SharedReplies } from '../../src/http/flow/shared-replies.ts';
import { Transfers } from '../../src/http/flow/transfers.ts';
import { MemoryPool } from '../../src/memory/pool.ts';

function setUp() {
  const timers = [];
  const clock = { after: (_delayMs, action) => timers.push(action) };
  const share = new MemoryPool(clock, 100).addShare({ guaranteedBytes: 100, maxBytes: 100 });
  const transfers = new Transfers(clock, 60_000);
  const replies = new SharedReplies(transfers, share);
  const sweep = () => timers.shift()?.();
  return { transfers, share, replies, sweep, first: Buffer.alloc(60), second: Buffer.alloc(60) };
}

test('shared bytes count once, until their last client is done', () => {
  const { replies, first, second } = setUp();
  const transfers = [replies.tryStart(first, false), replies.tryStart(first, false)];
  transfers[0].release();
  transfers[0].release();
  expect(replies.tryStart(second, false)).toBeUndefined();
  transfers[1].release();
  expect(replies.tryStart(second, false)).toBeDefined();
});

test('with TLS they count for each client', () => {
  const { replies, first } = setUp();
  expect([replies.tryStart(first, true), replies.tryStart(first, true)].map(Boolean)).toEqual([true, false]);
});

test('a paused stream keeps its share until another reply finds no room', () => {
  const { replies, sweep, first, second } = setUp();
  const transfer = replies.tryStart(first, false);
  transfer.mayPause = true;
  transfer.watch(() => transfer.release());
  for (let count = 0; count < 200; count++) sweep();
  expect(replies.tryStart(second, false)).toBeUndefined();
  sweep();
  expect(replies.tryStart(second, false)).toBeDefined();
});

test('in a share with a queue, a slow client is not cut off for a wait that is already over', () => {
  const { transfers, share, sweep } = setUp();
  const slow = transfers.tryStart(share, 60);
  slow.watch(() => slow.release());
  for (let count = 0; count < 20; count++) sweep();
  expect(transfers.tryStart(share, 60)).toBeUndefined();
  sweep();
  expect(share.usedBytes).toBe(60);
});
