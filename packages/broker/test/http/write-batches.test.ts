import {
  BATCH_FIELD,
  encodeBatch,
  MAX_HEADERS_PER_WRITE,
  MAX_RECORDS_PER_WRITE,
  RECORD_BATCHES_TYPE,
  sealBatch,
} from '@highwater/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseBatchesWrite } from '../../src/http/records/parse-batches.ts';
import { problemOf, startFront } from './support/front.ts';

const NOW_MS = 1234;
const RECORD = { key: null, value: Buffer.from('value'), headers: [], timestampMs: 5 };

function bodyOf(
  batches,
  head = { partitions: batches.map(({ length }, partition) => ({ partition, sizeBytes: length })) },
) {
  const json = Buffer.from(JSON.stringify(head));
  const length = Buffer.alloc(4);
  length.writeUInt32BE(json.length);
  return Buffer.concat([length, json, ...batches]);
}

function changed(at, byte, seals = true) {
  const batch = encodeBatch([RECORD]);
  batch[at < 0 ? batch.length + at : at] = byte;
  if (seals) sealBatch(batch);
  return bodyOf([encodeBatch([RECORD]), batch]);
}

const bytes = fc.uint8Array({ maxLength: 80 }).map((source) => Buffer.from(source));
const anyRecord = fc.record({
  key: fc.option(bytes),
  value: fc.option(bytes),
  headers: fc.array(fc.record({ key: bytes, value: fc.option(bytes) }), { maxLength: 2 }),
  timestampMs: fc.oneof(fc.constant(-1), fc.maxSafeNat()),
});
const anyBatches = fc.array(fc.array(anyRecord, { minLength: 1, maxLength: 3 }), {
  minLength: 1,
  maxLength: 3,
});
const RUNS = { seed: 20_270_101, numRuns: 100 };

test("each batch's records go to its partition, with the broker's time in place of -1", () => {
  fc.assert(
    fc.property(anyBatches, (batches) => {
      const { records } = parseBatchesWrite(bodyOf(batches.map((batch) => encodeBatch(batch))), NOW_MS);
      expect(records).toEqual(
        batches.flatMap((batch, partition) =>
          batch.map((record) => ({
            ...record,
            partition,
            timestampMs: record.timestampMs === -1 ? NOW_MS : record.timestampMs,
          })),
        ),
      );
    }),
    RUNS,
  );
});

test('a body that is cut short anywhere is refused', () => {
  const body = bodyOf([encodeBatch([RECORD]), encodeBatch([RECORD, RECORD])]);
  for (let length = 0; length < body.length; length++)
    expect(() => parseBatchesWrite(body.subarray(0, length), NOW_MS)).toThrow(
      expect.objectContaining({ code: 'INVALID_REQUEST' }),
    );
});

test.each([
  ['JSON', Buffer.from('{"records":[{"value":1}]}'), 'the length of its JSON head'],
  ['no batch', bodyOf([]), 'no records'],
  ['an unknown field', bodyOf([], { partitions: [], topic: 't' }), 'unknown field "topic"'],
  [
    'a negative partition',
    bodyOf([], { partitions: [{ partition: -1, sizeBytes: 0 }] }),
    'partitions[0].partition',
  ],
  [
    'bytes after the batches',
    Buffer.concat([bodyOf([encodeBatch([RECORD])]), Buffer.of(0)]),
    'describes a body of',
  ],
  ['an empty batch', bodyOf([Buffer.alloc(0)]), 'no whole record batch'],
  ['a damaged value', changed(-2, 0, false), 'In batch 1: The record batch fails its checksum'],
  ['a wrong count', changed(BATCH_FIELD.recordCount + 3, 2), 'declares 2 records'],
  ['a wrong length', changed(-7, 100), 'runs past its end'],
  ['compression', changed(BATCH_FIELD.attributes + 1, 1), 'Send it uncompressed'],
  ['a control batch', changed(BATCH_FIELD.attributes + 1, 32), 'attributes must be 0'],
  ['a producer id', changed(BATCH_FIELD.producerId, 0), 'use Producer-Id'],
])('a body with %s is refused whole', async (_name, body, detail) => {
  const { api, post } = await startFront();
  expect(await problemOf(post(body, RECORD_BATCHES_TYPE))).toMatchObject({
    status: 400,
    detail: expect.stringContaining(detail),
  });
  expect(api.writes).toEqual([]);
});

test('a write has a bounded number of records and headers', () => {
  const parse = (records) => () => parseBatchesWrite(bodyOf([encodeBatch(records)]), NOW_MS);
  const headers = Array(MAX_HEADERS_PER_WRITE / 2).fill({ key: Buffer.alloc(0), value: null });
  expect(parse(Array(MAX_RECORDS_PER_WRITE + 1).fill(RECORD))).toThrow('at most 100000 records');
  expect(parse(Array(3).fill({ ...RECORD, headers }))).toThrow('at most 200000 headers');
});

test('a record is named by its batch', () => {
  const { locate } = parseBatchesWrite(
    bodyOf([encodeBatch([RECORD, RECORD]), encodeBatch([RECORD, RECORD])]),
    NOW_MS,
  );
  expect([1, 2].map(locate)).toEqual(['In record 1 of batch 0', 'In record 0 of batch 1']);
});

test('the reply joins consecutive offsets of a partition', async () => {
  const { api, post } = await startFront();
  api.write = async () => ({ partitions: [0, 0, 0, 1], offsets: [4, 5, 9, 10] });
  const reply = await post(
    bodyOf([encodeBatch([RECORD, RECORD, RECORD]), encodeBatch([RECORD])]),
    RECORD_BATCHES_TYPE,
  );
  expect((await reply.json()).offsets).toEqual([
    { partition: 0, offset: 4, count: 2 },
    { partition: 0, offset: 9, count: 1 },
    { partition: 1, offset: 10, count: 1 },
  ]);
});
