import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LogDamagedError } from '../src/index.ts';
import { TailCache } from '../src/segment/tail-cache.ts';
import { batchOf, fill, Machine, ORDERS, readValues, settle } from './helpers.ts';

const ALL = { offset: 0, endOffset: Number.MAX_SAFE_INTEGER, maxBytes: 1 << 20 };

async function cachingLog(tailCacheBytes = 1000) {
  const machine = new Machine({ tailCacheBytes });
  return { machine, log: await machine.start() };
}

test('the cache gives a batch as it was added or not at all, and always has the newest that fit', () => {
  fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 60 }), { maxLength: 40 }), (sizes) => {
      const cache = new TailCache(100);
      const added = [];
      for (const [index, size] of sizes.entries()) {
        const batch = Buffer.alloc(size, index);
        added.push({ batch, address: cache.add(batch) });
        const views = added.map(({ batch, address }) => cache.view(address, batch.length));
        expect(views.every((view, at) => !view || view.equals(added[at].batch))).toBe(true);
        expect(views.at(-1) !== undefined).toBe(size <= 50);
      }
    }),
    { seed: 1 },
  );
});

test("a leader's fresh batches are read without the file, and older ones from it", async () => {
  const { machine, log } = await cachingLog();
  fill(log, 30);
  await settle();
  const fresh = { offset: 22, endOffset: 28, maxBytes: 450 };
  const fromFile = await log.read({ ...fresh, fromFile: true });
  machine.seen.calls.length = 0;
  expect(fromFile).toHaveLength(400);
  expect(await log.read(fresh)).toEqual(fromFile);
  expect(Buffer.concat(log.peek(fresh))).toEqual(fromFile);
  expect(machine.seen.calls).toEqual([]);
  expect(log.peek({ ...fresh, offset: 19 })).toBeUndefined();
  expect(await readValues(log)).toHaveLength(30);
});

test("what a read gave stays as it is when the producer's buffer is reused, or another log fills the cache", async () => {
  const { machine, log } = await cachingLog();
  const batch = batchOf('first');
  log.appendAsLeader(batch, 0);
  const expected = Buffer.from(batch);
  batch.fill(0);
  const read = await log.read(ALL);
  fill(await machine.directory.openLog({ ...ORDERS, partition: 1 }, machine.config), 30);
  expect(log.peek(ALL)).toBeUndefined();
  expect([read, await log.read(ALL)]).toEqual([expected, expected]);
});

test.each(['truncateTo', 'resetTo'])('after %s, an offset gives its new batch', async (rewind) => {
  const { log } = await cachingLog();
  log.appendAsLeader(batchOf('old'), 0);
  await log[rewind](0);
  expect(log.peek(ALL)).toBeUndefined();
  log.appendAsFollower(batchOf('new', { baseOffset: 0, epoch: 1 }));
  expect(await readValues(log)).toEqual(['new']);
});

test('nothing below the start of the log is served', async () => {
  const { log } = await cachingLog();
  fill(log, 3);
  await log.sync();
  log.highWatermark = 3;
  await log.advanceStart(2);
  expect(log.peek(ALL)).toBeUndefined();
  expect(await log.read(ALL)).toHaveLength(0);
});

test('a read from the file finds damage under a cached batch', async () => {
  const { machine, log } = await cachingLog();
  fill(log, 1);
  await log.sync();
  machine.flipBit(machine.files('.log')[0], 80);
  expect(await readValues(log)).toHaveLength(1);
  await expect(log.read({ ...ALL, fromFile: true })).rejects.toThrow(LogDamagedError);
});
