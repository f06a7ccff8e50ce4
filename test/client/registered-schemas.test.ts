import { defineTopic } from '@highwater/client';
import { typedSerializer } from '@highwater/client/internal';
import { inProcessSchemaEngine } from '@highwater/schemas/in-process';
import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { type } from 'arktype';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { jsonSchemaOf } from '../../packages/client/src/typed/json-schema.ts';

const engine = inProcessSchemaEngine();
let lastId = 0;
const sourceOf = (schema) => ({ type: 'JSON', text: jsonSchemaOf(defineTopic('t', schema)), references: [] });

/** Resolves to those of the JSON texts that a broker refuses. */
async function refusedAmong(schema, texts: string[]): Promise<string[]> {
  const schemas = [{ id: ++lastId, source: sourceOf(schema) }];
  const values = texts.map((text) => Buffer.from(text));
  const { faults } = await engine.convert({ kind: 'encode', schemas, values, maxOutputBytes: 2 ** 20 });
  return faults.map(({ index }) => texts[index]);
}

const inZod = (x) => z.object({ x });
const inValibot = (x) => toStandardJsonSchema(v.object({ x }));
const lenient = v.fallback(v.pipe(v.string(), v.minLength(3)), 'abc');
const tagged = (tag) => z.object({ tag, n: z.number().optional() });
const named = z.string().min(1).meta({ id: 'named' });
const renamed = z.preprocess((value) => ({ now: value?.old }), z.object({ now: z.number() }));

