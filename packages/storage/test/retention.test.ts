import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { batchOf, FOLDER, fill, Machine, START_MS, STOPS } from './helpers.ts';
import { compactAll, compactedMachine, contentOf, DELETE_RETENTION_MS, put } from './keyed-logs.ts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const WEEK_MS = 7 * DAY_MS;
const DECADE_MS = 3650 * DAY_MS;
const IN_SECONDS = { timestampMs: START_MS / 1000 };

async function machineWith(options, config = {}) {
  const machine = new Machine({ retentionMs: WEEK_MS, segmentBytes: 200, ...config });
  fill(await machine.start(), 3, 0, options);
  await machine.log.sync();
  return machine;
}

/** How many records are left after the wait and a retention check. */
async function countAfter({ log, clock }, waitMs) {
  log.highWatermark = log.endOffset;
  clock.advance(waitMs);
  await log.applyRetention();
  return log.endOffset - log.startOffset;
}

describe('records with old timestamps', () => {
  test('stay for retention.ms from when they were stored', async () => {
    const machine = await machineWith(IN_SECONDS);
    expect(await countAfter(machine, WEEK_MS)).toBe(3);
    expect(await countAfter(machine, 1)).toBe(0);
  });

  test.each(STOPS)('keep their time of storing through %s', async (how) => {
    const machine = await machineWith(IN_SECONDS);
    await countAfter(machine, DAY_MS);
    await machine.restart(how);
    expect(await countAfter(machine, WEEK_MS - DAY_MS)).toBe(3);
    expect(await countAfter(machine, 1)).toBe(0);
  });

  test('count from the next start if the snapshot is lost, and not from each later crash', async () => {
    const machine = await machineWith(IN_SECONDS);
    await machine.stop('close');
    machine.disk.removePath(`${FOLDER}/log-snapshot`);
    await machine.start();
    expect(await countAfter(machine, 30_000)).toBe(3);
    await machine.restart('killProcess');
    expect(await countAfter(machine, WEEK_MS - 30_000)).toBe(3);
    expect(await countAfter(machine, 1)).toBe(0);
  });

  test('keep their time of storing when compaction merges their segments', async () => {
    const machine = await compactedMachine('', { delete: true, retentionMs: WEEK_MS, segmentBytes: 150 });
    put(machine.log, 'a=1 a=2', IN_SECONDS);
    machine.clock.advance(500);
    put(machine.log, 'a=3 a=4', IN_SECONDS);
    await compactAll(machine, 2000);
    expect(machine.files('.log')).toHaveLength(2);
    await countAfter(machine, WEEK_MS - 2000);
    expect(await contentOf(machine.log)).toBe('3:a=4');
    expect(await countAfter(machine, 1)).toBe(0);
  });

  test('are never removed early, whatever crashes and clock changes come between', async () => {
    const step = fc.oneof(
      fc.record({ waitMs: fc.integer({ min: 0, max: 4 * DAY_MS }) }),
      fc.record({ jumpMs: fc.constantFrom(-DECADE_MS, -DAY_MS, DAY_MS, DECADE_MS) }),
      fc.record({ stop: fc.constantFrom(...STOPS) }),
    );
    const property = fc.asyncProperty(fc.array(step, { maxLength: 15 }), async (steps) => {
      const machine = new Machine({ retentionMs: WEEK_MS, segmentBytes: 200 });
      const { clock } = machine;
      await machine.start();
      const storedMs = [];
      for (const { waitMs = 0, jumpMs = 0, stop } of steps) {
        if (stop) {
          // A start cannot tell a wrong clock from time that has passed.
          clock.wallErrorMs = 0;
          await countAfter(machine, HOUR_MS);
          await machine.restart(stop);
        }
        clock.wallErrorMs += jumpMs;
        fill(machine.log, 1, 0, IN_SECONDS);
        storedMs.push(clock.nowMs);
        await machine.log.sync();
        const youngCount = storedMs.filter((atMs) => clock.nowMs + waitMs - atMs <= WEEK_MS).length;
        expect(await countAfter(machine, waitMs)).toBeGreaterThanOrEqual(youngCount);
      }
      expect(await countAfter(machine, WEEK_MS + 1)).toBe(0);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

test('a timestamp far in the future counts only as far ahead as the topic allows', async () => {
  const machine = await machineWith({ timestampMs: START_MS * 1000 });
  expect(await countAfter(machine, WEEK_MS + HOUR_MS)).toBe(3);
  expect(await countAfter(machine, 1)).toBe(0);
});

describe('a wall clock that is set', () => {
  test.each([
    ['forward', DECADE_MS],
    ['back', -DECADE_MS],
  ])('%s neither erases records nor keeps them for ever', async (_, jumpMs) => {
    const machine = await machineWith({});
    machine.clock.wallErrorMs = jumpMs;
    expect(await countAfter(machine, 0)).toBe(3);
    await machine.restart('close');
    expect(await countAfter(machine, WEEK_MS)).toBe(3);
    expect(await countAfter(machine, HOUR_MS + 1)).toBe(0);
  });

  test('forward forgets no producer early', async () => {
    const machine = await machineWith({}, { retentionMs: -1 });
    const batch = () => batchOf('a', { producer: { producerId: 1, producerEpoch: 0, baseSequence: 0 } });
    machine.log.appendAsLeader(batch(), 0);
    machine.clock.wallErrorMs = DECADE_MS;
    await countAfter(machine, 1000);
    expect(machine.log.findDuplicate(batch())).toMatchObject({ baseOffset: 3 });
    await countAfter(machine, DAY_MS + 1);
    expect(machine.log.findDuplicate(batch())).toBeUndefined();
  });

  test('forward removes no tombstone early', async () => {
    const machine = await compactedMachine('a=1 a= b=1');
    await compactAll(machine);
    machine.clock.wallErrorMs = DECADE_MS;
    expect(await compactAll(machine, DELETE_RETENTION_MS - 1)).toBe('1:a= 2:b=1');
    expect(await compactAll(machine, 1)).toBe('2:b=1');
  });
});
