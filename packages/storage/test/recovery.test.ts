import { describe, expect, test } from 'vitest';
import { DiskFullError, LogDamagedError, LogFailedError } from '../src/index.ts';
import { batchOf, FOLDER, fill, Machine, ORDERS, readValues, START_MS, STOPS, settle } from './helpers.ts';

const segment = (baseOffset, extension = '.log') =>
  `${FOLDER}/${String(baseOffset).padStart(20, '0')}${extension}`;

/** 30 synced batches in segments 0, 10 and 20. Epoch 4 starts at offset 15. */
async function syncedMachine() {
  const machine = new Machine({ segmentBytes: 1000, indexIntervalBytes: 150 });
  const log = await machine.start();
  fill(log, 15, 2);
  fill(log, 15, 4);
  await log.sync();
  await settle();
  return machine;
}

async function expectDamage(machine, path) {
  const before = machine.contents();
  const error = await machine.start().catch((thrown) => thrown);
  expect(error).toBeInstanceOf(LogDamagedError);
  expect(error.code).toBe('KAFKA_STORAGE_ERROR');
  expect(error.message).toContain(path);
  expect(machine.contents()).toEqual(before);
}

describe('a torn tail', () => {
  test.each([1, 60, 61, 99])('of %i bytes is cut, and the log goes on', async (tornBytes) => {
    const machine = await syncedMachine();
    fill(machine.log, 3, 4);
    machine.disk.killProcess();
    machine.cutFile(segment(30), 200 + tornBytes);

    const log = await machine.start();
    expect([log.endOffset, log.syncedOffset]).toEqual([32, 32]);
    expect(machine.disk.readFile(segment(30))).toHaveLength(200);
    expect(machine.notices).toEqual([
      expect.stringContaining(`${segment(30)} at offset 32: ${tornBytes} bytes`),
    ]);
    fill(log, 1, 4);
    expect((await readValues(log)).map(Number)).toEqual([...Array(33).keys()]);
  });

  test('takes later segments and its epochs with it, even when it ends between two batches', async () => {
    const machine = await syncedMachine();
    fill(machine.log, 8, 4);
    fill(machine.log, 7, 5);
    machine.disk.killProcess();
    machine.cutFile(segment(30), 700);

    const log = await machine.start();
    expect([log.endOffset, log.lastEpoch]).toEqual([37, 4]);
    expect(machine.files('.log')).toEqual([0, 10, 20, 30].map((base) => segment(base)));
    expect(String(machine.disk.readFile(`${FOLDER}/leader-epoch-checkpoint`))).toBe('0\n2\n2 0\n4 15\n');
  });
});

describe('a start', () => {
  test('after a clean close reads no segment and syncs nothing of the partition', async () => {
    const machine = await syncedMachine();
    machine.log.highWatermark = 27;
    const log = await machine.restart('close');
    expect([log.endOffset, log.highWatermark, log.lastEpoch, log.sizeBytes]).toEqual([30, 27, 4, 3000]);
    expect(machine.seen.segmentBytesRead).toBe(0);
    expect(machine.seen.calls.filter((call) => /^(sync|write)/.test(call))).toEqual(['syncFolder data']);
  });

  test('after a crash reads only the end of a long log', async () => {
    const machine = new Machine();
    const log = await machine.start();
    for (let count = 0; count < 36; count++) {
      log.appendAsLeader(batchOf('x'.repeat(1 << 20)), 0);
      await log.sync();
      await settle();
    }
    expect((await machine.restart('cutPower')).endOffset).toBe(36);
    expect(machine.seen.segmentBytesRead).toBeLessThan(10 << 20);
  });

  test('after a kill has the high watermark of a few seconds before', async () => {
    const machine = await syncedMachine();
    machine.log.highWatermark = 30;
    machine.clock.advance(5000);
    await settle();
    expect((await machine.restart('killProcess')).highWatermark).toBe(30);
  });
});

describe.each(['close', 'killProcess'])('after %s', (how) => {
  const stopped = async () => {
    const machine = await syncedMachine();
    await machine.stop(how);
    return machine;
  };

  test.each([0, 10, 20])('a missing segment %i is damage', async (baseOffset) => {
    const machine = await stopped();
    machine.disk.removePath(segment(baseOffset));
    await expectDamage(machine, segment(baseOffset));
  });

  test.each([
    [0, 950],
    [10, 900],
    [20, 900],
    [20, 0],
  ])('segment %i cut to %i bytes is damage', async (baseOffset, sizeBytes) => {
    const machine = await stopped();
    machine.cutFile(segment(baseOffset), sizeBytes);
    await expectDamage(machine, segment(baseOffset));
  });

  test('a missing record of the synced point is damage', async () => {
    const machine = await stopped();
    machine.disk.removePath(`${FOLDER}/synced-point`);
    await expectDamage(machine, `${FOLDER}/synced-point`);
  });

  test.each(['flipped', 'cut', 'removed'])('any other file that is %s is rebuilt', async (fault) => {
    const healthy = await stopped();
    await healthy.start();
    await healthy.stop('close');
    const paths = (await stopped()).files().filter((path) => !path.endsWith('.log'));
    for (const path of paths.filter((one) => fault === 'flipped' || !one.endsWith('synced-point'))) {
      const machine = await stopped();
      if (fault === 'flipped') machine.flipBit(path, -1);
      else if (fault === 'cut') machine.cutFile(path, 3);
      else machine.disk.removePath(path);

      const log = await machine.start();
      expect(log.endOfEpoch(3)).toEqual({ epoch: 2, endOffset: 15 });
      expect(await log.findByTimestamp(START_MS)).toEqual({ offset: 0, timestampMs: START_MS });
      for (let offset = 0; offset < 30; offset++)
        expect((await log.read({ offset, endOffset: 30, maxBytes: 1 })).readInt32BE(4)).toBe(offset);
      await machine.stop('close');
      // A time index is checked when a search needs it, and only the first segment's was needed.
      if (!/(10|20)\.timeindex$|synced-point$/.test(path))
        expect(machine.disk.readFile(path), path).toEqual(healthy.disk.readFile(path));
    }
  });
});