/** A validator of `{x}`, an odd `x` that it accepts, and an `x` that a broker must still refuse. */
const CASES = [
  ['a URL', inZod(z.url()), 'https://de.wikipedia.org/wiki/Köln', 1],
  ['a URL that is trimmed', inZod(z.url().max(10)), '   http://a.b   ', 1],
  [
    'the flag i',
    inZod(
      z
        .string()
        .regex(/^[a-z]+$/i)
        .max(3),
    ),
    'ABC',
    'ABCD',
  ],
  ['the flag m', inZod(z.string().regex(/^a$/m).regex(/b/)), 'b\na', 'a'],
  ['the flag u', inZod(z.string().regex(/^\p{L}.$/u)), 'ö😀', '12'],
  ['a count of UTF-16 units', inZod(z.string().regex(/^.{2}$/)), '😀', 1],
  ['two runs', inZod(z.string().regex(/^.+.+$/)), '😀', 1],
  ['runs with a separator', inZod(z.string().regex(/^\S+@\S+$/)), '😀@😀', 'a'],
  ['a position', inZod(z.string().includes('b', { position: 2 })), '😀b', 1],
  ['a template', inZod(z.templateLiteral(['a', z.string().min(2)])), 'a😀', 1],
  ['an email address', inZod(z.email()), "o'n+x@a.co", 'a'],
  ['a local time', inZod(z.iso.datetime({ local: true })), '2026-01-01T10:00', 'a'],
  ['a UUID', inZod(z.uuid()), '00000000-0000-0000-0000-000000000000', 'a'],
  ['an IPv6 address', inZod(z.ipv6()), '::ffff:1.2.3.4', 1],
  ['a length', inZod(z.string().length(2)), '😀😀', 'a'],
  ['a trim', inZod(z.string().min(2).trim().max(1)), ' a ', 'a'],
  [
    'a change of case',
    inZod(
      z
        .string()
        .toLowerCase()
        .regex(/^[a-z]+$/),
    ),
    'ABC',
    1,
  ],
  ['a named string', z.object({ x: named.trim().max(1), y: named.optional() }), ' a ', ''],
  ['a rounded number', inZod(z.number().overwrite(Math.round).int().max(1)), 1.2, 'a'],
  ['a multiple', inZod(z.number().multipleOf(0.01).max(1)), 0.1 + 0.2, 2],
  ['a catch of an absent field', inZod(z.string().catch('x')), undefined],
  ['a catch of a wrong field', inZod(z.string().catch('x').readonly()), 1],
  ['a catch in a union', inZod(z.union([z.number(), z.string().catch('x')])), undefined],
  ['a catch in a tuple', inZod(z.tuple([z.string(), z.string().catch('x')])), ['a'], []],
  ['a catch in a record', inZod(z.record(z.enum(['a']), z.number().catch(0))), {}, 1],
  ['a coerced number', inZod(z.coerce.number().min(1)), '12', undefined],
  ['a coerced date', inZod(z.coerce.date()), new Date(0), undefined],
  ['a coerced bigint', inZod(z.coerce.bigint()), 2n ** 64n, undefined],
  ['a preprocessed date', inZod(z.preprocess((at) => new Date(at), z.date())), 0],
  ['a preprocessed object', inZod(renamed), { old: 1 }],
  ['an intersection', inZod(z.intersection(renamed, z.object({ a: z.number() }))), { old: 1, a: 1 }, {}],
  ['a random default', inZod(z.object({ n: z.number().default(Math.random) })), { extra: 1 }, { n: 'a' }],
  ['an exclusive union', inZod(z.xor([z.url(), z.string().regex(/^a$/i)])), 'a', 1],
  [
    'a tagged union',
    inZod(z.discriminatedUnion('tag', [tagged(z.literal('a')), tagged(z.literal('b'))])),
    { tag: 'a', y: 1 },
    { tag: 'c' },
  ],
  ['a loose record', inZod(z.looseRecord(z.string().regex(/a/).regex(/b/), z.number())), { a: 'a' }, 1],
  ['a loose record with no pattern', inZod(z.looseRecord(z.string().min(2), z.number())), { a: 'a' }, 1],
  ["Valibot's URL", inValibot(v.pipe(v.string(), v.url())), 'https://a.b/Köln', 1],
  ["Valibot's length", inValibot(v.pipe(v.string(), v.minLength(2))), '😀', ''],
  ["Valibot's time", inValibot(v.pipe(v.string(), v.isoDateTime())), '2026-01-01T10:00', 1],
  ["Valibot's fallback", inValibot(v.fallback(v.string(), 'x')), 1],
  ["Valibot's fallback of an absent field", inValibot(lenient), undefined],
  ["Valibot's fallback in a pipe", inValibot(v.pipe(v.fallback(v.string(), 'abc'), v.minLength(3))), 1],
  ["Valibot's optional fallback", inValibot(v.optional(lenient)), 1],
  ["Valibot's fallback in a union", inValibot(v.union([v.number(), lenient])), true],
  ["Valibot's fallback in a list", inValibot(v.array(lenient)), [1, ''], 1],
  ["Valibot's fallback in a tuple", inValibot(v.tuple([v.string(), lenient, lenient])), ['a', 1], [1]],
  [
    "Valibot's fallback in a record",
    inValibot(v.object({ r: v.record(v.string(), lenient) })),
    { r: { a: 1 } },
    { r: 1 },
  ],
  ["Valibot's fallback of the whole value", toStandardJsonSchema(v.fallback(v.string(), 'x')), 1],
  ["ArkType's URL", type({ x: 'string.url' }), 'https://a.b/Köln', 1],
  ["ArkType's length", type({ x: 'string >= 2' }), '😀', ''],
  ["ArkType's flag i", type({ x: /^[a-z]+$/i }), 'ABC', 1],
  ["ArkType's pattern", type({ x: /^[a-z]+$/ }), 'abc', 'ABC'],
].map(([name, schema, odd, ...bad]) => ({ name, schema, odd, bad }));

const ALL_VALUES = [...CASES.flatMap(({ odd, bad }) => [odd, ...bad]), null, true];

test.each(CASES)(
  'with $name, a broker takes all that a typed writer stores',
  async ({ schema, odd, bad }) => {
    const write = typedSerializer(defineTopic('t', schema));
    const others = await Promise.allSettled(ALL_VALUES.map(async (x) => write({ x, stray: 1 })));
    const stored = [write({ x: odd }), ...others.flatMap(({ value }) => value ?? [])];
    const wrong = bad.map((x) => JSON.stringify({ x }));
    expect(await refusedAmong(schema, [...stored, ...wrong])).toEqual(wrong);
  },
);

test('a branch of a tagged union may gain an optional field, and the union a branch', async () => {
  const [a, b, c] = ['a', 'b', 'c'].map((tag) => tagged(z.literal(tag)));
  const first = sourceOf(z.discriminatedUnion('tag', [a, b]));
  const next = sourceOf(z.discriminatedUnion('tag', [a, b.extend({ note: z.string().optional() }), c]));
  expect(await engine.whyCannotRead(next, first)).toEqual([]);
  expect(await engine.whyCannotRead(first, next)).not.toEqual([]);
});
