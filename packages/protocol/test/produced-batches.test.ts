import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  BATCH_FIELD,
  BATCH_HEADER_BYTES,
  CODECS,
  checkProducedBatch,
  codecOf,
  compressRecords,
  decodeRecords,
  encodeBatch,
  expandRecords,
  isBatchIntact,
  loadCodec,
  MAX_EXPANDED_BYTES,
  readBatchHeader,
  rebuildBatch,
  sealBatch,
  withRecords,
} from '../src/index.ts';
import { damages } from './support/kafka-messages.ts';

await loadCodec('zstd');

const seed = 7;
const RULES = {
  maxBytes: 2 ** 30,
  maxAheadMs: 0,
  requireKeys: false,
  latestTimestampMs: 2 ** 45,
};
const COMPRESSING = CODECS.slice(1);

const recordOf = (more = {}) => ({
  key: null,
  value: Buffer.from('value'),
  headers: [],
  timestampMs: 1000,
  ...more,
});
const text = fc.string({ maxLength: 40 }).map((value) => Buffer.from(value.repeat(5)));
const records = fc.array(
  fc
    .record({
      key: fc.option(text),
      value: fc.option(text),
      headers: fc.array(fc.record({ key: text, value: fc.option(text) }, { noNullPrototype: true }), {
        maxLength: 2,
      }),
      timestampMs: fc.integer({ min: 0, max: 2 ** 45 }),
    })
    .map(recordOf),
  { minLength: 1, maxLength: 6 },
);

function batchOf(list, codec = 'none' as (typeof CODECS)[number]) {
  const batch = encodeBatch(list);
  return withRecords(batch, expandRecords(batch), list.length, codec);
}

/** Makes the length and the CRC right again, so that what is behind them gets checked. */
function resealed(batch) {
  batch.writeInt32BE(batch.length - 12, BATCH_FIELD.length);
  sealBatch(batch);
  return batch;
}

/** A batch that declares one record, around compressed bytes from elsewhere. */
const around = (codec, stored) =>
  resealed(Buffer.concat([batchOf([recordOf()], codec).subarray(0, BATCH_HEADER_BYTES), stored]));

function xerial(...blocks) {
  const framed = blocks.flatMap((block) => [
    Buffer.from(block.length.toString(16).padStart(8, '0'), 'hex'),
    block,
  ]);
  return Buffer.concat([Buffer.from('82534e41505059000000000100000001', 'hex'), ...framed]);
}

describe.each(CODECS)('codec %s', (codec) => {
  test('a batch is accepted unchanged, read back, and rebuilt in the same codec', () => {
    const property = fc.property(records, (list) => {
      const batch = batchOf(list, codec);
      const { crc } = readBatchHeader(batch);
      expect([checkProducedBatch(batch, RULES), readBatchHeader(batch).crc]).toEqual([undefined, crc]);
      const stored = list.map((record, offset) => ({ ...record, offset }));
      expect(decodeRecords(batch)).toEqual(stored);

      const rebuilt = rebuildBatch(batch, ({ offset }) => offset % 2 === 1);
      expect(decodeRecords(rebuilt)).toEqual(stored.filter(({ offset }) => offset % 2 === 1));
      expect([isBatchIntact(rebuilt), codecOf(rebuilt)]).toEqual([true, list.length > 1 ? codec : 'none']);
    });
    fc.assert(property, { seed, numRuns: 30 });
  });

  test('a damaged batch is refused, or else can be read', () => {
    let refusedCount = 0;
    const property = fc.property(records, damages, (list, damage) => {
      const batch = batchOf(list, codec);
      const unsealed = damage(batch, BATCH_FIELD.magic);
      if (!unsealed.equals(batch)) expect(checkProducedBatch(unsealed, RULES)).toBeDefined();
      const damaged = resealed(damage(batch, BATCH_FIELD.attributes));
      if (checkProducedBatch(damaged, RULES)) refusedCount++;
      else {
        const times = decodeRecords(damaged).map(({ timestampMs }) => timestampMs);
        expect(readBatchHeader(damaged)).toMatchObject({
          recordCount: times.length,
          maxTimestampMs: Math.max(...times),
        });
      }
    });
    fc.assert(property, { seed, numRuns: 600 });
    expect(refusedCount).toBeGreaterThan(200);
  });
});

