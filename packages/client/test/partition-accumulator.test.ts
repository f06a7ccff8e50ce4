import { MAX_RECORDS_PER_WRITE } from '@highwater/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PartitionAccumulator } from '../src/producer/partition-accumulator.ts';
import { RecordBuffer } from '../src/producer/record-buffer.ts';
import { producerSettings } from '../src/producer/settings.ts';

const REFUSAL = { code: 'INVALID_RECORD', message: 'It is refused.' } as const;
const HELD_BYTES = 10;

function startAccumulator() {
  const buffer = new RecordBuffer(1000, () => {});
  const accumulator = new PartitionAccumulator(
    { topic: 't', partition: 0 },
    1,
    producerSettings({ deliveryTimeoutMs: 5000, onWarning() {} }),
    buffer,
  );
  /** Each record's number, with its offset or error code, in the order in which they settled. */
  const settled = [];
  function send(number: number, { queuedMs = 0, maxBytes = 1000, hasPromise = false } = {}) {
    buffer.take(HELD_BYTES);
    const record = { key: null, value: Buffer.from(`${number}`), headers: [], timestampMs: -1 };
    const delivery = accumulator.add({ bytes: record, sendNumber: number, queuedMs }, maxBytes);
    const sent = hasPromise
      ? new Promise((resolve, reject) => delivery.forward(HELD_BYTES, resolve, reject))
      : delivery.follow(HELD_BYTES);
    sent.then(
      ({ offset }) => settled.push([number, offset]),
      ({ code }) => settled.push([number, code]),
    );
  }
  return { buffer, accumulator, settled, send };
}

test('whichever records are refused, each promise gets its own outcome, in order, and the buffer empties', async () => {
  const steps = fc.array(fc.record({ isBad: fc.boolean(), hasPromise: fc.boolean() }), {
    maxLength: 60,
    size: 'max',
  });
  await fc.assert(
    fc.asyncProperty(steps, fc.integer({ min: 70, max: 400 }), async (records, maxBytes) => {
      const { buffer, accumulator, settled, send } = startAccumulator();
      const log: number[] = [];
      const answer = () => {
        const numbers = Array.from(accumulator.take().records(), ({ bytes }) => Number(bytes.value));
        if (numbers.some((number) => records[number].isBad)) accumulator.splitOrFail(REFUSAL);
        else accumulator.stored(log.push(...numbers) - numbers.length);
      };
      for (const [number, { hasPromise }] of records.entries()) {
        send(number, { maxBytes, hasPromise });
        if (number % 20 === 9) answer();
      }
      const flushed = buffer.flush();
      while (!accumulator.isEmpty) answer();
      await flushed;

      expect(log).toEqual([...records.keys()].filter((number) => !records[number].isBad));
      expect(settled).toEqual(
        records.map(({ isBad }, number) => [number, isBad ? REFUSAL.code : log.indexOf(number)]),
      );
      expect(buffer.usedBytes).toBe(0);
    }),
    { seed: 20_270_101 },
  );
});

test('no record joins a batch that has been sent', () => {
  const { accumulator, send } = startAccumulator();
  send(0);
  const batch = accumulator.take();
  accumulator.retry(REFUSAL);
  send(1);
  expect([accumulator.take() === batch, batch.recordCount]).toEqual([true, 1]);
});

test('a batch keeps within the number of records that a write can hold', () => {
  const { accumulator, send } = startAccumulator();
  for (let count = 0; count <= MAX_RECORDS_PER_WRITE; count++) send(0, { maxBytes: 2 ** 23 });
  expect(accumulator.take().recordCount).toBe(MAX_RECORDS_PER_WRITE);
});

test('a record is not given up with one that was sent long before it', async () => {
  const { buffer, accumulator, settled, send } = startAccumulator();
  send(0);
  send(1, { queuedMs: 3000 });
  accumulator.expire(5000);
  accumulator.take();
  accumulator.stored(7);
  await buffer.flush();
  expect(settled).toEqual([
    [0, 'REQUEST_TIMED_OUT'],
    [1, 7],
  ]);
});

test('no more waiting senders go on than records have left', async () => {
  const buffer = new RecordBuffer(1000, () => {});
  buffer.take(600);
  let resumed = 0;
  for (let count = 0; count < 5; count++) void buffer.awaitRoom().then(() => resumed++);
  const counts = [];
  for (const [sizeBytes, recordCount] of [
    [50, 1],
    [100, 2],
    [450, 1],
  ]) {
    buffer.free(sizeBytes, recordCount);
    await null;
    counts.push(resumed);
  }
  expect(counts).toEqual([0, 2, 5]);
});

test('a loop that awaits room yields to the event loop long before the buffer is crowded', async () => {
  const buffer = new RecordBuffer(64 * 2 ** 20, () => {});
  let hasYielded = false;
  setImmediate(() => (hasYielded = true));
  while (!hasYielded && !buffer.isCrowded) {
    buffer.take(1024);
    await buffer.awaitRoom();
  }
  expect(buffer.usedBytes).toBe(2 ** 20);
});
