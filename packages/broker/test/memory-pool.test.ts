import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MemoryPool } from '../src/memory/pool.ts';
import { divideRequestMemory } from '../src/memory/request-memory.ts';

const CAPACITY_BYTES = 3200;

function manualClock() {
  const deferred: (() => void)[] = [];
  return {
    defer: (task) => deferred.push(task),
    settle() {
      while (deferred.length > 0) deferred.shift()();
    },
  };
}

/** Users of the request pool's shares, who keep their own account of what they hold. */
function startUsers() {
  const clock = manualClock();
  const { writes, polls, parsedRecords, kafka, queuedRecords } = divideRequestMemory(clock, CAPACITY_BYTES);
  const shares = [
    writes.small,
    writes.large,
    polls.small,
    polls.large,
    parsedRecords.large,
    kafka,
    queuedRecords,
    parsedRecords.small,
  ];
  const holders = [];
  const waiters = [];
  function ask(share, sizeBytes: number) {
    const hold = () => holders.push({ share, sizeBytes, cameAlone: !holders.some((h) => h.share === share) });
    if (share.tryReserve(sizeBytes)) {
      expect(waiters.filter((other) => other.share === share)).toEqual([]);
      return void hold();
    }
    const waiter = {
      share,
      onAdmit() {
        expect(waiters.find((other) => other.share === share)).toBe(waiter);
        waiters.splice(waiters.indexOf(waiter), 1);
        share.reserve(sizeBytes);
        hold();
      },
    };
    waiters.push(waiter);
    share.queue.add(waiter.onAdmit, sizeBytes);
  }
  function release(index: number) {
    for (const { share, sizeBytes } of holders.splice(index, 1)) share.release(sizeBytes);
  }
  function leave(index: number) {
    for (const { share, onAdmit } of waiters.splice(index, 1)) share.queue.delete(onAdmit);
  }
  return { clock, shares, holders, waiters, ask, release, leave };
}

const steps = fc.array(
  fc.record({
    kind: fc.constantFrom('ask', 'ask', 'ask', 'ask', 'release', 'leave', 'tick'),
    pick: fc.nat(1000),
    sizeBytes: fc.oneof(
      { weight: 12, arbitrary: fc.integer({ min: 1, max: 400 }) },
      { weight: 1, arbitrary: fc.integer({ min: 1, max: 2 * CAPACITY_BYTES }) },
    ),
  }),
  { maxLength: 150, size: 'max' },
);

test('the pool keeps its bound, serves each share in order, starves no waiter, and gets everything back', () => {
  const property = fc.property(steps, fc.nat(6), (script, servedIndex) => {
    const { clock, shares, holders, waiters, ask, release, leave } = startUsers();
    for (const { kind, pick, sizeBytes } of script) {
      if (kind === 'ask') ask(shares[pick % shares.length], sizeBytes);
      else if (kind === 'release') release(pick % (holders.length || 1));
      else if (kind === 'leave') leave(pick % (waiters.length || 1));
      else {
        clock.settle();
        expect(shares.some(({ queue }) => queue.isReady)).toBe(false);
      }
      // Only a request that found its share empty may pass the bound.
      const bounded = holders.filter(({ cameAlone }) => !cameAlone);
      expect(bounded.reduce((sum, holder) => sum + holder.sizeBytes, 0)).toBeLessThanOrEqual(CAPACITY_BYTES);
    }

    // One share at a time serves all its waiters, while the users of the others release nothing.
    for (const share of [...shares.slice(servedIndex), ...shares.slice(0, servedIndex)]) {
      for (clock.settle(); holders.some((holder) => holder.share === share); clock.settle())
        release(holders.findIndex((holder) => holder.share === share));
      expect(waiters.filter((waiter) => waiter.share === share)).toEqual([]);
    }
    expect(shares.map(({ usedBytes }) => usedBytes)).toEqual(shares.map(() => 0));
  });
  fc.assert(property, { seed: 14, numRuns: 200 });
});

test('either front alone can use more than two thirds of the pool, and polls leave most of it to writes', () => {
  const filledBytes = (...indexes: number[]) => {
    const { shares } = startUsers();
    for (const index of indexes) while (shares[index].tryReserve(10));
    return shares.reduce((sum, { usedBytes }) => sum + usedBytes, 0);
  };
  expect([filledBytes(0, 1, 4, 7), filledBytes(5), filledBytes(2, 3)]).toEqual([2500, 2200, 1200]);
});

test('a share that has borrowed everything gives half to one that waits', () => {
  const { clock, shares, holders, ask, release } = startUsers();
  const [, http, , , , kafka] = shares;
  for (const share of [kafka, http]) for (let count = 0; count < 100; count++) ask(share, 100);
  expect([kafka.usedBytes, http.usedBytes, kafka.isContended]).toEqual([2200, 100, true]);
  for (let count = 0; count < 30; count++) {
    release(holders.findIndex(({ share }) => share === kafka));
    clock.settle();
  }
  expect([kafka.usedBytes, http.usedBytes]).toEqual([1400, 900]);
});

test('a share is contended while another waits for what it has borrowed, and not for what is its own', () => {
  const pool = new MemoryPool(manualClock(), 100);
  const [borrower, modest, waiting] = [1, 2, 3].map(() =>
    pool.addShare({ guaranteedBytes: 10, maxBytes: 100 }),
  );
  borrower.reserve(80);
  modest.reserve(10);
  waiting.reserve(10);
  expect(borrower.isContended).toBe(false);
  waiting.queue.add(() => {}, 5);
  expect([borrower.isContended, modest.isContended]).toEqual([true, false]);
});

test('a share that has borrowed less than an even split is not contended', () => {
  const pool = new MemoryPool(manualClock(), 100);
  const [modest, greedy] = [1, 2].map(() => pool.addShare({ guaranteedBytes: 10, maxBytes: 100 }));
  modest.reserve(20);
  greedy.reserve(80);
  greedy.queue.add(() => {}, 5);
  expect([modest.isContended, greedy.isContended]).toEqual([false, true]);
});

test('a waiter that fits its own guaranteed part takes nothing from a borrower', () => {
  const pool = new MemoryPool(manualClock(), 100);
  const [borrower, waiting] = [1, 2].map(() => pool.addShare({ guaranteedBytes: 10, maxBytes: 100 }));
  borrower.reserve(80);
  waiting.queue.add(() => {}, 5);
  expect([borrower.isContended, borrower.hasRoom(10)]).toEqual([false, true]);
});
