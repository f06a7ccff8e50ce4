import { expect, test } from 'vitest';
import { array, decimal, enumOf, field, fixed, logical, map, parse, record } from './support.ts';

const MILLIS = logical('long', 'timestamp-millis');
const NANOS = logical('long', 'timestamp-nanos');
const LOCAL = logical('long', 'local-timestamp-micros');
const BIG_DECIMAL = logical('bytes', 'big-decimal');
const UUID = '"00112233-4455-6677-8899-aabbccddeeff"';
const POINT = record('Point', field('x', 'int'));
const LIST = record('List', field('next', ['null', 'List']));

/** A row has the schema, the JSON, its payload, and the JSON that is read back if that differs. */
test.each<[unknown, string, string, string?]>([
  ['int', '-2147483648', 'ffffffff0f'],
  ['int', '1.0e2', 'c801', '100'],
  ['long', '9223372036854775807', 'feffffffffffffffff01'],
  ['long', '"-9223372036854775808"', 'ffffffffffffffffff01', '-9223372036854775808'],
  ['float', '0.1', 'cdcccc3d'],
  ['double', '"-Infinity"', '000000000000f0ff'],
  ['double', '-0.0', '0000000000000080'],
  ['string', '"é\\"\\n"', '08c3a9220a'],
  ['bytes', '"AP8="', '00ff'],
  [array('bytes'), '["AP8="]', '020400ff00'],
  [array(decimal(5, 2)), '[1.28,-1.28,"0"]', '060400800280020000', '[1.28,-1.28,0.00]'],
  [decimal(30, 10), '12345678901234567890.0123456789', '018ee90ff6c373e0ee0c04d515'],
  [decimal(6, 1, fixed('F', 4)), '-0.1', 'ffffffff'],
  [decimal(9, 1, fixed('TooSmall', 1)), '"AA=="', '00'],
  [array(BIG_DECIMAL), '[1.5,100,1e999999999]', '0606020f02060264000e0201fda7d6b90700'],
  [logical('string', 'uuid'), UUID, `48${Buffer.from(JSON.parse(UUID)).toString('hex')}`],
  [fixed('F', 16, { logicalType: 'uuid' }), UUID, '00112233445566778899aabbccddeeff'],
  [logical('int', 'date'), '"1969-12-31"', '01', '-1'],
  [logical('int', 'unheard-of'), '1', '02'],
  [MILLIS, '"1970-01-01T01:00:00.002000+01:00"', '04', '2'],
  [NANOS, '"1969-12-31T23:59:59.999999999Z"', '01', '-1'],
  [LOCAL, '"1970-01-01T00:00:00.000003"', '06', '3'],
  [map('int'), '{"__proto__":1}', `0212${Buffer.from('__proto__').toString('hex')}0200`],
  [
    record('R', field('__proto__', 'int'), field('constructor', 'int', { default: 2 })),
    '{"__proto__":1}',
    '0204',
    '{"__proto__":1,"constructor":2}',
  ],

  [['null', 'string'], '"a"', '020261'],
  [['null', 'string'], '{"string":"a"}', '020261', '"a"'],
  [['null', 'long'], '"7"', '020e', '7'],
  [['long', 'string'], '"7"', '020237'],
  [['null', 'int', 'long'], '{"long":1}', '0402'],
  [['null', 'int', 'long'], 'null', '00'],
  [['string', 'int', 'long'], '"a"', '000261', '{"string":"a"}'],
  [['float', 'string'], '"NaN"', '02064e614e'],
  [['float', 'string'], '{"float":"Infinity"}', '000000807f'],
  [['null', POINT], '{"Point":{"x":1}}', '0202', '{"x":1}'],
  [['int', record('R', field('int', 'int'))], '{"int":1}', '0202'],
  [['int', map('int')], '{"int":1}', '020206696e740200'],
  [['null', map('int')], '{"map":{"a":1}}', '020202610200', '{"a":1}'],
  [[POINT, record('a.B')], '{"a.B":{}}', '02'],
])('with %j, stores %s', (...[type, json, hex, back = json]) => {
  const schema = parse(type);
  expect(schema.encode(Buffer.from(json)).toString('hex')).toBe(hex);
  expect(String(schema.decode(Buffer.from(hex, 'hex')))).toBe(back);
});

