import { expect, test } from 'vitest';
import { withoutUnit } from '../src/topics/units.ts';

test.each([
  ['retention.ms', '1d', '86400000'],
  ['retention.ms', ' 1.5 Hours ', '5400000'],
  ['retention.ms', '15m', '900000'],
  ['retention.ms', '-1', '-1'],
  ['retention.ms', '9223372036854775807', '9223372036854775807'],
  ['retention.bytes', '2GiB', '2147483648'],
  ['segment.bytes', '100 mb', '104857600'],
  ['cleanup.policy', '1d', '1d'],
])('%s takes %j as %s', (key, text, expected) => {
  expect(withoutUnit(key, text)).toBe(expected);
});

test.each([
  ['retention.ms', '1M', '"M" is not a unit of retention.ms'],
  ['retention.ms', '1GiB', 'such as 30s'],
  ['retention.bytes', '1d', 'such as 512KiB'],
  ['retention.ms', '999999999999w', 'too large'],
])('%s refuses %s', (key, text, message) => {
  expect(() => withoutUnit(key, text)).toThrow(message);
});
