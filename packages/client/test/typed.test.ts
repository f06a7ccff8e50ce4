import { expect, test } from 'vitest';
import { z } from 'zod';
import { defineTopic } from '../src/topic.ts';
import { jsonSchemaOf } from '../src/typed/json-schema.ts';
import { typedSerializer } from '../src/typed/serialization.ts';

const write = (schema: z.ZodType, value: unknown) => typedSerializer(defineTopic('t', schema))(value);

test.each([
  ['a Date', z.object({ at: z.date() }), { at: new Date(0) }, /value\.at: .*as a reader gets it/],
  ['a small bigint', z.object({ id: z.bigint() }), { id: 5n }, /value\.id: .*as a reader gets it/],
  ['undefined in a list', z.array(z.string().optional()), [undefined], /value\[0\]: .*as a reader gets it/],
  ['bytes', z.instanceof(Uint8Array), new Uint8Array(1), /topic t: .*Uint8Array/],
  ['a Map', z.object({ m: z.map(z.string(), z.number()) }), { m: new Map() }, /"m" is of type Map/],
])('%s, which JSON would not give back to the reader, is refused', (_, schema, value, message) => {
  expect(() => write(schema, value)).toThrow(message);
});

test('a schema that converts what JSON gives back takes dates and bigints', () => {
  const schema = z.object({ at: z.coerce.date(), id: z.coerce.bigint() });
  expect(write(schema, { at: new Date(0), id: 5n })).toBe('{"at":"1970-01-01T00:00:00.000Z","id":5}');
});

const a = z.object({ kind: z.literal('a'), a: z.number() });
const b = z.object({ kind: z.literal('b'), b: z.number() });
const tree = z.object({
  get children() {
    return z.array(tree);
  },
});
const renamed = z.preprocess(({ old }) => ({ now: old }), z.object({ now: z.number().optional() }));

test.each([
  [
    'a tagged union',
    z.discriminatedUnion('kind', [a, b]).nullable(),
    { kind: 'b', a: 1, b: 2 },
    { kind: 'b', b: 2 },
  ],
  ['a recursive object', tree, { children: [{ children: [], x: 1 }] }, { children: [{ children: [] }] }],
  ['a record', z.record(z.string(), a), { k: { kind: 'a', a: 1, x: 1 } }, { k: { kind: 'a', a: 1 } }],
  ['an object with a transform', a.transform(({ a }) => a), { kind: 'a', a: 1, x: 1 }, { kind: 'a', a: 1 }],
  ['a loose object', z.looseObject({}), { x: 1 }, { x: 1 }],
  ['an object that is preprocessed', renamed, { old: 1 }, { old: 1 }],
])('of %s, what the reader uses is stored', (_, schema, value, stored) => {
  expect(JSON.parse(write(schema, value) as string)).toEqual(stored);
});

test('objects in a union with no tag stay open, since the writer cannot tell which fields to leave out', () => {
  const schema = z.object({ u: z.union([z.object({ a: z.number() }), z.object({ b: z.number() })]) });
  const { additionalProperties, properties } = JSON.parse(jsonSchemaOf(defineTopic('t', schema)));
  expect(additionalProperties).toBe(false);
  expect(JSON.stringify(properties)).not.toContain('additionalProperties');
});

test('what is no validator, or has no JSON Schema, is refused by name', () => {
  expect(() => defineTopic('t', {} as never)).toThrow('Use a Standard Schema');
  expect(() => jsonSchemaOf(defineTopic('t', z.date()))).toThrow('The validator of t has no JSON Schema');
});
