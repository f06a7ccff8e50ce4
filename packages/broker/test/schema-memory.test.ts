import { encodeBatch, readerOf } from '@highwater/protocol';
import { systemClock } from '@highwater/runtime/system';
import { expect, test } from 'vitest';
import { inProcessSchemaEngine } from '../../schemas/src/engine/in-process.ts';
import { RecordAdmission } from '../src/core/schemas/enforcement/record-admission.ts';
import { ValueDecoder } from '../src/core/schemas/enforcement/value-decoder.ts';
import { decodeDeliveries, decodePages } from '../src/http/records/decode-values.ts';
import { RecordPicker } from '../src/http/records/record-picker.ts';
import { MemoryPool } from '../src/memory/pool.ts';
import { Reservation } from '../src/memory/reservation.ts';

const KIB = 1024;
const TOPIC = { name: 't', config: { 'value.schema.validation': 'true' } };
const SOURCE = {
  type: 'AVRO',
  text: JSON.stringify({
    type: 'record',
    name: 'Note',
    fields: [{ name: 'text', type: 'string', default: 'x'.repeat(100 * KIB) }],
  }),
  references: [],
};

/** A topic with a schema, and a share of which others have left `freeBytes`. With no argument, the share is empty. */
function setUp(freeBytes?: number) {
  const maxBytes = freeBytes === undefined ? KIB : 1 + freeBytes;
  const share = new MemoryPool(systemClock, maxBytes).addShare({ guaranteedBytes: maxBytes, maxBytes });
  if (freeBytes !== undefined) share.reserve(1);
  const othersBytes = share.usedBytes;
  const versions = [{ id: 1, isDeleted: false }];
  const view = { versionsOf: () => versions, sourceOf: () => SOURCE };
  const context = {
    schemaEngine: inProcessSchemaEngine(),
    catalog: { view, catchUp: async () => view },
    metadata: { image: { topics: new Map([['t', TOPIC]]), queues: new Map() }, listen() {} },
  };
  const reads = {
    async withReservation(work) {
      const made = new Reservation(() => share);
      return work(made).finally(() => made.release());
    },
  };
  return {
    context,
    reader: { decoder: new ValueDecoder(context), reads },
    admission: new RecordAdmission(context, share),
    reservedBytes: () => share.usedBytes - othersBytes,
  };
}

/** Each value has 100 KiB, so three make a slice for the schemas' thread. */
function batchOf(recordCount: number) {
  const value = Buffer.concat([Buffer.of(0, 0, 0, 0, 1, 0x80, 0xc0, 0x0c), Buffer.alloc(100 * KIB, 'x')]);
  return encodeBatch(Array(recordCount).fill({ key: null, value, headers: [], timestampMs: 1 }));
}

test.each([
  ['all of its pages if there is room', 2000 * KIB, [7, 1, 1]],
  ['all of its pages if it is alone', undefined, [7, 1, 1]],
  ['only the pages that it could keep, and one more', 750 * KIB, [7, 1, 0]],
  ['a part of a page if it cannot keep that', 400 * KIB, [6, 0, 0]],
  ['its first slice if there is no room at all', 0, [3, 0, 0]],
])('a read decodes %s', async (_what, freeBytes, expected) => {
  const { reader } = setUp(freeBytes);
  const pages = [7, 1, 1].map((count) => ({ topic: 't', offset: 0, batches: batchOf(count) }));
  const limits = { maxBytes: 4096 * KIB };
  const decoded = await decodePages(reader, pages, limits);
  const picked = decoded.map((page) => {
    const values: string[] = [];
    const nextOffset = new RecordPicker(limits).pick(page, (record) => values.push(`${record.value()}`));
    expect(values.every((value) => value.startsWith('{"text":"xx'))).toBe(true);
    expect(nextOffset).toBe(values.length);
    return values.length;
  });
  expect(picked).toEqual(expected);
});

test.each([
  [2000 * KIB, 3],
  [250 * KIB, 2],
  [0, 1],
])('with %i free bytes, a receive keeps %i of 3 deliveries', async (freeBytes, count) => {
  const deliveries = [0, 1, 2].map((partition) => ({ topic: 't', partition, batches: [batchOf(1)] }));
  const decoded = await decodeDeliveries(setUp(freeBytes).reader, deliveries, undefined);
  expect(decoded.map(({ partition }) => partition)).toEqual([0, 1, 2].slice(0, count));
  const record = readerOf(decoded[0].batches[0]);
  record.advance();
  expect(JSON.parse(`${record.value()}`).text).toHaveLength(100 * KIB);
});

test('a receive that cannot keep its first delivery is refused as busy', async () => {
  const deliveries = [{ topic: 't', batches: [batchOf(7)] }];
  await expect(decodeDeliveries(setUp(0).reader, deliveries, undefined)).rejects.toMatchObject({
    code: 'THROTTLING_QUOTA_EXCEEDED',
  });
});

/** Three slices, each of which grows by 2,000 KiB. */
const GROWING = Array.from({ length: 3 }, () => [
  ...Array(20).fill('{}'),
  ...Array(2).fill(JSON.stringify({ text: 'x'.repeat(128 * KIB) })),
]).flat();
const recordsOf = (texts: string[]) => texts.map((text) => ({ value: Buffer.from(text) }));

test('a write whose defaults find no room is refused before the rest is encoded', async () => {
  const { admission, context, reservedBytes } = setUp(KIB);
  const { schemaEngine } = context;
  let encodedCount = 0;
  context.schemaEngine = {
    async convert(...args) {
      const converted = await schemaEngine.convert(...args);
      encodedCount += converted.values.length;
      return converted;
    },
  };
  await expect(admission.admit(TOPIC, recordsOf(GROWING))).rejects.toMatchObject({
    code: 'THROTTLING_QUOTA_EXCEEDED',
  });
  expect(encodedCount).toBe(GROWING.length / 3);
  expect(reservedBytes()).toBe(0);
});

test("a write's growth is counted until it is released or refused, and may pass the share if it is alone", async () => {
  const { admission, reservedBytes } = setUp();
  const { release } = await admission.admit(TOPIC, recordsOf(GROWING));
  expect(reservedBytes()).toBeGreaterThan(5000 * KIB);
  release();
  await expect(admission.admit(TOPIC, recordsOf([...GROWING, '1']))).rejects.toMatchObject({
    code: 'INVALID_RECORD',
  });
  expect(reservedBytes()).toBe(0);
});
