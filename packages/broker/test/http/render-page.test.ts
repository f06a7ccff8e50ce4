import { isUtf8 } from 'node:buffer';
import {
  BATCH_ATTRIBUTE,
  BATCH_FIELD,
  encodeBatch,
  MAX_JSON_DEPTH,
  MAX_READ_BYTES,
  rebuildBatch,
  stampBatch,
} from '@highwater/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { GrowingBuffer } from '../../src/http/growing-buffer.ts';
import { parseJsonWrite } from '../../src/http/records/parse-json.ts';
import { renderLargeRecord } from '../../src/http/records/render-large-record.ts';
import { renderPage, renderPoll } from '../../src/http/records/render-page.ts';
import { recordOpening, renderRecord } from '../../src/http/records/render-record.ts';

const SEED = 20_260_102;
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
const withValue = (value) => ({ key: null, value: Buffer.from(value), headers: [], timestampMs: 1 });

function render(groups, { offset = 0, ...limits } = {}) {
  let endOffset = 0;
  const batches = groups.map((records) => {
    const batch = encodeBatch(records);
    stampBatch(batch, endOffset, 0);
    endOffset += records.length;
    return batch;
  });
  const result = {
    offset,
    batches: Buffer.concat(batches),
    startOffset: 0,
    highWatermark: endOffset,
    lastStableOffset: endOffset,
    leaderEpoch: 0,
  };
  return renderPage({ topic: 't', partition: 3, maxBytes: MAX_READ_BYTES, ...limits }, result).bytes;
}

function postBack(page) {
  const records = page.subarray(0, page.lastIndexOf(',"nextOffset"'));
  return parseJsonWrite(Buffer.concat([records, Buffer.from('}')]), 0).records;
}

const bytes = fc
  .oneof(
    fc.uint8Array({ maxLength: 12 }),
    fc.string({ unit: 'binary' }),
    fc.json({ stringUnit: 'binary', maxDepth: 3 }),
    fc.constantFrom('', 'null', ' 1', '1\n', '\ufeff1', '"\\ud800"', '1.0', nested(MAX_JSON_DEPTH + 1)),
    fc.constant([0x22, 0xff, 0x22]),
  )
  .map((source) => Buffer.from(source));

const anyRecord = fc.record({
  key: fc.option(bytes),
  value: fc.option(bytes),
  headers: fc.array(fc.record({ key: bytes, value: fc.option(bytes) }), { maxLength: 3 }),
  timestampMs: fc.integer({ min: -1, max: 2 ** 45 }),
});

test('any record reads as JSON, and stores the same bytes when it is posted back', () => {
  fc.assert(
    fc.property(fc.array(anyRecord, { minLength: 1, maxLength: 4 }), (records) => {
      const page = render([records]);
      expect(JSON.parse(page).records).toHaveLength(records.length);
      const posted = postBack(page);
      expect(posted).toEqual(records.map((record) => ({ ...record, partition: 3 })));
      expect(render([posted]).equals(page)).toBe(true);
    }),
    { seed: SEED, numRuns: 1000 },
  );
});

test('a record that is rendered in pieces of any size has the same bytes', () => {
  const opening = recordOpening('t', 3);
  const formats = fc.constantFrom('json', 'text', 'base64');
  fc.assert(
    fc.property(anyRecord, formats, fc.constantFrom(3, 6, 30), (fields, format, sliceBytes) => {
      const record = { ...fields, offset: 7 };
      const whole = new GrowingBuffer(0);
      renderRecord(whole, opening, record, format);
      return Buffer.concat([...renderLargeRecord(opening, record, format, { sliceBytes })]).equals(
        whole.bytes(),
      );
    }),
    { seed: SEED, numRuns: 1000 },
  );
});

test.each([
  ['{"a": 1.0}', '"value":{"a": 1.0},"headers"'],
  [nested(MAX_JSON_DEPTH), `"value":${nested(MAX_JSON_DEPTH)},"headers"`],
  ['null', '"value":"null","valueFormat":"text"'],
  ['1 ', '"value":"1 ","valueFormat":"text"'],
  ['say "hi"', '"value":"say \\"hi\\"","valueFormat":"text"'],
  [[0xff], '"value":"/w==","valueFormat":"base64"'],
])('a format appears only on a value that needs one (%#)', (value, expected) => {
  expect(render([[withValue(value)]]).toString()).toContain(`"key":null,${expected}`);
});

