import { describe, expect, test } from 'vitest';
import { batchOf, readValues, settle } from './helpers.ts';
import { Broker, SEGMENT, WAL, written } from './wal-broker.ts';

describe('a round', () => {
  test('makes the batches of all partitions durable with one sync', async () => {
    const broker = await written(1, { partitions: 96 });
    expect(await broker.syncsOf(() => broker.write())).toEqual(['sync write-ahead.wal']);
    await broker.restart('cutPower');
    expect(broker.ends).toEqual(Array(96).fill(2));
    expect(await readValues(broker.logs[95])).toHaveLength(2);
    expect(broker.doubted).toEqual([]);
  });

  test('leaves a large append to its segment, so that it is written once', async () => {
    const broker = await written(1, { walBytes: 32 << 20 });
    broker.logs[0].appendAsLeader(batchOf('large'.repeat(60_000)), 0);
    expect(await broker.syncsOf(() => broker.write())).toEqual([`sync ${SEGMENT}`, 'sync write-ahead.wal']);
    expect(broker.disk.readFile(WAL).includes('large')).toBe(false);
    await broker.write();
    expect((await broker.restart('cutPower')).ends).toEqual([4, 3, 3]);
  });

  test('that is full leaves the rest to the next', async () => {
    const broker = await written(1, { partitions: 20, walBytes: 48_000 });
    expect(await broker.syncsOf(() => broker.write())).toEqual(Array(2).fill('sync write-ahead.wal'));
    expect((await broker.restart('cutPower')).ends).toEqual(Array(20).fill(2));
  });

  test('carries the high watermark, and a later one is saved without a sync', async () => {
    const broker = await written(2);
    broker.logs[0].highWatermark = 2;
    await broker.write();
    expect((await broker.restart('cutPower')).logs[0].highWatermark).toBe(2);
    await broker.write();
    broker.logs[0].highWatermark = 4;
    expect(await broker.syncsOf(() => broker.pass(5000))).toEqual([]);
    expect((await broker.restart('killProcess')).logs[0].highWatermark).toBe(4);
  });
});

test('logs that are all due for a snapshot write a few at a time, so that a round finds few syncs ahead of it', async () => {
  const broker = await written(1, { partitions: 3 });
  const batch = batchOf('x'.repeat(17 << 20));
  const release = broker.disk.holdSyncs('.log');
  const syncs = await broker.syncsOf(async () => {
    for (const log of broker.logs) log.appendAsLeader(batch, 0);
    await settle();
  });
  expect(syncs).toHaveLength(2);
  release();
  await settle();
  expect(broker.disk.listFiles().filter((path) => path.endsWith('log-snapshot'))).toHaveLength(3);
});

describe('a busy log', () => {
  const writeLarge = async (broker, rounds) => {
    for (let left = rounds; left > 0; left--) {
      broker.logs[0].appendAsLeader(batchOf('x'.repeat(200_000)), 0);
      await broker.write();
      await settle();
    }
  };

  test('has its segment synced after each MiB, and quiet logs wait for the checkpoint', async () => {
    const broker = await written(1, { walBytes: 32 << 20 });
    const syncs = await broker.syncsOf(() => writeLarge(broker, 12));
    expect(syncs.filter((call) => call.endsWith(SEGMENT))).toHaveLength(2);
    expect((await broker.restart('cutPower')).ends).toEqual([25, 13, 13]);
  });

  test('goes on with rounds while that sync is slow, and loses nothing if it never ends', async () => {
    const broker = await written(1, { walBytes: 32 << 20 });
    const release = broker.disk.holdSyncs('.log');
    await writeLarge(broker, 12);
    broker.disk.cutPower();
    release();
    expect((await broker.start()).ends).toEqual([25, 13, 13]);
  });
});

describe('the ring', () => {
  test('keeps its size through many laps, and reuses only what the segments hold durably', async () => {
    for (let rounds = 100; rounds < 140; rounds += 3) {
      const broker = await written(rounds, { walBytes: 16_000 });
      expect(broker.disk.readFile(WAL)).toHaveLength(16_000);
      expect((await broker.restart('cutPower')).ends).toEqual([rounds, rounds, rounds]);
    }
  });

  test('slows writers down when segment syncs fall behind, and lets them go on after', async () => {
    const broker = await written(1, { walBytes: 16_000 });
    const release = broker.disk.holdSyncs('.log');
    const writing = broker.write(200);
    await settle();
    const synced = broker.logs[0].syncedOffset;
    expect(synced).toBeGreaterThan(25);
    expect(synced).toBeLessThan(40);
    expect(broker.disk.readFile(WAL).length).toBeLessThanOrEqual(16_000);
    release();
    await writing;
    expect((await broker.restart('cutPower')).ends).toEqual([201, 201, 201]);
  });

  test('loses nothing in a power cut while it is full', async () => {
    const broker = await written(1, { walBytes: 16_000 });
    const release = broker.disk.holdSyncs('.log');
    void broker.write(200);
    await settle();
    const synced = broker.logs.map((log) => log.syncedOffset);
    broker.disk.cutPower();
    release();
    expect((await broker.start()).ends).toEqual(synced);
  });

  test('is emptied into the segments of a quiet broker after half a minute', async () => {
    const broker = await written(2);
    const syncs = await broker.syncsOf(() => broker.pass(30_000));
    expect(syncs).toEqual([...Array(3).fill(`sync ${SEGMENT}`), 'sync write-ahead.wal']);
    expect(await broker.syncsOf(() => broker.pass(60_000))).toEqual([]);
  });

  test('is gone after a clean stop, and the folders hold everything', async () => {
    const broker = await written(5);
    await broker.stop('close');
    expect(broker.hasWal).toBe(false);
    const { directoryId } = broker.directory;
    expect((await broker.restart('cutPower')).ends).toEqual([5, 5, 5]);
    expect(broker.directory.directoryId).toBe(directoryId);
  });

  test('is done without while the disk has little room, and comes when it has more', async () => {
    const broker = await new Broker().start();
    broker.disk.capacityBytes = broker.disk.usedBytes + 100_000;
    await broker.write(2);
    await broker.pass(1000);
    expect(broker.notices).toEqual([expect.stringContaining('too little room')]);
    broker.disk.capacityBytes *= 1000;
    await broker.write();
    expect(await broker.syncsOf(() => broker.write())).toEqual(['sync write-ahead.wal']);
    expect((await broker.restart('cutPower')).ends).toEqual([4, 4, 4]);
  });
});
