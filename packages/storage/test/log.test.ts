import { basename } from 'node:path';
import { decodeRecords, readBatchHeader, splitBatches } from '@highwater/protocol';
import { describe, expect, test } from 'vitest';
import { batchOf, fill, Machine, readValues, START_MS, STOPS, settle } from './helpers.ts';

const baseOffsetsOf = (machine) => machine.files('.log').map((path) => Number.parseInt(basename(path), 10));
const sizesOf = (machine) => machine.files('.log').map((path) => machine.disk.readFile(path).length);
const withCode = (code) => expect.objectContaining({ code });

describe('segments', () => {
  test('of 200,000 records keep their size, follow on by name, and give every offset back', async () => {
    const machine = new Machine({ segmentBytes: 10_240 });
    let log = await machine.start();
    for (let offset = 0; offset < 200_000; offset += 20)
      log.appendAsLeader(batchOf(Array.from({ length: 20 }, (_, index) => `message_${offset + index}`)), 0);
    log = await machine.restart('close');

    let nextOffset = 0;
    for (const path of machine.files('.log')) {
      const bytes = machine.disk.readFile(path);
      expect(bytes.length).toBeLessThanOrEqual(10_240);
      expect(basename(path)).toBe(`${String(nextOffset).padStart(20, '0')}.log`);
      nextOffset = readBatchHeader([...splitBatches(bytes)].at(-1)).lastOffset + 1;
    }
    expect(nextOffset).toBe(200_000);

    const wrong = [];
    for (let offset = 0; offset < 200_000; offset++) {
      machine.seen.calls.length = 0;
      const batch = await log.read({ offset, endOffset: 200_000, maxBytes: 1 });
      const record = decodeRecords(batch)[offset % 20];
      if (record.offset !== offset || String(record.value) !== `message_${offset}`) wrong.push(offset);
    }
    expect(wrong).toEqual([]);
  });

  test('are read on from where a read stopped with one call to the disk', async () => {
    const machine = new Machine();
    fill(await machine.start(), 100);
    const log = await machine.restart('close');
    const readFrom = async (offset, maxBytes, endOffset = 100) =>
      [...splitBatches(await log.read({ offset, endOffset, maxBytes }))].map(
        (batch) => readBatchHeader(batch).baseOffset,
      );

    expect(await readFrom(0, 280)).toEqual([0, 1]);
    machine.seen.calls.length = 0;
    expect(await readFrom(2, 280)).toEqual([2, 3]);
    expect(machine.seen.calls).toHaveLength(1);
    expect(await readFrom(4, 1000, 5)).toEqual([4]);
    expect(await readFrom(0, 280)).toEqual([0, 1]);
    expect(await readFrom(2, 1)).toEqual([2]);
  });

  test("split a follower's append as the leader's were split, and give a large batch its own", async () => {
    const [leader, follower] = [new Machine({ segmentBytes: 250 }), new Machine({ segmentBytes: 250 })];
    fill(await leader.start(), 3);
    leader.log.appendAsLeader(batchOf('x'.repeat(500)), 0);
    fill(leader.log, 3);
    (await follower.start()).appendAsFollower(
      Buffer.concat(leader.files('.log').map((path) => leader.disk.readFile(path))),
    );
    expect(sizesOf(leader)).toEqual([200, 100, 570, 200, 100]);
    await Promise.all([leader.stop('close'), follower.stop('close')]);
    expect(follower.contents()).toEqual(leader.contents());
  });

  test('roll by how long they have been written to, not by the times in the records', async () => {
    const machine = new Machine({ segmentMs: 1000 });
    const log = await machine.start();
    for (const timestampMs of [0, 5000, START_MS + 1e9]) fill(log, 1, 0, { timestampMs });
    machine.clock.advance(1001);
    fill(await machine.restart('close'), 2, 0, { timestampMs: 0 });
    expect(baseOffsetsOf(machine)).toEqual([0, 3]);
  });

  test('roll before a relative offset passes 31 bits, and a read in the gap gets the next batch', async () => {
    const machine = new Machine();
    const far = batchOf('far', { baseOffset: 2 ** 40 });
    (await machine.start()).appendAsFollower(Buffer.concat([batchOf('near', { baseOffset: 0 }), far]));
    await machine.log.sync();
    const log = await machine.restart('cutPower');
    expect(baseOffsetsOf(machine)).toEqual([0, 2 ** 40]);
    expect(await log.read({ offset: 1, endOffset: log.endOffset, maxBytes: 1000 })).toEqual(far);
  });
});

