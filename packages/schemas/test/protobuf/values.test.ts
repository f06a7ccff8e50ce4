import fc from 'fast-check';
import protobufjs from 'protobufjs';
import { describe, expect, test } from 'vitest';
import { InvalidValue, type Schema } from '../../src/format.ts';
import { parse, proto3, SAMPLES } from './support.ts';

const IMPORTS = ['any', 'duration', 'field_mask', 'struct', 'timestamp', 'wrappers']
  .map((name) => `import "google/protobuf/${name}.proto";`)
  .join('');

/** A schema whose first message has one field, `a`. */
const holding = (type: string) =>
  parse(
    proto3(`${IMPORTS} import "confluent/type/decimal.proto"; package google.protobuf;
      message M { ${type} a = 1; }
      message Item { int32 unit_price = 1; oneof o { string x = 2; string y = 3; } }
      enum E { ZERO = 0; ONE = 1; }`),
  );
const encode = (schema: Schema, json: string) => schema.encode(Buffer.from(json));
const hex = (digits: string) => Buffer.from(digits.replaceAll(' ', ''), 'hex');

function roundTrip(schema: Schema, json: string): string {
  const payload = encode(schema, json);
  schema.check(payload);
  return String(schema.decode(payload));
}

describe('Protobuf values in JSON', () => {
  test.each([
    ['int64', '-9223372036854775808'],
    ['uint64', '"18446744073709551615"', '18446744073709551615'],
    ['int32', 'null', '0'],
    ['optional int32', '0'],
    ['float', '0.1'],
    ['double', '-0.0'],
    ['repeated double', '["NaN","-Infinity",1e+300]'],
    ['bytes', '"-_8"', '"+/8="'],
    ['repeated E', '["ONE",0,7]', '["ONE","ZERO",7]'],
    ['map<string, int32>', '{"__proto__":1,"constructor":0,"":2}'],
    ['map<sint64, bool>', '{"-9223372036854775808":true}'],
    ['map<bool, E>', '{"false":"ZERO"}'],
    ['Item', '{"y":"","unitPrice":2}', '{"unit_price":2,"y":""}'],
    ['Timestamp', '"2030-01-31T13:00:00.5+01:00"', '"2030-01-31T12:00:00.500Z"'],
    ['Timestamp', '"0001-01-01T00:00:00.000000001Z"'],
    ['Duration', '"-0.000001s"'],
    ['FieldMask', '"user.displayName,photo"'],
    ['Int64Value', '9007199254740993'],
    ['BoolValue', 'false'],
    ['Struct', '{"__proto__":[1.5,null,"NaN",{"b":false},[]]}'],
    ['Value', 'null'],
    ['Any', '{"@type":"x/google.protobuf.Item","unit_price":1}'],
    ['Any', '{"@type":"x/google.protobuf.Duration","value":"1s"}'],
    ['Any', '{"type_url":"x/Other","value":"CAE="}'],
    ['confluent.type.Decimal', '-123456789012345678901234567890.123456789'],
    ['confluent.type.Decimal', '"12.50"', '12.50'],
    ['repeated confluent.type.Decimal', '[0,128,-128,-129,0.001,1e400]'],
  ])('%s takes %s', (type, json, shown = json) => {
    expect(roundTrip(holding(type), `{"a":${json}}`)).toBe(`{"a":${shown}}`);
  });

  test.each([
    ['int32', '2147483648', 'value.a must be a whole number'],
    ['uint64', '-1', 'value.a must be a whole number'],
    ['int64', '1.5', 'value.a must be a whole number'],
    ['float', '1e39', 'value.a must be a number that fits'],
    ['string', String.raw`"\ud800"`, 'value.a has a lone surrogate'],
    ['bytes', '"a b"', 'value.a must be a string in base64'],
    ['E', '"TWO"', 'value.a must be one of ZERO, ONE'],
    ['repeated string', '["a",null]', 'value.a[1] must be a string'],
    ['repeated Item', '[{},{"toString":1}]', 'value.a[1].toString is not a field'],
    ['map<string, Item>', '{"k 1":{"unit_price":true}}', 'value.a["k 1"].unit_price must be a whole'],
    ['map<int32, E>', '{"01":0}', 'value.a["01"] has a key that'],
    ['Item', '{"x":"","y":""}', 'value.a.y cannot be set with x'],
    ['Item', '{"unit_price":1,"unitPrice":1}', 'value.a.unit_price is also given as unitPrice'],
    ['Timestamp', '"2030-02-30T00:00:00Z"', 'value.a must be a time'],
    ['Timestamp', '"2030-01-01T00:00:00.0000000001Z"', 'value.a must be a time'],
    ['Duration', '"1s2"', 'value.a must be a duration'],
    ['Duration', '"0.0000000001s"', 'value.a must be a duration'],
    ['Duration', '1', 'value.a must be a duration'],
    ['Struct', '{"id":9007199254740993}', 'value.a.id is an integer that a double cannot hold'],
    ['Any', '{"@type":"x/Other"}', 'value.a["@type"] must name a message'],
    ['confluent.type.Decimal', '1e9999999999', 'value.a must be a number of at most'],
  ])('%s refuses %s', (type, json, message) => {
    expect(() => encode(holding(type), `{"a":${json}}`)).toThrow(message);
  });

  test('a decimal is stored as Confluent stores it', () => {
    expect(encode(holding('confluent.type.Decimal'), '{"a":-1.29}')).toEqual(
      hex('00 0a08 0a02ff7f 1003 1802'),
    );
  });

  test('proto2 has required fields, closed enums, groups and extensions', () => {
    const schema = parse(SAMPLES.proto2);
    const json = '{"id":0,"part":[{"size":1},{}],"sizes":[],"[extra]":"x"}';
    expect(roundTrip(schema, json)).toBe(json);
    expect(() => encode(schema, '{}')).toThrow('value.id is required');
    expect(() => schema.check(hex('00'))).toThrow('value.id is required');
    expect(() => schema.check(hex('00 0800 2803'))).toThrow('value.kind must be one of A, B');
    expect(() => schema.check(hex('00 0800 33 0801'))).toThrow('value.part[0] is cut short');
  });

  test('the features of an edition decide the bytes', () => {
    const json = '{"plain":0,"id":0,"next":{"id":1},"sizes":[1,2]}';
    expect(encode(parse(SAMPLES.editions), json)).toEqual(hex('00 1000 1b10011c 2001 2002'));
  });

  test("the names of an object's built-in members are ordinary names of fields", () => {
    const schema = parse(proto3('message constructor { int32 __proto__ = 1; constructor toString = 2; }'));
    expect(roundTrip(schema, '{"toString":{"__proto__":1}}')).toBe(
      '{"__proto__":0,"toString":{"__proto__":1}}',
    );
  });

  test('any value comes back the same, in the bytes that protobufjs writes', () => {
    const integer = (bits: number, signed: boolean) =>
      fc.bigInt(signed ? -(2n ** BigInt(bits - 1)) : 0n, 2n ** BigInt(signed ? bits - 1 : bits) - 1n);
    const types: Record<string, fc.Arbitrary<unknown>> = {
      bool: fc.boolean(),
      string: fc.string({ unit: 'binary', maxLength: 60, size: 'max' }),
      bytes: fc
        .base64String({ maxLength: 300 })
        .map((text) => Buffer.from(text, 'base64').toString('base64')),
      double: fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number + 0),
    };
    for (const type of ['int', 'uint', 'sint', 'fixed', 'sfixed']) {
      for (const bits of [32, 64]) types[type + bits] = integer(bits, /^[is]/.test(type));
    }
    const fields = Object.keys(types).map((type, n) => `repeated ${type} ${type}s = ${2 ** (2 * n)};`);
    const schema = parse(proto3(`message M { ${fields.join(' ')} }`));
    const peer = protobufjs.parse(schema.text).root.lookupType('M');
    const lists = Object.entries(types).map(([type, item]) => [`${type}s`, fc.array(item, { maxLength: 4 })]);
    const property = fc.property(fc.record(Object.fromEntries(lists)), (value) => {
      const quoted = JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? String(item) : item));
      const payload = encode(schema, quoted);
      expect(payload.subarray(1)).toEqual(peer.encode(peer.fromObject(JSON.parse(quoted))).finish());
      expect(encode(schema, String(schema.decode(payload)))).toEqual(payload);
    });
    fc.assert(property, { seed: 16, numRuns: 150 });
  });
});

