import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  BATCH_FIELD,
  checkProducedBatch,
  decodeRecords,
  encodeBatch,
  MAX_EXPANDED_BYTES,
  readBatchHeader,
  withRecords,
} from '../src/index.ts';
import { WireReader } from '../src/kafka/codec/wire-reader.ts';
import { WireWriter } from '../src/kafka/codec/wire-writer.ts';
import { int64s, isKept } from './support/int64.ts';

const RUNS = { seed: 64, numRuns: 2000 };
const recordAt = (timestampMs) => ({ key: null, value: null, headers: [], timestampMs });

function read(value: bigint) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64BE(value);
  return new WireReader(bytes).int64();
}

test('an int64 that is kept comes back as it was sent, and no other is read as the same number', () => {
  const property = fc.property(int64s.filter(isKept), int64s, (kept, other) => {
    const writer = new WireWriter();
    writer.int64(read(kept));
    expect(Buffer.concat(writer.finish()).readBigInt64BE()).toBe(kept);
    expect([read(other) < read(kept), read(other) > read(kept)]).toEqual([other < kept, other > kept]);
  });
  fc.assert(property, RUNS);
});

test('records keep their times in one batch, however far apart those are', () => {
  const time = int64s.filter((value) => value >= 0n && value < 2n ** 53n).map(Number);
  const property = fc.property(fc.array(time, { minLength: 1, maxLength: 4 }), (timesMs) => {
    const records = decodeRecords(encodeBatch(timesMs.map(recordAt)));
    expect(records.map(({ timestampMs }) => timestampMs)).toEqual(timesMs);
  });
  fc.assert(property, { ...RUNS, numRuns: 500 });
});

function batchWith(baseTimestamp: bigint, delta: bigint) {
  const varlong = [];
  for (let rest = BigInt.asUintN(64, (delta << 1n) ^ (delta >> 63n)); ; rest >>= 7n) {
    varlong.push(Number(rest & 127n) + (rest > 127n ? 128 : 0));
    if (rest <= 127n) break;
  }
  // Attributes, the delta, offset 0, no key, no value and no headers.
  const body = [0, ...varlong, 0, 1, 1, 0];
  const header = encodeBatch([recordAt(0)]);
  header.writeBigInt64BE(baseTimestamp, BATCH_FIELD.baseTimestamp);
  return withRecords(header, Buffer.from([2 * body.length, ...body]), 1, 'none');
}

test("a produced record's time is read exactly, or its batch is refused", () => {
  const rules = {
    maxBytes: 1000,
    maxExpandedBytes: MAX_EXPANDED_BYTES,
    requireKeys: false,
    latestTimestampMs: Number.POSITIVE_INFINITY,
  };
  const isSafe = (value) => Number.isSafeInteger(Number(value));
  const property = fc.property(int64s, int64s, (base, delta) => {
    const batch = batchWith(base, delta);
    const fault = checkProducedBatch(batch, rules);
    const isValid = [base, delta, base + delta].every(isSafe) && base + delta >= -1n;
    expect(fault?.code).toBe(isValid ? undefined : 'INVALID_TIMESTAMP');
    if (!isValid) return;
    const timesMs = [decodeRecords(batch)[0].timestampMs, readBatchHeader(batch).maxTimestampMs];
    expect(timesMs.map(BigInt)).toEqual([base + delta, base + delta]);
  });
  fc.assert(property, RUNS);
});