describe('the work on disk', () => {
  test('is one write for an append, and one sync for a group of them', async () => {
    const machine = new Machine();
    const log = await machine.start();
    fill(log, 1);
    await log.sync();
    await settle();
    machine.seen.calls.length = 0;
    const syncs = Array.from({ length: 100 }, () => {
      fill(log, 1);
      return log.sync();
    });
    await Promise.all([...syncs, log.sync()]);
    await log.sync();
    expect(machine.seen.calls.filter((call) => /^(sync|write.*\.log|write.*point)/.test(call))).toEqual([
      ...Array(100).fill('writeNow 00000000000000000000.log'),
      'sync write-ahead.wal',
    ]);
  });

  test('lets appends, rolls and reads go on during a sync, which does not cover them', async () => {
    const machine = new Machine({ segmentBytes: 1000 });
    const log = await machine.start();
    fill(log, 1);
    await log.sync();
    fill(log, 1);
    const release = machine.disk.holdSyncs();
    const first = log.sync().then(() => log.syncedOffset);
    await settle();
    fill(log, 24);
    expect(await readValues(log)).toHaveLength(26);
    expect(log.syncedOffset).toBe(1);
    release();
    expect(await first).toBe(2);
  });

  test('for a reader at the tail is one blocking read of just what it gets', async () => {
    const machine = new Machine();
    const log = await machine.start();
    fill(log, 2000);
    await settle();
    machine.seen.calls.length = 0;
    expect(await log.read({ offset: 1990, endOffset: 1993, maxBytes: 1 << 20 })).toHaveLength(300);
    expect(machine.seen.calls).toEqual(['readNow 00000000000000000000.log']);
    expect(machine.seen.segmentBytesRead).toBe(300);
  });

  test('for a reader far back does not block, and skips large neighbours unread', async () => {
    const machine = new Machine();
    for (const log = await machine.start(); log.endOffset < 20; ) {
      log.appendAsLeader(batchOf('x'.repeat(200_000)), 0);
      fill(log, 1);
    }
    const log = await machine.restart('close');
    expect(await log.read({ offset: 7, endOffset: 8, maxBytes: 1 << 20 })).toHaveLength(100);
    expect(machine.seen.segmentBytesRead).toBeLessThan(20_000);
    expect(machine.seen.calls.filter((call) => call.startsWith('readNow'))).toEqual([]);
  });
});

describe('a follower', () => {
  const good = batchOf('good', { baseOffset: 1, epoch: 3 });
  const next = batchOf('next', { baseOffset: 2, epoch: 3 });
  test.each([
    ['fails its CRC', Buffer.concat([next.subarray(0, -1), Buffer.from([1])])],
    ['is cut short', next.subarray(0, -1)],
    ['goes back in offsets', good],
    ['goes back in epochs', batchOf('old', { baseOffset: 2, epoch: 2 })],
  ])('stores nothing when a batch %s', async (_, bad) => {
    const machine = new Machine();
    const log = await machine.start();
    fill(log, 1, 3);
    expect(() => log.appendAsFollower(Buffer.concat([good, bad]))).toThrow(withCode('CORRUPT_MESSAGE'));
    expect(sizesOf(machine)).toEqual([100]);
    log.appendAsFollower(good);
    expect(log.endOffset).toBe(2);
  });

  test('drops the whole batch that a truncation falls in, and resets below its start', async () => {
    const log = await new Machine().start();
    await log.resetTo(10);
    for (const values of [['a'], ['b', 'c', 'd']]) log.appendAsLeader(batchOf(values), 0);
    log.highWatermark = 14;
    await log.truncateTo(13);
    expect([log.endOffset, log.syncedOffset, log.highWatermark]).toEqual([11, 11, 11]);
    await log.truncateTo(4);
    expect([log.startOffset, log.endOffset, log.sizeBytes, log.lastEpoch]).toEqual([4, 4, 0, -1]);
  });
});

describe('epochs', () => {
  test('end where the next one starts, or at the end of the log', async () => {
    const log = await new Machine().start();
    expect(log.endOfEpoch(5)).toEqual({ epoch: -1, endOffset: 0 });
    await log.resetTo(7);
    fill(log, 3, 2);
    fill(log, 2, 5);
    expect([1, 2, 4, 5, 9].map((epoch) => Object.values(log.endOfEpoch(epoch)))).toEqual([
      [-1, 7],
      [2, 10],
      [2, 10],
      [5, 12],
      [5, 12],
    ]);
    expect(() => fill(log, 1, 4)).toThrow(withCode('NOT_LEADER_OR_FOLLOWER'));
  });

  test.each(STOPS)('outlive their records until a truncation, also after %s', async (how) => {
    const machine = new Machine({ retentionBytes: 0 });
    let log = await machine.start();
    fill(log, 2, 1);
    fill(log, 2, 3);
    log.highWatermark = 4;
    await log.applyRetention();
    log = await machine.restart(how);
    expect([log.startOffset, log.lastEpoch]).toEqual([4, 3]);
    expect(log.endOfEpoch(1)).toEqual({ epoch: -1, endOffset: 4 });
    await log.truncateTo(4);
    expect(log.lastEpoch).toBe(-1);
    expect((await machine.restart(how)).lastEpoch).toBe(-1);
  });
});

describe('retention', () => {
  test('by size keeps at least the limit, and never passes the high watermark', async () => {
    const machine = new Machine({ segmentBytes: 1000, retentionBytes: 1200 });
    const log = await machine.start();
    fill(log, 45);
    log.highWatermark = 19;
    await log.applyRetention();
    expect(log.startOffset).toBe(10);
    log.highWatermark = 45;
    await log.applyRetention();
    expect(baseOffsetsOf(machine)).toEqual([30, 40]);
    expect(machine.files('.index')).toHaveLength(2);
    expect(await log.read({ offset: 29, endOffset: 45, maxBytes: 1000 })).toHaveLength(0);
  });

  test("by time goes by a segment's newest record, and takes the active one once it is committed", async () => {
    const machine = new Machine({ segmentBytes: 200, retentionMs: 1000 });
    const log = await machine.start();
    for (const aheadMs of [0, 0, 501, 0, 0]) fill(log, 1, 0, { timestampMs: START_MS + aheadMs });
    log.highWatermark = 4;
    machine.clock.advance(1001);
    await log.applyRetention();
    expect(baseOffsetsOf(machine)).toEqual([2, 4]);
    machine.clock.advance(501);
    await log.applyRetention();
    expect(baseOffsetsOf(machine)).toEqual([4]);
    log.highWatermark = 5;
    await log.applyRetention();
    expect(baseOffsetsOf(machine)).toEqual([5]);
    expect((await machine.restart('cutPower')).appendAsLeader(batchOf('new'), 0).baseOffset).toBe(5);
  });
});
