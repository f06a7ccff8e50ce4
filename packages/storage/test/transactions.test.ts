import { BATCH_ATTRIBUTE, BatchBuilder, readBatchHeader } from '@highwater/protocol';
import { expect, test } from 'vitest';
import { fill, Machine, readBatches } from './helpers.ts';
import { TransactionRun } from './model/transaction-run.ts';

const RUNS = Number(process.env.STORAGE_MODEL_RUNS ?? 40);
const ABORT = { producerId: 7, producerEpoch: 0, number: 1, committed: false };

function transactional(baseSequence, attributes = BATCH_ATTRIBUTE.transactional, producerEpoch = 0) {
  const builder = new BatchBuilder();
  builder.add({ key: Buffer.from('k'), value: Buffer.from('v'), headers: [], timestampMs: 0 });
  return builder.build({ producerId: 7, producerEpoch, baseSequence }, attributes);
}

test('readers see just the committed transactions, through truncation, restarts, refills and cleaning', async () => {
  let removedMarkers = 0;
  for (let seed = 1; seed <= RUNS; seed++) {
    const run = new TransactionRun(seed);
    await run.play().catch((cause) => Promise.reject(new Error(`Seed ${seed} failed.`, { cause })));
    removedMarkers += run.removedMarkers;
  }
  expect(removedMarkers).toBeGreaterThan(0);
});

test('a producer with a transaction open is not forgotten, and cannot write outside it', async () => {
  const machine = new Machine({ producerIdExpirationMs: 1000 });
  const log = await machine.start();
  expect(() => log.appendAsLeader(transactional(0), 0)).toThrow(/has ended/);
  log.appendAsLeader(transactional(0), 0, 1);
  log.highWatermark = 1;
  machine.clock.advance(5000);
  await log.applyRetention();
  expect(log.appendAsLeader(transactional(0), 0).duplicate).toBe(true);
  expect(() => log.appendAsLeader(transactional(1, 0), 0)).toThrow(/outside it/);
  expect(machine.files('.txnindex')).toEqual([]);
});

test('a marker outlives its records by delete.retention.ms', async () => {
  const machine = new Machine({
    compact: true,
    segmentBytes: 300,
    deleteRetentionMs: 5000,
    minCleanableDirtyRatio: 0,
  });
  const log = await machine.start();
  log.appendAsLeader(transactional(0), 0, 1);
  log.appendMarker(ABORT, 0);
  const hasMarkerAfter = async (ms) => {
    machine.clock.advance(ms);
    fill(log, 4, 0, { keys: ['other'] });
    log.highWatermark = log.endOffset;
    await log.compact();
    return (await readBatches(log)).some((batch) => batch[22] & BATCH_ATTRIBUTE.control);
  };
  expect([await hasMarkerAfter(60_000), await hasMarkerAfter(4999), log.tombstoneHorizon]).toEqual([
    true,
    true,
    0,
  ]);
  expect([await hasMarkerAfter(1), log.tombstoneHorizon]).toEqual([false, 2]);
});

test('a replica keeps a marker that its leader found emptied, while it still has the records', async () => {
  const config = {
    compact: true,
    delete: false,
    segmentBytes: 300,
    deleteRetentionMs: 5000,
    minCleanableDirtyRatio: 0,
  };
  const machines = [0, 1, 2].map(() => new Machine(config));
  const [leader, follower, newcomer] = await Promise.all(machines.map((machine) => machine.start()));
  const copy = async (from, to, endOffset = from.endOffset) => {
    for (const batch of await readBatches(from)) {
      const { baseOffset, lastOffset } = readBatchHeader(batch);
      if (baseOffset >= to.endOffset && lastOffset < endOffset) to.appendAsFollower(Buffer.from(batch));
    }
    to.highWatermark = to.endOffset;
  };
  leader.appendAsLeader(transactional(0), 0, 1);
  await copy(leader, follower);
  leader.appendMarker({ ...ABORT, committed: true }, 0);
  for (let index = 0; index < 16; index++) fill(leader, 1, 0, { keys: [index === 9 ? 'k' : `x${index}`] });
  leader.highWatermark = leader.endOffset;
  await leader.compact();
  machines[1].clock.advance(6000);
  await copy(leader, follower, 10);
  await follower.compact();
  await copy(leader, follower);
  await copy(follower, newcomer);
  expect(newcomer.lastStableOffset).toBe(leader.endOffset);
});

test('a batch of a newer producer epoch aborts the transaction that it finds open', async () => {
  const log = await new Machine().start();
  log.appendAsLeader(transactional(0), 0, 1);
  expect(log.appendAsLeader(transactional(0, BATCH_ATTRIBUTE.transactional, 1), 0, 2).baseOffset).toBe(2);
  log.appendMarker({ ...ABORT, producerEpoch: 1, number: 2, committed: true }, 0);
  log.highWatermark = log.endOffset;
  const { aborted } = await log.readWithAborted({ offset: 0, endOffset: 4, maxBytes: 1000 });
  expect(aborted).toMatchObject([{ producerId: 7, firstOffset: 0 }]);
});
