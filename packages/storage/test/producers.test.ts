import { expect, test } from 'vitest';
import { FIRST_KEYED_EPOCH } from '../src/contract.ts';
import { ProducerState } from '../src/log/producer-state.ts';
import { batchOf, Machine, STOPS } from './helpers.ts';

const ID = Number.MAX_SAFE_INTEGER;

const from = (baseSequence, { producerEpoch = 0, producerId = ID, count = 1, ...rest } = {}) =>
  batchOf(Array(count).fill('value'), { producer: { producerId, producerEpoch, baseSequence }, ...rest });
const storedAt = (baseOffset, lastOffset = baseOffset) => ({ baseOffset, lastOffset, duplicate: true });

function codeOf(log, batch) {
  try {
    return log.appendAsLeader(batch, 0).duplicate ? 'duplicate' : 'stored';
  } catch (error) {
    return error.code;
  }
}

/** Sequences 0 up to `count`, one a batch, each committed at once. */
async function committed(count, config) {
  const machine = new Machine(config);
  const log = await machine.start();
  while (log.endOffset < count) {
    log.appendAsLeader(from(log.endOffset, { timestampMs: 0 }), 0);
    log.highWatermark = log.endOffset;
  }
  await log.sync();
  return machine;
}

test.each(STOPS)(
  'a retry of one of the last five batches gets its first offsets, also after %s',
  async (how) => {
    const log = await (await committed(8)).restart(how);
    for (const sequence of [3, 5, 7])
      expect(log.appendAsLeader(from(sequence), 1)).toEqual(storedAt(sequence));
    expect(codeOf(log, from(2))).toBe('OUT_OF_ORDER_SEQUENCE_NUMBER');
    expect(codeOf(log, from(7, { count: 2 }))).toBe('OUT_OF_ORDER_SEQUENCE_NUMBER');
    expect([log.endOffset, log.lastEpoch]).toEqual([8, 0]);
  },
);

test('a producer starts anywhere, leaves no gaps, wraps, and starts a newer epoch at 0', async () => {
  const log = await new Machine().start();
  const steps = [
    [from(2 ** 31 - 2, { count: 3 }), 'stored'],
    [from(2), 'OUT_OF_ORDER_SEQUENCE_NUMBER'],
    [from(1), 'stored'],
    [from(2 ** 31 - 2, { count: 3 }), 'duplicate'],
    [from(2, { producerEpoch: 1 }), 'OUT_OF_ORDER_SEQUENCE_NUMBER'],
    [from(0, { producerEpoch: 1 }), 'stored'],
    [from(1), 'INVALID_PRODUCER_EPOCH'],
    [from(1, { producerEpoch: 1 }), 'stored'],
    [from(0, { producerId: 2 ** 60 }), 'INVALID_RECORD'],
  ];
  expect(steps.map(([batch]) => codeOf(log, batch))).toEqual(steps.map(([, outcome]) => outcome));
});

test('a truncation of batches that were not committed restores the window with no long scan', async () => {
  const machine = await committed(2000);
  for (let sequence = 2000; sequence < 2020; sequence++) machine.log.appendAsLeader(from(sequence), 0);
  const log = await machine.restart('close');
  await log.truncateTo(2000);
  expect(machine.seen.segmentBytesRead).toBeLessThan(20_000);
  expect(log.findDuplicate(from(1995))).toEqual(storedAt(1995));
  expect(codeOf(log, from(2000))).toBe('stored');
});

test('a truncation of committed batches restores the window from the log', async () => {
  const { log } = await committed(40, { segmentBytes: 300 });
  await log.truncateTo(13);
  expect(log.findDuplicate(from(8))).toEqual(storedAt(8));
  expect(codeOf(log, from(14))).toBe('OUT_OF_ORDER_SEQUENCE_NUMBER');
  expect(codeOf(log, from(13))).toBe('stored');
});

test.each(STOPS)(
  'retention keeps what deduplication needs, for a new follower too, after %s',
  async (how) => {
    const leader = await committed(6, { retentionBytes: 0 });
    await leader.log.applyRetention();
    await leader.restart(how);
    expect([leader.log.startOffset, leader.log.findDuplicate(from(4))]).toEqual([6, storedAt(4)]);
    leader.log.appendAsLeader(from(6), 0);

    const follower = new Machine();
    await (await follower.start()).resetTo(6, leader.log.producersBeforeStart());
    const log = await follower.restart(how);
    expect(log.findDuplicate(from(6))).toBeUndefined();
    log.appendAsFollower(await leader.log.read({ offset: 6, endOffset: 7, maxBytes: 1 }));
    expect([2, 6].map((sequence) => log.findDuplicate(from(sequence)))).toEqual([storedAt(2), storedAt(6)]);
  },
);

test('garbled producer state is refused before the log is emptied', async () => {
  const { log } = await committed(3);
  await expect(log.resetTo(9, Buffer.from('not a state'))).rejects.toMatchObject({ code: 'CORRUPT_MESSAGE' });
  expect(log.endOffset).toBe(3);
});

test('a producer expires by when it appended, whatever times its records carry', async () => {
  const machine = await committed(3, { producerIdExpirationMs: 1000 });
  machine.clock.advance(1000);
  const log = await machine.restart('close');
  await log.applyRetention();
  expect(codeOf(log, from(9))).toBe('OUT_OF_ORDER_SEQUENCE_NUMBER');
  machine.clock.advance(1);
  await log.applyRetention();
  expect(codeOf(log, from(9))).toBe('stored');
});

test('a producer that expired on the leader and began again is not mistaken for its former self', async () => {
  const { log } = await committed(3);
  log.appendAsFollower(from(0, { baseOffset: 3 }));
  expect(log.appendAsLeader(from(1), 1)).toEqual({ baseOffset: 4, lastOffset: 4, duplicate: false });
});

test('past 250,000 producers, those that were quiet the longest are forgotten', () => {
  const producers = new ProducerState();
  const headerOf = (producerId, baseSequence = 0) => ({
    producerId,
    producerEpoch: 0,
    baseSequence,
    baseOffset: 0,
    lastOffset: 0,
  });
  const inTransaction = new Set([2]);
  for (let producerId = 0; producerId <= 250_500; producerId++) {
    producers.add(headerOf(producerId), 0, 0, inTransaction);
    if (producerId === 40_000) producers.add(headerOf(0, 1), 0, 0, inTransaction);
  }
  const isKnown = (producerId) => producers.findDuplicate(headerOf(producerId)) !== undefined;
  expect([0, 1, 2, 502, 503, 250_500].map(isKnown)).toEqual([true, false, true, false, true, true]);
});

test('no number of other producers makes a partition forget the producer of a keyed write', () => {
  const producers = new ProducerState();
  const header = { producerId: 0, producerEpoch: 0, baseSequence: 0, baseOffset: 0, lastOffset: 0 };
  const keyed = { ...header, producerEpoch: FIRST_KEYED_EPOCH };
  const busy = new Set<number>();
  producers.add(keyed, 0, 0, busy);
  for (let producerId = 1; producerId <= 250_501; producerId++)
    producers.add({ ...header, producerId }, 0, 0, busy);
  expect(producers.findDuplicate(keyed)).toBeDefined();
  expect(producers.get(1)).toBeUndefined();
});
