import avsc from 'avsc';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InvalidValue } from '../../src/format.ts';
import { array, decimal, enumOf, field, fixed, map, parse, parseText, record } from './support.ts';

const RUNS = { seed: 16, numRuns: 300 };

/** Longs as bigints, so that avsc can stand for another implementation. */
const exactLong = avsc.types.LongType.__with({
  fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
  toBuffer: (long: bigint) => Buffer.from(BigInt64Array.of(long).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (long: unknown) => typeof long === 'bigint',
  compare: () => 0,
});

/** A schema, and its values as avsc takes them. */
interface Sample {
  name: string;
  schema: unknown;
  values: fc.Arbitrary<unknown>;
}

/** Names of branches are keys too, so that objects look like wrappers. */
const KEYS = fc.constantFrom('a', 'int', 'string', 'double', 'map');
const bytes = (minLength: number, maxLength: number) =>
  fc.uint8Array({ minLength, maxLength }).map((list) => Buffer.from(list));
const longs = fc
  .tuple(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(0n, 63n))
  .map(([long, shift]) => long >> shift);
const PRIMITIVES = {
  null: fc.constant(null),
  boolean: fc.boolean(),
  int: fc.integer(),
  long: longs,
  float: fc.oneof(fc.float(), fc.constant(Number.NaN)),
  double: fc.oneof(fc.double(), fc.constant(Infinity)),
  string: fc.oneof(fc.string({ unit: 'binary', maxLength: 40 }), fc.string(), fc.constantFrom('NaN', '1')),
  bytes: bytes(0, 60),
};

function sampleOf(pick: fc.GeneratorValue, name: string, depth: number, mayBeUnion = true): Sample {
  const named = (schema: unknown, values: Sample['values']) => ({ name, schema, values });
  const child = (index: number, mayBeUnion = true) =>
    sampleOf(pick, `${name}_${index}`, depth + 1, mayBeUnion);
  const nested =
    depth < 3 ? ['array', 'map', 'record', 'record', ...(mayBeUnion ? Array(6).fill('union') : [])] : [];
  const kind = pick(
    fc.constantFrom,
    ...(depth > 0 ? [...Object.keys(PRIMITIVES), 'enum', 'fixed', 'decimal'] : []),
    ...nested,
  );
  switch (kind) {
    case 'enum':
      return named(enumOf(name, 'A NaN'), fc.constantFrom('A', 'NaN'));
    case 'fixed':
      return named(fixed(name, 3), bytes(3, 3));
    case 'decimal':
      return named(
        decimal(21, 4, fixed(name, 9)),
        longs.map((long) => Buffer.from(BigInt.asUintN(72, long).toString(16).padStart(18, '0'), 'hex')),
      );
    case 'array': {
      const { schema, values } = child(0);
      return { name: kind, schema: array(schema), values: fc.array(values, { maxLength: 3 }) };
    }
    case 'map': {
      const { schema, values } = child(0);
      return { name: kind, schema: map(schema), values: fc.dictionary(KEYS, values, { maxKeys: 2 }) };
    }
    case 'record': {
      const fields = pick(() => fc.uniqueArray(KEYS, { maxLength: 3 })).map((key, index) => ({
        ...child(index),
        key,
      }));
      return named(
        record(name, ...fields.map(({ key, schema }) => field(key, schema))),
        fc.record(Object.fromEntries(fields.map(({ key, values }) => [key, values]))),
      );
    }
    case 'union': {
      const branches = [
        ...new Map(
          [0, 1, 2].map((index) => child(index, false)).map((branch) => [branch.name, branch]),
        ).values(),
      ];
      const wrapped = branches.map(({ name, values }) =>
        values.map((value) => (name === 'null' ? null : { [name]: value })),
      );
      return named(
        branches.map(({ schema }) => schema),
        fc.oneof(...wrapped),
      );
    }
    default:
      return { name: kind, schema: kind, values: PRIMITIVES[kind] };
  }
}

function payloadsOf(pick: fc.GeneratorValue) {
  const { schema, values } = sampleOf(pick, 'T', 0);
  const type = avsc.Type.forSchema(schema as avsc.Schema, {
    wrapUnions: true,
    registry: { long: exactLong },
  });
  const payloads = pick(() => fc.array(values, { minLength: 5, maxLength: 5 })).map((value) =>
    type.toBuffer(value),
  );
  return { schema: parse(schema), payloads };
}

test('turns what avsc writes into JSON, and that into the same bytes', () => {
  const property = fc.property(fc.gen(), (pick) => {
    const { schema, payloads } = payloadsOf(pick);
    const reparsed = parseText(schema.text);
    expect(reparsed.text).toBe(schema.text);
    expect(schema.whyCannotRead(reparsed)).toEqual([]);
    for (const payload of payloads)
      expect(reparsed.encode(Buffer.from(schema.decode(payload))).toString('hex')).toBe(
        payload.toString('hex'),
      );
  });
  fc.assert(property, RUNS);
});

test('refuses a damaged payload, or else reads it as JSON that it takes back', () => {
  const outcomes = { refused: 0, read: 0 };
  const property = fc.property(fc.gen(), fc.nat(), fc.nat(255), (pick, at, byte) => {
    const { schema, payloads } = payloadsOf(pick);
    for (const payload of payloads.filter(({ length }) => length > 0)) {
      expect(() => schema.check(payload.subarray(0, at % payload.length))).toThrow(InvalidValue);
      payload[at % payload.length] = byte;
      try {
        schema.check(payload);
      } catch (error) {
        expect(error).toBeInstanceOf(InvalidValue);
        outcomes.refused++;
        continue;
      }
      const json = schema.decode(payload);
      expect(JSON.parse(String(schema.decode(schema.encode(Buffer.from(json)))))).toEqual(
        JSON.parse(String(json)),
      );
      outcomes.read++;
    }
  });
  fc.assert(property, { ...RUNS, numRuns: 150 });
  expect(Math.min(outcomes.refused, outcomes.read)).toBeGreaterThan(50);
});
