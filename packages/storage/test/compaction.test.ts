import { CODECS, readBatchHeader, withRecords } from '@highwater/protocol';
import { describe, expect, test } from 'vitest';
import { addMark } from '../src/compaction/clean-point.ts';
import { FOLDER, START_MS, STOPS } from './helpers.ts';
import {
  age,
  compactAll,
  compactedMachine,
  contentOf,
  DELETE_RETENTION_MS,
  headersOf,
  keyedBatch,
  put,
  refill,
} from './keyed-logs.ts';

const numbered = (count, wordOf) => Array.from({ length: count }, (_, index) => wordOf(index)).join(' ');

describe('compaction', () => {
  test("keeps each key's last record at its offset, and every record with no key", async () => {
    const machine = await compactedMachine('a=1,b=1,c=1 =1 a=2 b=2,=2');
    expect(await compactAll(machine)).toBe('2:c=1 3:=1 4:a=2 5:b=2 6:=2');
    expect(await headersOf(machine.log)).toMatchObject([
      { baseOffset: 0, lastOffset: 2, recordCount: 1 },
      { baseOffset: 3 },
      { baseOffset: 4 },
      { baseOffset: 5, lastOffset: 6, recordCount: 2 },
    ]);
  });

  test('leaves a compressed batch compressed', async () => {
    const machine = await compactedMachine();
    const batch = keyedBatch('a=1,b=1,a=2');
    machine.log.appendAsLeader(withRecords(batch, batch.subarray(61), 3, 'gzip'), 0);
    expect(await compactAll(machine)).toBe('1:b=1 2:a=2');
    expect(await headersOf(machine.log)).toMatchObject([{ attributes: CODECS.indexOf('gzip') }]);
  });

  test('does nothing unless it is switched on, and neither does retention', async () => {
    const machine = await compactedMachine('a=1 a=2', { compact: false, retentionMs: 0, retentionBytes: 0 });
    await compactAll(machine);
    await machine.log.applyRetention();
    expect(await contentOf(machine.log)).toBe('0:a=1 1:a=2');
  });

  test('lets no record at or past the high watermark replace one below it', async () => {
    const { log } = await compactedMachine('a=1 a=2 a=3 a=4', { segmentBytes: 1 });
    log.highWatermark = 2;
    await log.compact();
    expect(await contentOf(log)).toBe('1:a=2 2:a=3 3:a=4');
  });

  test('leaves records alone for the compaction lag, whatever times they carry', async () => {
    const machine = await compactedMachine('', { minCompactionLagMs: 5000 });
    put(machine.log, 'a=1 a=2', { timestampMs: 1 });
    expect(await compactAll(machine, 4999)).toBe('0:a=1 1:a=2');
    expect(await compactAll(machine, 1)).toBe('1:a=2');
  });

  test.each(STOPS)('touches no file until enough is dirty, after %s too', async (how) => {
    const machine = await compactedMachine(`k0=0 ${numbered(20, (n) => `k${n}=1`)}`, {
      minCleanableDirtyRatio: 0.5,
    });
    await compactAll(machine);
    put(machine.log, 'k1=2 k2=2');
    await compactAll(machine);
    const log = await machine.restart(how);
    await age(machine);
    expect(machine.seen.segmentBytesRead > 0).toBe(how !== 'close');
    await log.compact();
    machine.seen.calls.length = 0;
    await log.compact();
    expect(machine.seen.calls).toEqual([]);
    expect(await contentOf(log)).toContain('k1=1');
    put(
      log,
      numbered(20, () => 'k3=2'),
    );
    expect(await compactAll(machine)).not.toContain('k1=1');
  });

  test('merges what is left of many segments, within the segment size', async () => {
    const machine = await compactedMachine(
      numbered(600, (n) => `k${n % 30}=${n}`),
      { segmentBytes: 1000 },
    );
    expect(await compactAll(machine)).toBe(numbered(30, (n) => `${570 + n}:k${n}=${570 + n}`));
    const sizes = machine.files('.log').map((path) => machine.disk.readFile(path).length);
    expect(sizes.length).toBeLessThanOrEqual(5);
    expect(Math.max(...sizes)).toBeLessThanOrEqual(1000);
  });

  test('does not merge old records with new ones where retention is waiting for them', async () => {
    const machine = await compactedMachine('a=1', { delete: true, retentionMs: 10_000 });
    await compactAll(machine, 8000);
    put(machine.log, 'b=1', { timestampMs: machine.clock.nowMs });
    await compactAll(machine, 3000);
    await machine.log.applyRetention();
    expect(await contentOf(machine.log)).toBe('1:b=1');
  });

  test('gets through one batch with more keys than its map holds, in several passes', async () => {
    const word = (value) => numbered(10, (n) => `k${n}=${value}`).replaceAll(' ', ',');
    const machine = await compactedMachine(`${word(1)},${word(2)}`, {
      maxCompactionKeys: 4,
      minCleanableDirtyRatio: 1,
    });
    const counts = [];
    for (let pass = 0; pass < 5; pass++) counts.push((await compactAll(machine)).split(' ').length);
    expect(counts).toEqual([20, 20, 18, 14, 10]);
  });

  test('answers a read in a gap with the next batch', async () => {
    const machine = await compactedMachine('a=1 b=1 b=2 b=3 b=4', { segmentBytes: 300 });
    await compactAll(machine);
    for (const offset of [1, 2, 3]) {
      const batch = await machine.log.read({ offset, endOffset: 5, maxBytes: 1 });
      expect(readBatchHeader(batch).baseOffset).toBe(4);
    }
  });

  test('finds by time only the records that are left', async () => {
    const machine = await compactedMachine();
    put(machine.log, 'a=1,b=1,a=2', { timestampMs: [START_MS + 9, START_MS + 5, START_MS + 1] });
    await compactAll(machine);
    expect(await machine.log.findMaxTimestamp(3)).toEqual({ offset: 1, timestampMs: START_MS + 5 });
    expect(await machine.log.findByTimestamp(START_MS + 6)).toBeUndefined();
    expect(await headersOf(machine.log)).toMatchObject([{ maxTimestampMs: START_MS + 5 }]);
  });
});

