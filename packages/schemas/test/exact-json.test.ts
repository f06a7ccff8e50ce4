import { expect, test } from 'vitest';
import {
  bytesOf,
  ExactNumber,
  floatOf,
  INT64,
  integerIn,
  parseExactJson,
  renderFloat,
  stringifyExactJson,
} from '../src/exact-json.ts';

const parse = (text: string) => parseExactJson(Buffer.from(text));

test('keeps the text of each number that a double would change, and no other', () => {
  expect(
    parse('[1.5, 9007199254740993, "9007199254740993", 1e999999999, 1e-999, 1.0000000000000000]'),
  ).toEqual([
    1.5,
    new ExactNumber('9007199254740993'),
    '9007199254740993',
    new ExactNumber('1e999999999'),
    new ExactNumber('1e-999'),
    1,
  ]);
});

test('takes __proto__ for an ordinary key', () => {
  const text = '{"__proto__":9007199254740993,"a":{"__proto__":{"b":0.12345678901234567890}}}';
  expect(stringifyExactJson(parse(text))).toBe(text);
});

test('refuses what is not UTF-8, is not JSON, or nests too deep', () => {
  const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);
  expect(() => parseExactJson(Buffer.from([0x22, 0xff, 0x22]))).toThrow('value is not UTF-8 text');
  expect(() => parse('{"a":')).toThrow('value is not JSON');
  expect(stringifyExactJson(parse(nested(100)))).toBe(nested(100));
  for (const depth of [101, 100_000]) expect(() => parse(nested(depth))).toThrow('deeper than 100 levels');
});

test.each([
  ['-9223372036854775808', INT64.min],
  ['"9223372036854775807"', INT64.max],
  ['1152921504606847000.0', 1152921504606847000n],
  ['1.5e1', 15n],
  ['0e999999999', 0n],
  ...[
    '9223372036854775808',
    '1.5',
    '1.0000000000000000001',
    '1e999999999',
    '1e-999999999',
    '""',
    '"0x1"',
    'true',
  ].map((text) => [text, undefined]),
])('reads %s as the 64-bit integer %s', (text, integer) => {
  expect(integerIn(parse(text as string), INT64)).toBe(integer);
});

test('rounds a float, but never to infinity', () => {
  expect(renderFloat(floatOf(0.1, 32), 32)).toBe('0.1');
  expect(floatOf(1e39, 32)).toBeUndefined();
  expect(floatOf(parse('1e999'), 64)).toBeUndefined();
  expect(floatOf('-Infinity', 64)).toBe(-Infinity);
});

test('decodes base64 only if none of it is skipped', () => {
  for (const text of ['+/8=', '-_8']) expect(bytesOf(text)).toEqual(Buffer.from([0xfb, 0xff]));
  for (const text of ['a', 'a b=', 'AA==AA==', 'AB==', 'é']) expect(bytesOf(text)).toBeUndefined();
});
