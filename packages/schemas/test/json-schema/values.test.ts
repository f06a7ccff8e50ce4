import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  chain,
  closed,
  conditional,
  event,
  INTEGER,
  NULL,
  NUMBER,
  open,
  parse,
  STRING,
  verdict,
} from './support.ts';

describe('a value of a JSON schema', () => {
  it('is stored and read as the bytes that were written', () => {
    const schema = parse(open({ id: INTEGER }));
    const json = Buffer.from('{ "id": 9223372036854775807, "note": "é" }');
    expect(schema.encode(json)).toBe(json);
    expect(schema.decode(json)).toBe(json);
    expect(() => schema.encode(Buffer.from('{"id":"1"}'))).toThrow('value.id must be an integer');
  });

  const payment = { oneOf: [event('card', { last4: STRING }), event('cash', { cents: INTEGER })] };
  it.each<[unknown, unknown, string]>([
    [
      open({ items: { items: open({ price: NUMBER }) } }),
      { items: [{}, { price: '1' }] },
      'value.items[1].price must be a number',
    ],
    [open({ 'a/b~': open({ 0: STRING }) }), { 'a/b~': { 0: 1 } }, 'value["a/b~"]["0"] must be a string'],
    [{ required: ['id'] }, {}, 'value.id is required'],
    [closed({}), { extra: 1 }, 'value.extra is not a property of the schema'],
    [
      { allOf: [open({ a: true })], unevaluatedProperties: false },
      { a: 1, b: 1 },
      'value.b is not a property of the schema',
    ],
    [{ if: open({ a: STRING }), unevaluatedProperties: false }, { a: 'x' }, 'ok'],
    [{ if: open({ a: STRING }), unevaluatedProperties: NULL }, { a: 1 }, 'value.a must be null'],
    [
      { prefixItems: [true], contains: STRING, unevaluatedItems: false },
      [1, 'a', 2],
      'value[2] is not allowed',
    ],
    [open({ old: false }), { old: 1 }, 'value.old is not allowed'],
    [{ dependencies: { a: ['b'] } }, { a: 1 }, 'value.b is required when "a" is present'],
    [
      { propertyNames: { maxLength: 1 } },
      { ab: 1 },
      'value.ab has a name that must have at most 1 character',
    ],
    [{ enum: ['a', 1, null] }, '"b"', 'value must be one of "a", 1, null'],
    [{ exclusiveMinimum: 0 }, 0, 'value must be greater than 0'],
    [{ minItems: 2 }, [1], 'value must have at least 2 items'],
    [{ items: [true], additionalItems: false }, [1, 2], 'value must have at most 1 item'],
    [
      { items: [NULL], contains: STRING },
      [],
      'value must have at least 1 of the items that "contains" describes',
    ],
    [{ pattern: '^a' }, '"b"', 'value must match the pattern ^a'],
    [{ format: 'date-time' }, '"2027-02-30T00:00:00Z"', 'value must have the format date-time'],
    [{ format: 'constructor' }, '"anything"', 'ok'],
    [{ not: STRING }, '"a"', 'value must not fit the schema in "not"'],
    [conditional({ required: ['a'] }, { required: ['b'] }), { a: 1 }, 'value.b is required'],
    [{ anyOf: [STRING, NULL] }, 1, 'value must be a string or null'],
    [{ anyOf: [{ const: 'a' }, { const: 'b' }] }, '"c"', 'value must be one of "a", "b"'],
    [{ anyOf: [NULL, open({ a: STRING })] }, { a: 1 }, 'value.a must be a string'],
    [{ anyOf: [closed({ a: STRING }), closed({ b: STRING })] }, { b: 1 }, 'value.b must be a string'],
    [payment, { kind: 'cash', cents: 1.5 }, 'value.cents must be an integer'],
    [payment, { kind: 'gold' }, 'value.kind must be one of "card", "cash"'],
    [{ oneOf: [INTEGER, NUMBER] }, 1, 'value must fit only one branch of "oneOf", but fits 0 and 1'],
    [open({ a: STRING }), '{"a":"\\ud800"}', 'value.a has a lone surrogate, which is not Unicode text'],
    [true, Buffer.from([0x22, 0xff, 0x22]), 'value is not UTF-8 text'],
    [true, `${'['.repeat(50_000)}${']'.repeat(50_000)}`, 'value nests deeper than 100 levels'],
  ])('is refused by the name of its field: %j', (schema, value, message) => {
    expect(verdict(parse(schema), value)).toBe(message);
  });

  it.each([
    ['{"maximum":9223372036854775807}', '9223372036854775807', '9223372036854775808'],
    ['{"exclusiveMinimum":9007199254740992}', '9007199254740993', '9007199254740992'],
    ['{"minimum":0.1}', '0.10000000000000000001', '0.09999999999999999999'],
    ['{"exclusiveMinimum":0}', '1e-999', '-1e-999'],
    ['{"type":"integer"}', '1.0000000000000000000', '1.0000000000000000001'],
    ['{"type":"integer"}', '1e999', '9007199254740993.5'],
    ['{"multipleOf":0.01}', '19.99', '19.991'],
    ['{"multipleOf":0.01}', '123456789012345678901.23', '0.30000000000000004'],
    ['{"multipleOf":3}', '3e999999999', '1e999999999'],
    ['{"const":9007199254740993}', '9007199254740993.0', '9007199254740992'],
    [
      '{"enum":[{"a":[1,12345678901234567890]}]}',
      '{"a":[1.0,1234567890123456789e1]}',
      '{"a":[1,12345678901234567891]}',
    ],
    [
      '{"uniqueItems":true}',
      '[1,9007199254740992,9007199254740993]',
      '[9007199254740993,9007199254740993.0]',
    ],
    ['{"uniqueItems":true}', '[{"a":1},{"a":"1"},0,false]', '[{"a":0,"b":2},{"b":2,"a":-0}]'],
    ['{"items":{"minimum":2}}', '[2,3,1e400]', '[1e400,1]'],
    ['{"format":"int64"}', '-9223372036854775808', '-9223372036854775809'],
  ])('is judged by the digits of its numbers: %s takes %s and not %s', (text, good, bad) => {
    const schema = parse(text);
    expect(verdict(schema, good)).toBe('ok');
    expect(verdict(schema, bad)).not.toBe('ok');
  });

  it('gets the verdicts of integer arithmetic for any decimal', () => {
    const schema = { step: parse('{"multipleOf":0.025}'), bound: parse('{"maximum":900719925474.0993001}') };
    const near = fc.bigInt(-99n, 99n).map((offset) => 9007199254740993001n + offset);
    const round = fc.bigInt(-(10n ** 18n), 10n ** 18n).map((units) => units * 50_000n);
    fc.assert(
      fc.property(fc.oneof(near, round, fc.bigInt(-(10n ** 9n), 10n ** 9n)), (units) => {
        expect(verdict(schema.step, `${units}e-7`) === 'ok').toBe(units % 250_000n === 0n);
        expect(verdict(schema.bound, `${units}e-7`) === 'ok').toBe(units <= 9007199254740993001n);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it.each(['__proto__', 'constructor', 'toString'])('may have a property named %s', (name) => {
    const one = (value: unknown) => `{"${name}":${JSON.stringify(value)}}`;
    const schema = parse(`{"properties":${one(INTEGER)},"additionalProperties":false}`);
    expect([{}, one(1)].map((value) => verdict(schema, value))).toEqual(['ok', 'ok']);
    expect(verdict(schema, one('a'))).toBe(`value.${name} must be an integer`);
    expect(verdict(parse({ required: [name] }), {})).toBe(`value.${name} is required`);
    for (const strict of [
      closed({ a: true }),
      { anyOf: [open({ a: true }), NULL], unevaluatedProperties: false },
    ])
      expect(verdict(parse(strict), one(1))).toBe(`value.${name} is not a property of the schema`);
    for (const needs of [['b'], { required: ['b'] }]) {
      const dependent = parse(`{"dependencies":${one(needs)}}`);
      expect(verdict(dependent, {})).toBe('ok');
      expect(verdict(dependent, one(1))).toMatch(/^value\.b is required/);
    }
  });

  it('is matched by code points', () => {
    expect(verdict(parse({ pattern: '^.[^a]$' }), '"😀😀"')).toBe('ok');
    expect(verdict(parse({ pattern: '^..$' }), '"😀"')).not.toBe('ok');
    expect(verdict(parse({ pattern: '^\\p{Lu}😀+$' }), '"É😀😀"')).toBe('ok');
    expect(verdict(parse({ pattern: '^a\\_b$' }), '"a_b"')).toBe('ok');
  });

  // Each of these would take hours by the obvious method.
  it('is refused at once by a pattern that backtracks', () => {
    expect(verdict(parse({ pattern: '^(a+)+$' }), `"${'a'.repeat(200)}😀"`)).toMatch(
      'must match the pattern',
    );
  });

  it('is refused when references multiply the work', () => {
    const schema = parse(chain(60, (next) => ({ allOf: [next, next] }), STRING));
    expect(verdict(schema, '"a"')).toMatch('takes too many steps');
  });

  it('may nest unions whose properties are unevaluated', () => {
    const schema = parse({ anyOf: [open({ a: { $ref: '#' } })], unevaluatedProperties: false });
    expect(verdict(schema, `${'{"a":'.repeat(60)}{}${'}'.repeat(60)}`)).toBe('ok');
  });

  it('may have thousands of declared properties', () => {
    const schema = parse(
      closed(Object.fromEntries(Array.from({ length: 2500 }, (_, index) => [`p${index}`, STRING]))),
    );
    expect(verdict(schema, { p0: 'a', p2499: 'b' })).toBe('ok');
    expect(verdict(schema, { p2499: 1 })).toBe('value.p2499 must be a string');
    expect(verdict(schema, { p2500: 'a' })).toBe('value.p2500 is not a property of the schema');
  });

  it('may have many unique objects', () => {
    const items = Array.from({ length: 50_000 }, (_, id) => ({ id }));
    expect(verdict(parse({ uniqueItems: true }), items)).toBe('ok');
  });

  it('is refused when the stack overflows', () => {
    const schema = parse(chain(150, (next) => ({ allOf: [next] }), { items: { $ref: '#' } }));
    expect(verdict(schema, `${'['.repeat(100)}${']'.repeat(100)}`)).toMatch('nests too deeply');
    expect(verdict(schema, [[]])).toBe('ok');
  });
});
