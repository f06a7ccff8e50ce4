import { describe, expect, test } from 'vitest';
import { LogDamagedError, LogFailedError } from '../src/index.ts';
import { batchOf, readValues } from './helpers.ts';
import { Broker, SEGMENT, WAL, written } from './wal-broker.ts';

const CRASHES = ['killProcess', 'cutPower'];

describe.each(CRASHES)('a replay after %s', (how) => {
  test('does not bring back what was truncated, nor overwrite what took its place', async () => {
    const broker = await written(5);
    await Promise.all([broker.logs[0].truncateTo(2), broker.logs[1].truncateTo(2)]);
    broker.logs[1].appendAsLeader(batchOf('new'), 1);
    await broker.logs[1].sync();
    expect((await broker.restart(how)).ends).toEqual([2, 3, 5]);
    expect((await readValues(broker.logs[1])).at(-1)).toBe('new');
  });

  test('does not refill a log that was reset', async () => {
    const broker = await written(5);
    await broker.logs[0].resetTo(0);
    expect((await broker.restart(how)).ends).toEqual([0, 5, 5]);
  });

  test.each(['remove', 'setAside'])('leaves alone a new folder that follows %s', async (action) => {
    const broker = await written(5);
    const [same, renamed] = broker.ids;
    await Promise.all([broker.directory[action](same), broker.directory[action](renamed)]);
    broker.ids[1] = { ...renamed, topicId: 'later-id' };
    await Promise.all(broker.ids.slice(0, 2).map(broker.open));
    expect((await broker.restart(how)).ends).toEqual([0, 0, 5]);
  });

  test('does not bring back a segment that retention removed', async () => {
    const broker = await written(15, { partitions: 1, segmentBytes: 1000, retentionBytes: 500 });
    broker.logs[0].highWatermark = 15;
    await broker.logs[0].applyRetention();
    await broker.restart(how);
    expect(await readValues(broker.logs[0])).toHaveLength(5);
    expect(broker.files('.log')).toHaveLength(1);
  });

  test('completes the folders of logs that are never opened, and then drops the file', async () => {
    const broker = await written(5);
    await broker.stop(how);
    await broker.openDirectory();
    expect(broker.hasWal).toBe(false);
    expect((await broker.restart('cutPower')).ends).toEqual([5, 5, 5]);
  });

  test('that finds no room for one log keeps the file for it, while the others go on', async () => {
    const broker = await written(5);
    await broker.stop(how);
    broker.cutFile(`/data/orders-0/${SEGMENT}`, 0);
    broker.disk.failWrites('ENOSPC', 'orders-0');
    await broker.openDirectory();
    await expect(broker.open(broker.ids[0])).rejects.toThrow(/orders-0.*ENOSPC/);
    await broker.write(2, [await broker.open(broker.ids[1])]);
    broker.disk.heal();
    expect((await broker.restart(how)).ends).toEqual([5, 7, 5]);
  });
});

describe('a start', () => {
  test('cuts a torn last round, and every log hears of it once, even after another crash', async () => {
    const broker = await written(5);
    const { directoryId } = broker.directory;
    broker.disk.cutPower();
    broker.flipBit(WAL, broker.positionOf(4));
    await broker.openDirectory();
    await broker.restart('cutPower');
    expect([broker.ends, broker.doubted]).toEqual([
      [4, 4, 4],
      [0, 1, 2],
    ]);
    await broker.restart('cutPower');
    expect(broker.doubted).toHaveLength(3);
    expect(broker.directory.directoryId).toBe(directoryId);
  });

  test('notices a flipped bit anywhere in the rounds', async () => {
    const end = (await written(2, { partitions: 1 })).positionOf(1) + 33;
    for (let position = 512; position < end; position += 3) {
      const broker = await written(2, { partitions: 1 });
      const { directoryId } = broker.directory;
      broker.disk.cutPower();
      broker.flipBit(WAL, position, position % 8);
      await broker.start();
      const isInFirstRound = position < (512 + end) / 2;
      expect([broker.directory.directoryId !== directoryId, broker.doubted], `byte ${position}`).toEqual(
        isInFirstRound ? [true, []] : [false, [0]],
      );
    }
  });

  test.each([
    ['damaged', (broker) => broker.flipBit(WAL, broker.positionOf(2)), 2],
    ['cut short', (broker) => broker.cutFile(WAL, broker.positionOf(4)), 4],
    ['emptied', (broker) => broker.cutFile(WAL, 0), 0],
    ['deleted', (broker) => broker.disk.removePath(WAL), 0],
  ])('on a file that was %s takes a new directory id, and keeps what it can', async (_, harm, kept) => {
    const broker = await written(5);
    const { directoryId } = broker.directory;
    broker.disk.cutPower();
    harm(broker);
    const hadFile = broker.hasWal;
    await broker.start();
    expect(broker.ends).toEqual([kept, kept, kept]);
    expect(broker.notices[0]).toMatch(/write-ahead\.wal is damaged.*new id/);
    expect(broker.disk.listFiles('/data/set-aside')).toHaveLength(hadFile ? 1 : 0);
    const renewedId = broker.directory.directoryId;
    expect(renewedId).not.toBe(directoryId);
    expect((await broker.restart('cutPower')).directory.directoryId).toBe(renewedId);
  });

  test('on the file of an earlier run takes a new directory id', async () => {
    const broker = await written(2);
    const { directoryId } = broker.directory;
    const earlier = broker.disk.readFile(WAL);
    await (await broker.restart('cutPower')).write(3);
    broker.disk.cutPower();
    broker.disk.replaceFile(WAL, earlier);
    await broker.start();
    expect(broker.directory.directoryId).not.toBe(directoryId);
  });

  test('doubts a folder that came without the rounds that its high watermark counts on', async () => {
    const source = await written(5, { partitions: 1 });
    source.logs[0].highWatermark = 5;
    await source.pass(5000);
    const broker = new Broker({ partitions: 1 });
    await (await broker.start()).stop('close');
    for (const path of source.files()) broker.disk.replaceFile(path, source.disk.readFile(path));
    broker.cutFile(`/data/orders-0/${SEGMENT}`, 300);
    await broker.start();
    expect([broker.logs[0].highWatermark, broker.doubted]).toEqual([3, [0]]);
  });
});

