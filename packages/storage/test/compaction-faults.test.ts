import { describe, expect, test } from 'vitest';
import { LogDamagedError, LogFailedError } from '../src/index.ts';
import { FOLDER, settle } from './helpers.ts';
import { age, compactAll, compactedMachine, contentOf, DELETE_RETENTION_MS, put } from './keyed-logs.ts';

const WORDS = 'a=1 b=1 c=1 a=2 d=1 b= c=2 e=1 a=3';
const COMPACTED = '4:d=1 5:b= 6:c=2 7:e=1 8:a=3';
const leftovers = (machine) => machine.files().filter((path) => /swap|cleaning/.test(path));

/** Calls `check` with a pass held at each of its disk operations, one after another. `release` lets all go on. */
async function atEachStep(prepare, check) {
  for (let steps = 0, ended = false; !ended; steps++) {
    let left = Number.POSITIVE_INFINITY;
    const held = [];
    const delay = async () => left-- > 0 || new Promise((resolve) => held.push(resolve));
    const machine = await compactedMachine(WORDS, { segmentBytes: 220, seed: steps, delay });
    await prepare(machine);
    await settle();
    left = steps;
    const pass = machine.log.compact();
    await settle();
    ended = held.length === 0;
    left = Number.POSITIVE_INFINITY;
    await check(machine, () => {
      for (const resolve of held) resolve();
      return pass;
    });
  }
}

describe('at any step of a pass', () => {
  test.each(['killProcess', 'cutPower'])('%s leaves the old segments or the new', async (how) => {
    const outcomes = new Set();
    await atEachStep(age, async (machine) => {
      outcomes.add(await contentOf(await machine.restart(how)));
      expect(leftovers(machine)).toEqual([]);
      expect(await compactAll(machine)).toBe(COMPACTED);
    });
    expect([...outcomes]).toEqual([
      WORDS.split(' ')
        .map((word, offset) => `${offset}:${word}`)
        .join(' '),
      COMPACTED,
    ]);
  });

  test('reads and synced appends go on, and miss a tombstone only below the horizon', async () => {
    const prepare = async (machine) => {
      await compactAll(machine);
      await age(machine, DELETE_RETENTION_MS);
    };
    const horizons = new Set();
    await atEachStep(prepare, async (machine, release) => {
      const { log } = machine;
      expect((await contentOf(log)).includes('5:b=')).toBe(log.tombstoneHorizon === 0);
      horizons.add(log.tombstoneHorizon);
      put(log, 'f=1');
      await log.sync();
      await release();
      expect(await contentOf(await machine.restart('cutPower'))).toBe('4:d=1 6:c=2 7:e=1 8:a=3 9:f=1');
    });
    expect([...horizons]).toEqual([0, 6]);
  });

  test('a reset leaves nothing of the old log', async () => {
    await atEachStep(age, async (machine, release) => {
      await Promise.all([machine.log.resetTo(0).then(() => put(machine.log, 'z=1 z=2')), release()]);
      expect(leftovers(machine)).toEqual([]);
      expect(await compactAll(machine)).toBe('1:z=2');
    });
  });

  test('retention does not keep the pass from finishing', async () => {
    await atEachStep(age, async (machine, release) => {
      const { log } = machine;
      await Promise.all([log.advanceStart(4).then(() => log.applyRetention()), release()]);
      expect(await contentOf(log)).toBe(COMPACTED);
    });
  });
});

test('a record that is truncated during a pass replaces nothing', async () => {
  const machine = await compactedMachine('a=1 b=1 a=2 b=2');
  const { log, disk } = machine;
  await age(machine);
  const release = disk.holdSyncs();
  const pass = log.compact();
  await settle();
  const truncation = log.truncateTo(2);
  release();
  await Promise.all([pass, truncation]);
  expect(await contentOf(log)).toBe('0:a=1 1:b=1');
});

test('with no room for a cleaned segment the log is still served, and is compacted later', async () => {
  const machine = await compactedMachine(WORDS);
  machine.disk.failWrites('ENOSPC', '.cleaning');
  expect(await compactAll(machine)).toContain('0:a=1');
  await machine.log.compact();
  expect(machine.notices).toEqual([expect.stringMatching(/Could not compact .*orders-0.*ENOSPC/)]);
  expect(leftovers(machine)).toEqual([]);
  machine.disk.heal();
  expect(await compactAll(machine, 60_000)).toBe(COMPACTED);
});

test('a failed sync during a swap fails the log, and the next start finishes the swap', async () => {
  const machine = await compactedMachine(WORDS);
  machine.disk.failSyncs('EIO', 'synced-point');
  await expect(compactAll(machine)).rejects.toThrow(LogFailedError);
  machine.disk.heal();
  expect(await contentOf(await machine.restart('killProcess'))).toBe(COMPACTED);
  expect(await contentOf(await machine.restart('cutPower'))).toBe(COMPACTED);
});

describe('among gaps', () => {
  const FIRST = `${FOLDER}/${'0'.repeat(20)}.log`;
  /** Leaves batches of 70 bytes at offsets 0, 4 and 7. */
  async function withGaps() {
    const machine = await compactedMachine('a=1 b=1 b=2 b=3 b=4 c=1 c=2 c=3');
    await compactAll(machine);
    return machine;
  }

  test.each([
    ['a missing batch', (bytes) => Buffer.concat([bytes.subarray(0, 70), bytes.subarray(140)])],
    ['a moved batch', (bytes) => bytes.fill(5, 77, 78)],
  ])('recovery finds %s', async (_, spoil) => {
    const machine = await withGaps();
    await machine.stop('close');
    machine.disk.removePath(`${FOLDER}/log-snapshot`);
    machine.disk.replaceFile(FIRST, spoil(machine.disk.readFile(FIRST)));
    await expect(machine.start()).rejects.toThrow(LogDamagedError);
  });

  test('compaction finds a moved batch, and does not write it anew', async () => {
    const machine = await withGaps();
    machine.flipBit(FIRST, 77);
    put(machine.log, 'a=2');
    await expect(compactAll(machine)).rejects.toThrow(`${FIRST} is damaged`);
    await expect(machine.restart('close')).rejects.toThrow(LogDamagedError);
  });
});