test.each<[unknown, string, string]>([
  [
    record('R', field('points', array(POINT))),
    '{"points":[{"x":1},{"x":true}]}',
    'value.points[1].x must be a whole number',
  ],
  [POINT, '{}', 'value.x is required'],
  [POINT, '{"X":1}', 'value.X is not a field of Point'],
  [POINT, '{"x":1,"__proto__":{}}', 'value.__proto__ is not a field'],
  [POINT, '1e999', 'value must be an object'],
  [LIST, '{}', 'value.next is required'],
  ['int', '2147483648', 'from -2147483648 to 2147483647'],
  ['long', '9223372036854775808', 'to 9223372036854775807'],
  ['long', '0.5', 'whole number'],
  ['long', '1e999999999', 'whole number'],
  ['float', '1e39', '32-bit float'],
  ['boolean', '1', 'true or false'],
  ['null', '0', 'must be null'],
  ['string', '"\\ud800"', 'lone surrogate'],
  [map('int'), '{"\\ud800":1}', 'lone surrogate'],
  ['bytes', '"a b"', 'base64'],
  [fixed('F', 2), '"AA=="', 'must have 2 bytes, and has 1'],
  [enumOf('E', 'A B'), '"constructor"', 'must be one of A, B'],
  [decimal(4, 2), '1.005', '2 digits before the point and 2 after it'],
  [decimal(4, 2), '100', '2 digits before the point'],
  [decimal(4, 2), '1e999999999', '2 digits before the point'],
  [BIG_DECIMAL, '1e9999999999', '32-bit exponent'],
  [logical('string', 'uuid'), '"abc"', 'must be a UUID'],
  [logical('int', 'date'), '"2030-02-30"', 'or a date such as'],
  [MILLIS, '"2030-01-01T00:00:00.0001Z"', 'no more digits'],
  [MILLIS, '"2030-01-01T00:00:00"', 'with a time zone'],
  [LOCAL, '"2030-01-01T00:00:00Z"', 'with no time zone'],
  [NANOS, '"2300-01-01T00:00:00Z"', 'to 9223372036854775807'],
  [['null', 'int'], 'true', 'one of the types null, int'],
  [['int', 'long'], '1', 'as in {"int": …}, since it could be int or long'],
  [[POINT, record('B')], '{"Point":{}}', 'value.Point.x is required'],
])('with %j, refuses %s', (type, json, message) => {
  expect(() => parse(type).encode(Buffer.from(json))).toThrow(message);
});

const HUGE = '808080808080808020';

test.each<[string, unknown, string, string]>([
  ['a missing field', POINT, '', 'value.x is cut short'],
  ['bytes after the value', POINT, '0200', 'followed by 1 more byte'],
  ['a string of 2^60 bytes', 'string', HUGE, 'cut short'],
  ['a negative length', 'string', '01', 'negative length'],
  ['a string that is not UTF-8', array('string'), '0202ff00', 'value[0] is not UTF-8'],
  ['2^60 nulls', array('null'), `${HUGE}00`, 'values that take no bytes'],
  ['2^60 empty records', array(record('R')), `${HUGE}00`, 'values that take no bytes'],
  ['many small arrays of nulls', array(array('null')), `d00f${'d00f00'.repeat(1000)}00`, 'take no bytes'],
  ['2^60 ints', array('int'), `${HUGE}00`, 'value[1] is cut short'],
  ['a block with a wrong size', array('int'), '01040200', 'block of 1 bytes that claims 2'],
  ['an int of 33 bits', 'int', '8080808010', '32 bits'],
  ['a long of 65 bits', 'long', '80808080808080808002', '64 bits'],
  ['a boolean of 2', 'boolean', '02', 'not a boolean'],
  ['an unknown symbol', enumOf('E', 'A B'), '04', 'symbol number 2'],
  ['a negative branch', ['null', 'int'], '01', 'branch number -1'],
  ['a decimal past its precision', decimal(2, 0), '64', 'at most 2 digits'],
  ['a decimal of no bytes', decimal(2, 0), '', 'must be a decimal'],
  ['a decimal of 100 KB', decimal(2, 0), '7f'.repeat(100_000), 'at most 2 digits'],
  ['a list of 100,000 links', LIST, `${'02'.repeat(100_000)}00`, 'deeper than 100 levels'],
  ['a record that always contains itself', record('R', field('r', 'R')), '', 'deeper than 100 levels'],
])('refuses a payload with %s', (_, type, hex, message) => {
  const schema = parse(type);
  expect(() => schema.check(Buffer.from(hex, 'hex'))).toThrow(message);
  expect(() => schema.decode(Buffer.from(hex, 'hex'))).toThrow(message);
});

test('reads an array in several blocks, with and without sizes', () => {
  expect(String(parse(array('int')).decode(Buffer.from('03040204020600', 'hex')))).toBe('[1,2,3]');
});

test('writes back the deepest value that it reads', () => {
  const schema = parse(LIST);
  const payload = Buffer.from(`${'02'.repeat(99)}00`, 'hex');
  expect(schema.encode(Buffer.from(schema.decode(payload)))).toEqual(payload);
  expect(() => schema.check(Buffer.concat([Buffer.from([2]), payload]))).toThrow('deeper');
});

test('stops a small value that long names or defaults make huge, and then works again', () => {
  const schema = parse(
    array(record('R', field('n'.repeat(100_000), 'string', { default: 'd'.repeat(100_000) }))),
  );
  expect(() => schema.encode(Buffer.from(`[${'{},'.repeat(200)}{}]`))).toThrow('more than 16777216 bytes');
  expect(() => schema.decode(Buffer.from(`9003${'00'.repeat(201)}`, 'hex'))).toThrow(
    'more than 16777216 bytes',
  );
  expect(String(schema.decode(schema.encode(Buffer.from('[]'))))).toBe('[]');
});
