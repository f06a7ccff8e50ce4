import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  addToSequence,
  BATCH_FIELD,
  BATCH_HEADER_BYTES,
  BatchBuilder,
  decodeRecords,
  encodeBatch,
  HighwaterError,
  isBatchIntact,
  loneRecordBatchBytes,
  readBatchHeader,
  splitBatches,
  stampBatch,
} from '../src/index.ts';

const SEEDED = { seed: 7, numRuns: 200 };

const bytes = fc.uint8Array({ maxLength: 200, size: 'max' }).map((array) => Buffer.from(array));
const record = fc.record(
  {
    key: fc.option(bytes),
    value: fc.option(bytes),
    headers: fc.array(fc.record({ key: bytes, value: fc.option(bytes) }, { noNullPrototype: true }), {
      maxLength: 3,
    }),
    timestampMs: fc.integer({ min: 0, max: 2 ** 51 }),
  },
  { noNullPrototype: true },
);
const records = fc.array(record, { minLength: 1, maxLength: 8 });

describe('batches that Kafka wrote', () => {
  test.each([
    {
      baseOffset: 231,
      first: 695,
      timeMs: 1574344214051,
      perMs: [1, 8, 10, 9, 10],
      size: 745,
      crc: 2614367386,
    },
    { baseOffset: 422, first: 1268, timeMs: 1574344214074, perMs: [3, 1, 4, 12], size: 441, crc: 3447448797 },
  ])(
    'the one at offset $baseOffset is encoded byte for byte',
    ({ baseOffset, first, timeMs, perMs, size, crc }) => {
      const timestamps = perMs.flatMap((count, delta) => Array(count).fill(timeMs + delta));
      const batch = encodeBatch(
        timestamps.map((timestampMs, index) => ({
          key: null,
          value: Buffer.from(`message_${first + 3 * index}`),
          headers: [],
          timestampMs,
        })),
      );
      stampBatch(batch, baseOffset, 0);

      // The CRC vouches for every byte after it.
      const start = Buffer.alloc(21);
      start.writeBigInt64BE(BigInt(baseOffset), 0);
      start.writeInt32BE(size - 12, 8);
      start[16] = 2;
      start.writeUInt32BE(crc, 17);
      expect(batch.subarray(0, 21)).toEqual(start);
      expect(batch).toHaveLength(size);
      expect(isBatchIntact(batch)).toBe(true);
    },
  );
});

test('records and the header come back as they were encoded', () => {
  const producer = fc.record({
    producerId: fc.maxSafeNat(),
    producerEpoch: fc.nat(2 ** 15 - 1),
    baseSequence: fc.nat(),
  });
  const property = fc.property(records, producer, fc.nat(), fc.nat(), (input, stamp, block, leaderEpoch) => {
    const baseOffset = block * 1_000_003;
    const batch = encodeBatch(input, stamp);
    stampBatch(batch, baseOffset, leaderEpoch);
    expect(isBatchIntact(batch)).toBe(true);
    expect(decodeRecords(batch)).toEqual(input.map((one, index) => ({ ...one, offset: baseOffset + index })));
    expect(readBatchHeader(batch)).toMatchObject({
      ...stamp,
      baseOffset,
      lastOffset: baseOffset + input.length - 1,
      leaderEpoch,
      sizeBytes: batch.length,
      maxTimestampMs: Math.max(...input.map(({ timestampMs }) => timestampMs)),
    });
  });
  fc.assert(property, { ...SEEDED, numRuns: 100 });
});

test('a builder knows its size, and passes its limit only with a first record', () => {
  const property = fc.property(records, fc.nat(3000), (input, maxBytes) => {
    const builder = new BatchBuilder();
    const taken = input.filter((one) => builder.add(one, maxBytes));
    expect(builder.build().equals(encodeBatch(taken))).toBe(true);
    expect(builder.sizeBytes).toBe(builder.build().length);
    expect(builder.sizeBytes).toBeLessThanOrEqual(Math.max(maxBytes, loneRecordBatchBytes(input[0])));
    expect(loneRecordBatchBytes(input[0])).toBe(encodeBatch([input[0]]).length);
  });
  fc.assert(property, SEEDED);
});

test('a batch has the same bytes wherever its builder encodes early', () => {
  const property = fc.property(records, fc.integer({ min: 1, max: 4 }), (input, interval) => {
    const builder = new BatchBuilder();
    for (const [index, record] of input.entries()) {
      builder.add(record);
      if (index % interval === 0) builder.encodeIfSmall();
    }
    expect(builder.build().equals(encodeBatch(input))).toBe(true);
  });
  fc.assert(property, { ...SEEDED, numRuns: 50 });
});

test('a cut, or a flipped bit outside the offset and the epoch, spoils a batch', () => {
  const property = fc.property(records, fc.nat(), fc.nat(7), (input, place, bit) => {
    const batch = encodeBatch(input);
    const at = place % batch.length;
    expect(isBatchIntact(batch.subarray(0, at))).toBe(false);
    batch[at] ^= 1 << bit;
    const isStamp = at < BATCH_FIELD.length || (at >= BATCH_FIELD.leaderEpoch && at < BATCH_FIELD.magic);
    expect(isBatchIntact(batch)).toBe(isStamp);
  });
  fc.assert(property, SEEDED);
});

test('garbled records decode to the stated count, or are refused as invalid', () => {
  const property = fc.property(records, fc.nat(), fc.nat(255), (input, place, byte) => {
    const batch = encodeBatch(input);
    batch[BATCH_HEADER_BYTES + (place % Math.min(12, batch.length - BATCH_HEADER_BYTES))] = byte;
    let outcome = input.length;
    try {
      outcome = decodeRecords(batch).length;
    } catch (error) {
      expect(error).toBeInstanceOf(HighwaterError);
      expect(error.code).toBe('INVALID_RECORD');
    }
    expect(outcome).toBe(input.length);
  });
  fc.assert(property, SEEDED);
});

test('batches that were joined split apart again', () => {
  const hex = (batch) => batch.toString('hex');
  const property = fc.property(fc.array(records, { maxLength: 4 }), (inputs) => {
    const batches = inputs.map((input) => encodeBatch(input));
    expect(Array.from(splitBatches(Buffer.concat(batches)), hex)).toEqual(batches.map(hex));
  });
  fc.assert(property, { ...SEEDED, numRuns: 50 });
});

test('sequences wrap to 0', () => {
  expect([0, 1, 3].map((count) => addToSequence(2 ** 31 - 1, count))).toEqual([2 ** 31 - 1, 0, 2]);
});
