import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { deserializers, JsonDecimal, serializers } from '../src/index.ts';

const read = (text) => deserializers.json(Buffer.from(text));
const write = serializers.json;
const RUNS = { seed: 13, numRuns: 500 };

describe('reading', () => {
  test.each([
    ['9007199254740991', 9007199254740991],
    ['9007199254740993', 9007199254740993n],
    ['-9223372036854775808', -9223372036854775808n],
    // A double prints these digits, and is 32 less.
    ['1234567890123456800', 1234567890123456800n],
    ['100000000000000000000', 1e20],
    ['0.30000000000000004', 0.1 + 0.2],
    ['1.500000000000000000000', 1.5],
    ['0.0000000000000000000', 0],
    ['1.7976931348623157E+308', Number.MAX_VALUE],
    ['12345678901234567.89', new JsonDecimal('12345678901234567.89')],
    ['1e400', new JsonDecimal('1e400')],
    ['1e-400', new JsonDecimal('1e-400')],
  ])('%s keeps its value', (text, value) => {
    expect(read(text)).toStrictEqual(value);
    expect(read(`{"a":[${text}]}`)).toStrictEqual({ a: [value] });
  });

  test('digits in strings and names stay text', () => {
    const text = '{"9007199254740993":"\\\\","b":"\\" 9007199254740993","c":9007199254740993}';
    expect(read(text)).toEqual({ '9007199254740993': '\\', b: '" 9007199254740993', c: 9007199254740993n });
  });

  test('a member named __proto__ stays a member', () => {
    const text = '{"__proto__":{"id":9007199254740993}}';
    expect(Object.getPrototypeOf(read(text))).toBe(Object.prototype);
    expect(write(read(text))).toBe(text);
  });

  test('what is not JSON stays an error', () => {
    expect(() => read('{9007199254740993:1}')).toThrow(SyntaxError);
    expect(() => read('[09007199254740993]')).toThrow(SyntaxError);
  });

  test.each([
    ['19.9899999999999999999', '"19.9899999999999999999"'],
    ['19.989999999999998', '19.99'],
  ])('the decimal %s works in arithmetic and in text', (text, json) => {
    const price = read(text);
    expect([price + 0, price.toFixed(1), `${price}`, JSON.stringify(price)]).toEqual([
      19.99,
      '20.0',
      text,
      json,
    ]);
  });
});

describe('writing', () => {
  test.each([
    [{ total: Number.NaN }, 'The member "total" is NaN'],
    [[1, Number.POSITIVE_INFINITY], 'The member "1" is Infinity'],
    [{ at: new Date('never') }, 'an invalid Date'],
    [new Map([['a', 1]]), 'It is of type Map'],
    [{ tags: new Set() }, 'of type Set'],
    [{ order: Promise.resolve() }, 'Await it first'],
    [{ photo: Buffer.from('x') }, 'Use base64'],
    [new Float64Array(1), 'of type Float64Array'],
    [{ pattern: /a/ }, 'of type RegExp'],
    [[1].values(), 'of type Array Iterator'],
    [structuredClone(read('[0.1234567890123456789]')), 'structuredClone'],
    [{ toJSON: () => Number.NaN }, 'It is NaN'],
  ])('%o is refused', (value, message) => {
    expect(() => write(value)).toThrow(message);
  });

  test('dates, classes and undefined are written as JSON.stringify does', () => {
    const value = { at: new Date(0), gone: undefined, url: new URL('http://a/'), point: new (class P {})() };
    expect(write(value)).toBe(JSON.stringify(value));
  });

  test('a circular value is an error', () => {
    const value = {};
    Object.assign(value, { left: value, right: value });
    expect(() => write(value)).toThrow('circular');
  });
});

test('any whole number is read and written back with its value', () => {
  fc.assert(
    fc.property(fc.bigInt({ min: -(10n ** 21n) + 1n, max: 10n ** 21n - 1n }), fc.string(), (id, name) => {
      const text = `{"name":${JSON.stringify(name)},"id":${id}}`;
      const value = read(text);
      expect([BigInt(value.id), String(value.id), write(value)]).toEqual([id, String(id), text]);
    }),
    RUNS,
  );
});

test('any decimal is read and written back with its digits', () => {
  const digits = fc.stringMatching(/^[1-9]\d{0,19}\.\d{0,24}[1-9]$/);
  fc.assert(
    fc.property(digits, (text) => {
      expect(write(read(`[${text}]`))).toBe(`[${text}]`);
    }),
    RUNS,
  );
});

test('any JSON value that JavaScript wrote is written back unchanged', () => {
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'binary' }), (value) => {
      expect(write(value)).toBe(JSON.stringify(value));
      expect(write(read(write(value)))).toBe(JSON.stringify(value));
    }),
    RUNS,
  );
});
