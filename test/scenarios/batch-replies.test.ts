import { deserializers } from '@highwater/client';
import {
  encodeBatch,
  expandRecords,
  HEAD_LENGTH_BYTES,
  isBatchIntact,
  RECORD_BATCHES_TYPE,
  rebuildBatch,
  splitBatches,
  stampAppendTime,
  stampBatch,
  withRecords,
} from '@highwater/protocol';
import { systemClock } from '@highwater/runtime/system';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { acceptsBatches } from '../../packages/broker/src/http/media-type.ts';
import { BatchExpander } from '../../packages/broker/src/http/records/batch-expander.ts';
import { renderPoll } from '../../packages/broker/src/http/records/render-page.ts';
import { decodeReply } from '../../packages/client/src/consumer/batch-reply.ts';
import { decodeRecord } from '../../packages/client/src/consumer/wire-record.ts';

const bytes = fc
  .oneof(
    fc.uint8Array({ maxLength: 8 }),
    fc.string({ unit: 'binary' }),
    fc.json({ maxDepth: 2 }),
    fc.constantFrom('', '\ufffd', '\ufeff1', [0xed, 0xa0, 0x80]),
  )
  .map((source) => Buffer.from(source));
const anyRecord = fc.record({
  key: fc.option(bytes),
  value: fc.option(bytes),
  headers: fc.array(fc.record({ key: bytes, value: fc.option(bytes) }), { maxLength: 2 }),
  timestampMs: fc.integer({ min: -1, max: 2 ** 45 }),
});
const anyBatch = fc.record({
  records: fc.array(anyRecord, { minLength: 1, maxLength: 4 }),
  codec: fc.constantFrom('none', 'gzip'),
  isCompacted: fc.boolean(),
  hasAppendTime: fc.boolean(),
});
const anyPage = fc.record({ batches: fc.array(anyBatch, { maxLength: 3 }), offset: fc.nat(3) });

function stored(batches) {
  let endOffset = 0;
  return Buffer.concat(
    batches.map(({ records, codec, isCompacted, hasAppendTime }) => {
      const plain = encodeBatch(records);
      stampBatch(plain, endOffset, 0);
      if (hasAppendTime) stampAppendTime(plain, 7);
      endOffset += records.length;
      const batch = withRecords(plain, expandRecords(plain), records.length, codec);
      return rebuildBatch(batch, ({ offset }) => !isCompacted || offset % 2 === 0);
    }),
  );
}

test('a reply of batches gives the client what the JSON reply does, in intact batches', async () => {
  const expander = new BatchExpander(systemClock);
  onTestFinished(() => expander.clear());
  const anyLimits = fc.record({
    maxRecords: fc.integer({ min: 1, max: 20 }),
    maxBytes: fc.integer({ min: 1, max: 500 }),
  });
  const asRead = ({ records, ...fields }) => ({
    ...fields,
    records: records.map((wire) => decodeRecord(wire, deserializers.bytes, deserializers.bytes)),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(anyPage, { maxLength: 3 }), anyLimits, async (given, limits) => {
      const pages = given.map(({ batches, offset }, partition) => ({
        topic: 't',
        partition,
        offset,
        batches: stored(batches),
      }));
      const result = {
        pages: await expander.expand(pages, limits),
        assignment: [],
        gaps: [],
        unavailable: [],
        cursorAfter: (...positions) => JSON.stringify(positions),
      };
      const json = JSON.parse(renderPoll({ ...limits, valueFormat: 'text' }, result).bytes);
      const reply = renderPoll({ ...limits, asBatches: true }, result).bytes;
      expect(asRead(decodeReply(reply))).toEqual(asRead(json));
      for (const batch of splitBatches(reply.subarray(HEAD_LENGTH_BYTES + reply.readUInt32BE(0))))
        expect(isBatchIntact(batch)).toBe(true);
    }),
    { seed: 20_270_101, numRuns: 150 },
  );
});

test.each([
  [undefined, false],
  ['*/*', false],
  [RECORD_BATCHES_TYPE, true],
  [`application/json;q=0.5, ${RECORD_BATCHES_TYPE.toUpperCase()} ; q=0.9`, true],
  [`${RECORD_BATCHES_TYPE};q=0, */*`, false],
])('with Accept %s, whether the reply is of batches is %s', (accept, expected) => {
  expect(acceptsBatches({ accept })).toBe(expected);
});
