import { expect, test } from 'vitest';
import { DiskFullError } from '../src/index.ts';
import { fill, Machine, readValues, STOPS } from './helpers.ts';
import { compactAll, compactedMachine, contentOf, put } from './keyed-logs.ts';

test.each(STOPS)(
  'an append with no room leaves nothing behind, and the log goes on, through %s',
  async (how) => {
    const machine = new Machine({ segmentBytes: 1000 });
    const log = await machine.start();
    const { disk } = machine;
    for (const count of [9, 1]) {
      fill(log, count);
      await log.sync();
      disk.failWrites('ENOSPC');
      expect(() => fill(log, 1)).toThrow(DiskFullError);
      disk.heal();
    }
    fill(log, 1);
    await log.sync();
    expect(await readValues(await machine.restart(how))).toHaveLength(11);
  },
);

test('with no room for a snapshot, retention deletes what the last one covers', async () => {
  const machine = new Machine({ segmentBytes: 1000, retentionBytes: 0 });
  fill(await machine.start(), 25);
  const log = await machine.restart('close');
  fill(log, 20);
  await log.sync();
  log.highWatermark = 45;
  machine.disk.failWrites('ENOSPC');
  await log.applyRetention();
  expect(log.startOffset).toBe(20);
  expect(await readValues(await machine.restart('close'))).toHaveLength(25);
});

test('a swap with no room is given up, and leaves no file for the next to take as its own', async () => {
  const machine = await compactedMachine('a=1 b=1 a=2');
  machine.disk.failWrites('ENOSPC', 'log-snapshot');
  expect(await compactAll(machine)).toBe('0:a=1 1:b=1 2:a=2');
  expect(machine.files().filter((path) => path.includes('swap'))).toEqual([]);
  machine.disk.heal();
  put(machine.log, 'b=2');
  expect(await compactAll(machine, 60_000)).toBe('2:a=2 3:b=2');
  expect(await contentOf(await machine.restart('cutPower'))).toBe('2:a=2 3:b=2');
});