describe('what a batch may expand to', () => {
  const zeros = Buffer.alloc(MAX_EXPANDED_BYTES + 1);

  test.each(COMPRESSING)('%s reaches the limit, and is refused one byte above it', (codec) => {
    const expand = (sizeBytes) =>
      expandRecords(around(codec, compressRecords(codec, zeros.subarray(0, sizeBytes))));
    expect(expand(MAX_EXPANDED_BYTES).length).toBe(MAX_EXPANDED_BYTES);
    expect(() => expand(MAX_EXPANDED_BYTES + 1)).toThrow(/expand to more than 67108864 bytes/);
  });

  // Each of these stands for more than a Buffer can hold, so expanding it first could not give this refusal.
  const mebibyte = (codec) => compressRecords(codec, zeros.subarray(0, 1 << 20));
  const lz4Blocks = () => {
    const frame = mebibyte('lz4');
    return Buffer.concat([
      frame.subarray(0, 7),
      ...Array(5000).fill(frame.subarray(7, -4)),
      frame.subarray(-4),
    ]);
  };
  test.each([
    ['gzip', () => Buffer.concat(Array(5000).fill(mebibyte('gzip')))],
    ['zstd', () => Buffer.concat(Array(5000).fill(mebibyte('zstd')))],
    ['snappy', () => xerial(...Array(5000).fill(mebibyte('snappy')))],
    ['lz4', lz4Blocks],
  ])('5 GB of %s is refused', (codec, make) => {
    expect(checkProducedBatch(around(codec, make()), RULES)?.code).toBe('MESSAGE_TOO_LARGE');
  });
});

test("snappy is read in xerial's framing too", () => {
  const bytes = expandRecords(batchOf([recordOf()]));
  const blocks = [bytes.subarray(0, 4), bytes.subarray(4)].map((part) => compressRecords('snappy', part));
  expect(decodeRecords(around('snappy', xerial(...blocks)))).toEqual([recordOf({ offset: 0 })]);
});

test('LZ4 with linked blocks is refused, since Java could not read it', () => {
  const batch = batchOf([recordOf()], 'lz4');
  batch[BATCH_HEADER_BYTES + 4] &= ~32;
  expect(checkProducedBatch(resealed(batch), RULES)?.message).toMatch(/linked/);
});

test.each(['none', 'zstd'] as const)('an unset largest timestamp is mended, with codec %s', (codec) => {
  const batch = batchOf(
    [5, 9, 7].map((timestampMs) => recordOf({ timestampMs })),
    codec,
  );
  resealed(batch.fill(255, BATCH_FIELD.maxTimestamp, BATCH_FIELD.producerId));
  expect(checkProducedBatch(batch, RULES)).toBeUndefined();
  expect([readBatchHeader(batch).maxTimestampMs, isBatchIntact(batch)]).toEqual([9, true]);
});

const good = batchOf([recordOf(), recordOf()]);
const withByte = (at, value) => resealed(Buffer.from(good).fill(value, at, at + 1));
const header = { key: Buffer.alloc(0), value: null };

test.each([
  ['two batches', Buffer.concat([good, good]), 'INVALID_RECORD', /exactly one/],
  ['an old format', withByte(BATCH_FIELD.magic, 1), 'INVALID_RECORD', /format 1/],
  ['a base offset', withByte(7, 1), 'INVALID_RECORD', /base offset/],
  ['a wrong count', withByte(BATCH_FIELD.recordCount + 3, 1), 'INVALID_RECORD', /declares 1 records/],
  ['a control flag', withByte(BATCH_FIELD.attributes + 1, 32), 'INVALID_RECORD', /control/],
  ['an unknown codec', withByte(BATCH_FIELD.attributes + 1, 5), 'INVALID_RECORD', /codec 5/],
  ['LogAppendTime', withByte(BATCH_FIELD.attributes + 1, 8), 'INVALID_TIMESTAMP', /LogAppendTime/],
  ['a producer with no sequence', withByte(BATCH_FIELD.producerId, 0), 'INVALID_RECORD', /sequence/],
  ['offsets out of order', withByte(BATCH_HEADER_BYTES + 3, 2), 'INVALID_RECORD', /count up/],
  [
    'too many headers',
    batchOf([recordOf({ headers: Array(100_001).fill(header) })]),
    'INVALID_RECORD',
    /headers/,
  ],
])('a batch with %s is refused', (_, batch, code, message) => {
  expect(checkProducedBatch(batch, RULES)).toMatchObject({ code, message: expect.stringMatching(message) });
});

test("records that break the topic's rules are named", () => {
  const key = Buffer.from('k');
  const batch = batchOf([recordOf({ key }), recordOf(), recordOf({ key, timestampMs: 2 ** 45 + 1 })], 'gzip');
  expect(checkProducedBatch(batch, { ...RULES, requireKeys: true })).toMatchObject({
    code: 'INVALID_TIMESTAMP',
    records: [
      { index: 1, code: 'INVALID_RECORD' },
      { index: 2, code: 'INVALID_TIMESTAMP' },
    ],
  });
});

test('a record that expands past 8 MiB needs a topic that takes batches of its size', () => {
  const batch = batchOf([recordOf({ value: Buffer.alloc(9 << 20) })], 'zstd');
  const codeWith = (maxBytes) => checkProducedBatch(batch, { ...RULES, maxBytes })?.code;
  expect([codeWith(1 << 20), codeWith(10 << 20)]).toEqual(['MESSAGE_TOO_LARGE', undefined]);
});