describe('a flipped bit in a synced batch', () => {
  // The first batch, the last of an epoch, and the very last.
  const places = [
    [0, 0],
    [10, 400],
    [20, 900],
  ].flatMap(([baseOffset, position]) =>
    Array.from({ length: 64 }, (_, byte) => [segment(baseOffset), position + byte, byte % 3]),
  );

  test('is found by recovery, wherever it is', async () => {
    for (const [path, position, bit] of places) {
      const machine = await syncedMachine();
      machine.disk.killProcess();
      machine.flipBit(path, position, bit);
      await expectDamage(machine, FOLDER);
    }
  });

  test.each(['hot', 'cold'])('is found by a %s read, wherever it is', async (warmth) => {
    for (const [path, position, bit] of places) {
      const machine = await syncedMachine();
      if (warmth === 'cold') await machine.restart('close');
      machine.flipBit(path, position, bit);
      const error = await readValues(machine.log).catch((thrown) => thrown);
      expect(error, `${path} byte ${position}`).toBeInstanceOf(LogDamagedError);
      expect(error.message).toContain(path);
    }
  });

  test('stops the log, and every later start, until the file is restored', async () => {
    const machine = await syncedMachine();
    const log = await machine.restart('close');
    machine.flipBit(segment(10), 480);
    await expect(readValues(log)).rejects.toThrow(LogDamagedError);
    expect(() => fill(log, 1, 4)).toThrow(LogDamagedError);
    await machine.stop('close');
    await expectDamage(machine, segment(10));

    machine.flipBit(segment(10), 480);
    expect(await readValues(await machine.restart('killProcess'))).toHaveLength(30);
  });
});

describe('a failed write or sync', () => {
  test('of a batch fails that call and all later ones, although the disk works again', async () => {
    const { disk, log, directory, config } = await syncedMachine();
    fill(log, 1, 4);
    disk.failWrites('EIO');
    expect(() => fill(log, 1, 4)).toThrow(/00030\.log.*EIO/);
    disk.heal();
    expect(() => fill(log, 1, 4)).toThrow(LogFailedError);
    await expect(log.sync()).rejects.toThrow(LogFailedError);
    await expect(log.truncateTo(5)).rejects.toThrow(LogFailedError);
    expect(log.syncedOffset).toBe(30);
    await log.close();
    expect((await directory.openLog(ORDERS, config)).endOffset).toBe(30);
  });

  test('is never retried and reported as success', async () => {
    const { disk, log } = await syncedMachine();
    fill(log, 1, 4);
    disk.failSyncs('EIO', '.log');
    await expect(log.sync()).rejects.toThrow(/00030\.log.*EIO/);
    disk.heal();
    await expect(log.sync()).rejects.toThrow(LogFailedError);
    expect(log.syncedOffset).toBe(30);
  });

  test('leaves nothing that the next process takes for synced and then loses', async () => {
    const machine = await syncedMachine();
    fill(machine.log, 2, 4);
    machine.disk.failSyncs('EIO');
    await expect(machine.log.sync()).rejects.toThrow(LogFailedError);
    machine.disk.heal();
    expect((await machine.restart('killProcess')).syncedOffset).toBe(32);
    expect(await readValues(await machine.restart('cutPower'))).toHaveLength(32);
  });

  test('on a full disk still lets the log open, be read and be trimmed', async () => {
    const machine = await syncedMachine();
    await machine.restart('close');
    machine.disk.failWrites('ENOSPC');
    expect(() => fill(machine.log, 1, 4)).toThrow(DiskFullError);
    const log = await machine.directory.openLog(ORDERS, { ...machine.config, retentionBytes: 1000 });
    log.highWatermark = 30;
    await log.applyRetention();
    expect(await readValues(log)).toHaveLength(10);
  });
});

test.each(STOPS)('a truncation is not undone, or taken for damage, after %s', async (how) => {
  const machine = await syncedMachine();
  await (await machine.restart('close')).truncateTo(13);
  const log = await machine.restart(how);
  expect([log.endOffset, log.lastEpoch]).toEqual([13, 2]);
  expect(machine.files('.log')).toEqual([segment(0), segment(10)]);
});