describe('a tombstone', () => {
  test.each(STOPS)('goes its retention time after it was first compacted, through %s', async (how) => {
    const machine = await compactedMachine('a=1 b=1 a= c=1');
    expect(await compactAll(machine, 10 * DELETE_RETENTION_MS)).toBe('1:b=1 2:a= 3:c=1');
    await machine.restart(how);
    expect(await compactAll(machine, DELETE_RETENTION_MS - 1)).toBe('1:b=1 2:a= 3:c=1');
    expect(machine.log.tombstoneHorizon).toBe(0);
    expect(await compactAll(machine, 1)).toBe('1:b=1 3:c=1');
    await machine.stop(how);
    machine.disk.removePath(`${FOLDER}/log-snapshot`);
    expect((await machine.start()).tombstoneHorizon).toBe(3);
  });

  test('takes effect on an idle log that never reaches the dirty ratio', async () => {
    const machine = await compactedMachine('a=1 b=1 c=1 d=1', { minCleanableDirtyRatio: 0.5 });
    await compactAll(machine);
    put(machine.log, 'a=');
    expect(await compactAll(machine)).toContain('a=1');
    expect(await compactAll(machine, DELETE_RETENTION_MS)).toBe('1:b=1 2:c=1 3:d=1 4:a=');
    expect(await compactAll(machine, DELETE_RETENTION_MS)).toBe('1:b=1 2:c=1 3:d=1');
    expect((await headersOf(machine.log)).at(-1)).toMatchObject({ lastOffset: 4, recordCount: 0 });
  });

  test('is not held back for long by the thousands that follow it', () => {
    let marks = [];
    for (let pass = 1; pass <= 10_000; pass++) marks = addMark(marks, [pass, pass]);
    expect(marks).toHaveLength(64);
    expect(Math.max(...marks.slice(1).map(([, atMs], index) => atMs - marks[index][1]))).toBeLessThan(
      10_000 / 25,
    );
  });

  test.each(STOPS)('horizon is inherited by a follower that refills, through %s', async (how) => {
    const follower = await compactedMachine();
    await follower.log.resetTo(0, undefined, 7);
    expect((await follower.restart(how)).tombstoneHorizon).toBe(7);
    await follower.log.resetTo(0);
    expect((await follower.restart(how)).tombstoneHorizon).toBe(0);
  });
});

describe('a follower that refills from a compacted log', () => {
  const stamp = (baseSequence, producerId = 1) => ({
    producer: { producerId, producerEpoch: 0, baseSequence },
  });

  test.each(STOPS)("knows each producer's last five batches and each epoch, after %s", async (how) => {
    const leader = await compactedMachine();
    for (let sequence = 0; sequence < 8; sequence++) put(leader.log, 'a=1', stamp(sequence));
    put(leader.log, 'a=2 a=3', { epoch: 3 });
    put(leader.log, 'a=4 a=5', { epoch: 5 });
    expect(await compactAll(leader)).toBe('11:a=5');
    expect((await headersOf(leader.log)).map(({ baseOffset }) => baseOffset)).toEqual([
      0, 3, 4, 5, 6, 7, 8, 10, 11,
    ]);

    const follower = await compactedMachine();
    await refill(follower.log, leader.log);
    for (const log of [await follower.restart(how), await leader.restart(how)]) {
      const found = [2, 3, 7].map(
        (sequence) => log.findDuplicate(keyedBatch('a=1', stamp(sequence)))?.baseOffset,
      );
      expect(found).toEqual([undefined, 3, 7]);
      expect([log.endOfEpoch(0).endOffset, log.endOfEpoch(4).endOffset, log.endOffset]).toEqual([8, 10, 12]);
    }
  });

  test('gets no empty batch of a producer that has expired', async () => {
    const leader = await compactedMachine('a=0', { producerIdExpirationMs: 500 });
    put(leader.log, 'a=1', stamp(0));
    put(leader.log, 'a=2');
    await compactAll(leader);
    expect(await headersOf(leader.log)).toHaveLength(3);
    await leader.log.applyRetention();
    put(leader.log, 'a=3');
    await compactAll(leader);
    expect((await headersOf(leader.log)).map(({ baseOffset }) => baseOffset)).toEqual([0, 3]);
  });
});