describe('a failed sync', () => {
  async function withFailedRound() {
    const broker = await written(2);
    await broker.logs[2].syncSegments();
    broker.disk.failSyncs('EIO', '.wal');
    await expect(broker.write(1, [broker.logs[0]])).rejects.toThrow(/write-ahead\.wal.*EIO/);
    broker.disk.heal();
    return broker;
  }

  test('of a round stops every log that relies on the file, and no other', async () => {
    const broker = await withFailedRound();
    expect(broker.logs.map((log) => log.fault instanceof LogFailedError)).toEqual([true, true, false]);
    expect(broker.logs[0].syncedOffset).toBe(2);
    await broker.write(1, [broker.logs[2]]);

    broker.logs = await Promise.all(broker.ids.map(broker.open));
    expect(broker.ends).toEqual([2, 2, 3]);
    await broker.pass(1000);
    await broker.write();
    expect(await broker.syncsOf(() => broker.write())).toEqual(['sync write-ahead.wal']);
    expect((await broker.restart('cutPower')).ends).toEqual([4, 4, 5]);
  });

  test('of a round does not let that round overwrite later batches', async () => {
    const broker = await withFailedRound();
    const log = await broker.open(broker.ids[0]);
    log.appendAsLeader(batchOf('new'), 1);
    await log.sync();
    await broker.restart('killProcess');
    expect((await readValues(broker.logs[0])).slice(2)).toEqual(['new']);
  });

  async function withFailedSegment() {
    const broker = await written(2, { walBytes: 16_000 });
    broker.disk.failSyncs('EIO', 'orders-0');
    await broker.pass(30_000);
    expect(broker.logs[0].fault).toBeInstanceOf(LogFailedError);
    await broker.logs[0].close();
    return broker;
  }

  test('of a segment keeps its rounds for as long as it takes, while the other logs go on', async () => {
    const broker = await withFailedSegment();
    for (let second = 0; second < 10; second++) {
      await broker.write(20, broker.logs.slice(1));
      await broker.pass(1000);
    }
    expect(broker.notices).toEqual([expect.stringMatching(/held up.*orders-0/)]);
    broker.disk.heal();
    expect((await broker.restart('cutPower')).ends).toEqual([2, 202, 202]);
  });

  test('of a segment is mended from the rounds when the log is opened again', async () => {
    const broker = await withFailedSegment();
    broker.disk.heal();
    await broker.open(broker.ids[0]);
    await broker.stop('close');
    await broker.restart('cutPower');
    expect(await readValues(broker.logs[0])).toHaveLength(2);
  });

  test('of a segment is damage if its rounds are unreadable too', async () => {
    const broker = await withFailedSegment();
    broker.disk.heal();
    broker.flipBit(WAL, broker.positionOf(1));
    await expect(broker.open(broker.ids[0])).rejects.toThrow(LogDamagedError);
    await broker.directory.setAside(broker.ids[0]);
    expect((await broker.open(broker.ids[0])).endOffset).toBe(0);
  });
});
