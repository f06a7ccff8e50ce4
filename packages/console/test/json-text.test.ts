import fc from 'fast-check';
import { expect, test } from 'vitest';
import { indent } from '../src/records/json-text.ts';

const indented = (json) =>
  indent(json)
    .map(({ text }) => text)
    .join('');

test('any JSON is laid out as JSON.stringify would', () => {
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 5 }), fc.constantFrom('', '\t', '\r\n '), (value, space) => {
      expect(indented(JSON.stringify(value, null, space))).toBe(JSON.stringify(value, null, 2));
    }),
    { seed: 8 },
  );
});

test('numbers, escapes and repeated names keep their text', () => {
  expect(
    indented('{"a":12345678901234567890,"a":[1.0,-0,1E400,"\\u0041\\\\",[ ]]}').replace(/\n */g, ''),
  ).toBe('{"a": 12345678901234567890,"a": [1.0,-0,1E400,"\\u0041\\\\",[]]}');
});

test('deep nesting grows the text by a bounded factor', () => {
  const json = '['.repeat(5000) + ']'.repeat(5000);
  expect(indented(json).length).toBeLessThan(json.length * 50);
});
