import { BATCH_ATTRIBUTE, BatchBuilder, decodeRecords } from '@highwater/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mayRemoveMore } from '../src/index.ts';
import { fill, Machine, readBatches } from './helpers.ts';
import { age, compactAll, compactedMachine, DELETE_RETENTION_MS, put } from './keyed-logs.ts';

const preview = (log, change, query = {}) =>
  log.previewRemoval({ config: { ...log.config, ...change }, withinMs: 0, budgetBytes: 1 << 20, ...query });

const countRecords = async (log) => (await readBatches(log)).flatMap(decodeRecords).length;

test('a lower retention is counted exactly, with no read, and nothing changes', async () => {
  const machine = new Machine({ segmentBytes: 1000 });
  const log = await machine.start();
  fill(log, 45);
  await age(machine, 0);
  await log.advanceStart(3);
  const all = { records: 42, maxRecords: 42, bytes: 4500, maxBytes: 4500 };
  expect(await preview(log, { retentionMs: 1 }, { withinMs: 30_000 })).toMatchObject(all);
  expect(await preview(log, { retentionMs: 60_000 }, { withinMs: 30_000 })).toMatchObject({ maxRecords: 0 });
  expect(await preview(log, { retentionBytes: 1200 })).toMatchObject({ maxRecords: 27, bytes: 3000 });
  expect([machine.seen.segmentBytesRead, log.startOffset, log.config.retentionMs]).toEqual([0, 3, -1]);
});

test('the maximum covers what would go a little later, or at the next roll', async () => {
  const log = await new Machine().start();
  fill(log, 45);
  const soon = { soonMs: 3_600_000 };
  for (const change of [{ retentionMs: 86_400 }, { retentionBytes: 1 }])
    expect(await preview(log, change, soon)).toMatchObject({ records: 0, maxRecords: 45, maxBytes: 4500 });
  for (const change of [{ retentionMs: 86_400_000 }, { retentionBytes: 5000 }])
    expect(await preview(log, change, soon)).toMatchObject({ maxRecords: 0 });
});

test('what the present settings remove anyway is left out', async () => {
  const log = await new Machine({ segmentBytes: 1000, retentionBytes: 3000 }).start();
  fill(log, 45);
  expect(await preview(log, { retentionBytes: 1200 })).toMatchObject({ records: 20, maxRecords: 20 });
});

test('markers and aborted records are not counted', async () => {
  const log = await new Machine().start();
  for (const number of [1, 2]) {
    const builder = new BatchBuilder();
    builder.add({ key: Buffer.from('k'), value: Buffer.from('v'), headers: [], timestampMs: 0 });
    const producer = { producerId: 7, producerEpoch: 0 };
    const batch = builder.build({ ...producer, baseSequence: number - 1 }, BATCH_ATTRIBUTE.transactional);
    log.appendAsLeader(batch, 0, number);
    log.appendMarker({ ...producer, number, committed: number === 1 }, 0);
  }
  expect(await preview(log, { retentionBytes: 0 })).toMatchObject({ records: 1, maxRecords: 1 });
  expect(await preview(log, { compact: true })).toMatchObject({ maxRecords: 0 });
});

test('a shorter compaction lag counts only what it newly exposes', async () => {
  const machine = await compactedMachine('a=1 a=2', { minCompactionLagMs: 5000 });
  await age(machine, 5000);
  put(machine.log, 'a=3 b=1');
  expect(await preview(machine.log, { minCompactionLagMs: 0 })).toMatchObject({ records: 1, maxRecords: 1 });
});

test('a large log is read only as far as the budget goes', async () => {
  const machine = new Machine({ segmentBytes: 100_000 });
  const log = await machine.start();
  fill(log, 5000, 0, { keys: ['k'] });
  const { records, maxRecords } = await preview(log, { compact: true }, { budgetBytes: 20_000 });
  expect(machine.seen.segmentBytesRead).toBeLessThan(40_000);
  expect(records).toBeGreaterThan(50);
  expect([records < 4999, maxRecords]).toEqual([true, 5000]);
});

test('the count is what the change then removes, and a small budget gives bounds that hold it', async () => {
  const record = fc.tuple(fc.constantFrom('a', 'b', 'c', ''), fc.constantFrom('1', '22', ''));
  const batch = fc
    .array(record, { minLength: 1, maxLength: 4 })
    .map((records) => records.map((pair) => pair.join('=')).join(','));
  const policy = fc.record({
    compact: fc.boolean(),
    delete: fc.boolean(),
    retentionBytes: fc.constantFrom(-1, 0, 300),
  });
  const words = fc.array(batch, { minLength: 1, maxLength: 12 });
  const property = fc.asyncProperty(
    words,
    fc.boolean(),
    policy,
    fc.nat(3000),
    async (batches, compact, change, budgetBytes) => {
      const machine = await compactedMachine(batches.join(' '), { compact, segmentBytes: 200 });
      const { log } = machine;
      const clean = async () => {
        await age(machine);
        await log.applyRetention();
        await compactAll(machine);
        await compactAll(machine, DELETE_RETENTION_MS);
        return countRecords(log);
      };
      const before = await clean();
      const [whole, part] = [await preview(log, change), await preview(log, change, { budgetBytes })];
      const next = { ...log.config, ...change };
      const isRisky = mayRemoveMore(log.config, next);
      log.config = next;
      const removed = before - (await clean());
      expect([whole.records, whole.maxRecords]).toEqual([removed, removed]);
      expect(part.records).toBeLessThanOrEqual(removed);
      expect(part.maxRecords).toBeGreaterThanOrEqual(removed);
      expect(isRisky || removed === 0).toBe(true);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 60 });
});