describe('Protobuf payloads', () => {
  test('the message indexes choose the message', () => {
    const schema = parse(
      proto3('message A { int32 a = 1; } message B { map<int32, A> m = 1; message C { int32 c = 1; } }'),
    );
    const payloads = ['00 0801', '0200 0801', '0202 0a00', '040202 0801', '040200 0801'];
    expect(payloads.map((payload) => schema.decode(hex(payload)))).toEqual([
      '{"a":1}',
      '{"a":1}',
      '{"m":{"0":{"a":0}}}',
      '{"c":1}',
      '{"c":1}',
    ]);
    for (const payload of ['0204', '0201', '0100', '06']) {
      expect(() => schema.check(hex(payload))).toThrow('does not start with the indexes');
    }
  });

  test.each([
    ['int32', '1001', 'value has the field number 2, which google.protobuf.M lacks'],
    ['int32', '0a00', 'value.a has the wire type 2'],
    ['int32', '08 8080808010', 'value.a must be a whole number'],
    ['int64', '08 ffffffffffffffffff02', 'value.a has a varint of more than 64 bits'],
    ['int32', '0801 0802', 'value.a comes twice'],
    ['bool', '0802', 'value.a must be true or false'],
    ['string', '0a02 c328', 'value.a is not UTF-8'],
    ['bytes', '0a ffffffffffffffff7f', 'value.a has a varint of more than 32 bits'],
    ['bytes', '0a ffffffff0f', 'value.a is cut short'],
    ['uint32', '08 8180808010', 'value.a has a varint of more than 32 bits'],
    ['Duration', '0a06 10 8094ebdc03', 'value.a must be a duration'],
    ['repeated fixed32', '0a05 0000000000', 'value.a[1] is cut short'],
    ['repeated Item', '0a00 0a02 1205 0a03 0a0100', 'value.a[1].x is cut short'],
    ['Item', '0a04 1200 1a00', 'value.a.y cannot be set with x'],
    ['map<string, bool>', '0a03 0a016b 0a03 0a016b', 'value.a.k comes twice'],
    ['Timestamp', '0a06 10 8094ebdc03', 'value.a must be a time'],
  ])('%s refuses %s', (type, payload, message) => {
    const schema = holding(type);
    expect(() => schema.check(hex(`00${payload}`))).toThrow(message);
    expect(() => schema.decode(hex(`00${payload}`))).toThrow(message);
  });

  test("a payload with no indexes, as KafkaJS's registry client writes it, is the first message", () => {
    const schema = parse(proto3('message A { int32 a = 1; fixed32 b = 2; } message B {}'));
    expect(['', '0802', '1501000000'].map((payload) => schema.decode(hex(payload)))).toEqual([
      '{"a":0,"b":0}',
      '{"a":2,"b":0}',
      '{"a":0,"b":1}',
    ]);
    expect(() => schema.check(hex('feffffff0f 00'))).toThrow('which A lacks');
  });

  test('numbers are read whether or not they are packed', () => {
    expect(holding('repeated int32').decode(hex('00 0801 0a020203'))).toBe('{"a":[1,2,3]}');
  });

  test('a value may nest 100 deep, and no more', () => {
    const json = `${'{"a":'.repeat(99)}{}${'}'.repeat(99)}`;
    expect(roundTrip(holding('M'), json)).toBe(json);
    expect(() => parse(SAMPLES.editions).check(hex(`00${'1b'.repeat(100_000)}`))).toThrow(
      'nests deeper than 100',
    );
  });

  test('a schema with a long chain of messages keeps its fields', () => {
    const link = (n: number) => `message M${n} { M${(n + 1) % 5000} a = 1; int32 b = 2; }`;
    const schema = parse(proto3(Array.from({ length: 5000 }, (_, n) => link(n)).join('')));
    expect(roundTrip(schema, '{"b":1}')).toBe('{"b":1}');
  });

  test('a short payload that would make huge JSON is refused', () => {
    const fields = Array.from({ length: 100 }, (_, n) => `int32 ${'f'.repeat(400)}${n} = ${n + 2};`);
    const schema = parse(proto3(`message M { repeated M a = 1; ${fields.join(' ')} }`));
    expect(() => schema.check(hex(`00${'0a00'.repeat(1000)}`))).toThrow('would be larger than');
  });

  test('a damaged payload is refused, or reads as JSON that can be written again', () => {
    const schema = parse(SAMPLES.proto3);
    const whole = encode(
      schema,
      '{"ID":-1,"linesBySku":{"a":{"sku":"é"}},"cash":{"units":5},"history":["PAID"],"at":"2030-01-01T00:00:00.1Z","flags":{"1":true}}',
    );
    const property = fc.property(
      fc.integer({ min: 1, max: whole.length - 1 }),
      fc.nat(255),
      (offset, byte) => {
        const payload = Buffer.from(whole).fill(byte, offset, offset + 1);
        try {
          schema.check(payload);
        } catch (error) {
          expect(error).toBeInstanceOf(InvalidValue);
          return;
        }
        const json = String(schema.decode(payload));
        expect(JSON.parse(roundTrip(schema, json))).toEqual(JSON.parse(json));
      },
    );
    fc.assert(property, { seed: 16, numRuns: 500 });
  });
});
