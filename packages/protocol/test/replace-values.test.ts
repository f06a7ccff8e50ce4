import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeRecords, encodeBatch, readerOf, ValueReplacer, withRecords } from '../src/index.ts';

const bytes = fc.uint8Array({ maxLength: 300, size: 'max' }).map((array) => Buffer.from(array));
const record = fc.record({
  key: fc.option(bytes),
  value: fc.option(bytes),
  headers: fc.array(fc.record({ key: bytes, value: fc.option(bytes) }), { maxLength: 2 }),
  timestampMs: fc.nat(),
  isKept: fc.boolean(),
  newValue: fc.option(bytes),
});

test('records whose values are replaced keep everything else', () => {
  fc.assert(
    fc.property(fc.array(record, { minLength: 1 }), (records) => {
      const batch = encodeBatch(records);
      const reader = readerOf(batch);
      const replacer = new ValueReplacer(reader);
      while (reader.advance()) if (records[reader.offset].isKept) replacer.add();
      const expected = decodeRecords(batch)
        .filter(({ offset }) => records[offset].isKept)
        .map((stored) => ({ ...stored, value: records[stored.offset].newValue }));
      const replaced = replacer.replace(expected.map(({ value }) => value));
      expect(decodeRecords(withRecords(batch, replaced, expected.length, 'none'))).toEqual(expected);
    }),
    { seed: 1, numRuns: 100 },
  );
});