test('following nextOffset gives each wanted record once, whatever the limits', () => {
  const sizes = fc.array(fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1, maxLength: 5 }), {
    minLength: 1,
  });
  const limits = fc.record(
    {
      untilOffset: fc.nat(40),
      maxRecords: fc.integer({ min: 1, max: 6 }),
      maxBytes: fc.integer({ min: 1, max: 30 }),
    },
    { requiredKeys: [] },
  );
  fc.assert(
    fc.property(sizes, fc.nat(), limits, (batchSizes, seed, request) => {
      const groups = batchSizes.map((batch) => batch.map((size) => withValue('1'.repeat(size))));
      const all = batchSizes.flat();
      const start = seed % (all.length + 1);
      const end = Math.max(start, Math.min(all.length, request.untilOffset ?? all.length));
      const seen = [];
      for (let offset = start; ; ) {
        const { records, nextOffset } = JSON.parse(render(groups, { ...request, offset }));
        expect(nextOffset).toBe(offset + records.length);
        expect(records.length).toBeLessThanOrEqual(request.maxRecords ?? all.length);
        const sizeBytes = records.reduce((sum, record) => sum + all[record.offset], 0);
        expect(records.length <= 1 || sizeBytes <= (request.maxBytes ?? sizeBytes)).toBe(true);
        if (records.length === 0) break;
        seen.push(...records.map((record) => record.offset));
        offset = nextOffset;
      }
      expect(seen).toEqual(Array.from({ length: end - start }, (_, index) => start + index));
    }),
    { seed: SEED, numRuns: 500 },
  );
});

test('a page of tiny records ends at the limit on its JSON', () => {
  const page = render([Array(70_000).fill(withValue('1'))], { topic: 't'.repeat(249) });
  expect(page.length).toBeLessThan(MAX_READ_BYTES + 1000);
  const { records, nextOffset } = JSON.parse(page);
  expect(nextOffset).toBe(records.length);
});

test('any value reads as its exact bytes in the format that is asked for', () => {
  fc.assert(
    fc.property(bytes, fc.constantFrom('text', 'base64'), (value, valueFormat) => {
      const [record] = JSON.parse(render([[withValue(value)]], { valueFormat })).records;
      expect(record.valueFormat).toBe(isUtf8(value) ? valueFormat : 'base64');
      expect(Buffer.from(record.value, record.valueFormat === 'text' ? 'utf8' : 'base64')).toEqual(value);
    }),
    { seed: SEED, numRuns: 500 },
  );
});

/** Batches that were whole, compacted, emptied, removed or control batches, and the records left to read. */
const compactedLog = fc
  .array(
    fc.record({
      kept: fc.array(fc.boolean(), { minLength: 1, maxLength: 4 }),
      kind: fc.constantFrom('data', 'data', 'control', 'removed'),
    }),
    { maxLength: 6 },
  )
  .map((plans) => {
    const log = { batches: [], offsets: [], endOffset: 0 };
    let baseOffset = 0;
    for (const { kept, kind } of plans) {
      const whole = encodeBatch(kept.map(() => withValue('111')));
      stampBatch(whole, baseOffset, 0);
      const batch = rebuildBatch(whole, ({ offset }) => kept[offset - baseOffset]);
      if (kind === 'control') batch.writeInt16BE(BATCH_ATTRIBUTE.control, BATCH_FIELD.attributes);
      if (kind === 'data')
        log.offsets.push(...kept.flatMap((keep, index) => (keep ? [baseOffset + index] : [])));
      baseOffset += kept.length;
      if (kind === 'removed') continue;
      log.batches.push(batch);
      log.endOffset = baseOffset;
    }
    return { ...log, batches: Buffer.concat(log.batches) };
  });

test("a poll's cursor stands after just the records in it, and moves over gaps and empty batches", () => {
  const limits = fc.record({
    maxRecords: fc.integer({ min: 1, max: 6 }),
    maxBytes: fc.integer({ min: 1, max: 20 }),
  });
  fc.assert(
    fc.property(fc.array(compactedLog, { minLength: 1, maxLength: 3 }), limits, (logs, options) => {
      const seen = logs.map(() => []);
      let positions = logs.map(() => 0);
      const fit = Math.min(options.maxRecords, Math.max(1, Math.floor(options.maxBytes / 3)));
      for (let left = logs.flatMap(({ offsets }) => offsets).length, count = -1; count !== 0; left -= count) {
        const pages = logs.map(({ batches }, partition) => ({
          topic: 't',
          partition,
          offset: positions[partition],
          batches,
        }));
        const result = { pages, gaps: [], unavailable: [], assignment: [], cursorAfter: JSON.stringify };
        const { records, cursor } = JSON.parse(renderPoll(options, result).bytes);
        count = records.length;
        expect(count).toBe(Math.min(left, fit));
        for (const { partition, offset } of records) seen[partition].push(offset);
        positions = JSON.parse(cursor);
      }
      expect(seen).toEqual(logs.map(({ offsets }) => offsets));
      expect(positions).toEqual(logs.map(({ endOffset }) => endOffset));
    }),
    { seed: SEED, numRuns: 500 },
  );
});

test('a read reaches its until through a range that compaction emptied, but not into an open transaction', () => {
  const result = {
    offset: 2,
    batches: Buffer.alloc(0),
    startOffset: 0,
    highWatermark: 12,
    lastStableOffset: 9,
    leaderEpoch: 0,
  };
  const nextOffset = (untilOffset) =>
    renderPage({ topic: 't', partition: 0, maxBytes: 9, untilOffset }, result).nextOffset;
  expect([1, 5, 10].map(nextOffset)).toEqual([2, 5, 2]);
});
