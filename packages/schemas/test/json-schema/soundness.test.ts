import fc from 'fast-check';
import { expect, it } from 'vitest';
import { DRAFT_2020, parse, verdict } from './support.ts';

const SEED = Number(process.env.SEED ?? 1);
const FAMILIES = Number(process.env.FAMILIES ?? 40);

const name = fc.constantFrom('a', 'b', 'ab');
const scalar = fc.constantFrom(null, true, false, -1, 0, 0.5, 1, 2, 3, '', 'a', 'b', 'ab');
const count = fc.nat(2);
const type = fc.constantFrom('null', 'boolean', 'integer', 'number', 'string', 'array', 'object');
const few = <T>(item: fc.Arbitrary<T>) => fc.array(item, { minLength: 1, maxLength: 2 });

function jsonOf(depth: number): fc.Arbitrary<unknown> {
  if (depth === 0) return scalar;
  const part = jsonOf(depth - 1);
  return fc.oneof(scalar, fc.array(part, { maxLength: 3 }), fc.dictionary(name, part, { maxKeys: 3 }));
}

/** There is no `default`, since Confluent's rule for it is not meant to be sound. */
function keywordOf(depth: number): fc.Arbitrary<[string, unknown]> {
  const choices: [string, fc.Arbitrary<unknown>][] = [
    ['type', type],
    ['type', few(type)],
    ['enum', few(jsonOf(1))],
    ['minimum maximum exclusiveMinimum exclusiveMaximum', fc.constantFrom(0, 0.5, 1, 2)],
    ['multipleOf', fc.constantFrom(0.5, 1, 2)],
    ['minLength maxLength minItems maxItems minProperties maxProperties minContains maxContains', count],
    ['pattern', fc.constantFrom('^a', 'b')],
    ['uniqueItems', fc.boolean()],
    ['required', few(name)],
    ['dependentRequired', fc.dictionary(name, few(name))],
  ];
  if (depth > 0) {
    const child = schemaOf(depth - 1);
    const part = fc.oneof(
      { weight: 5, arbitrary: child },
      { weight: 1, arbitrary: fc.constant({ $ref: '#' }) },
    );
    choices.push(
      ['properties', fc.dictionary(name, part)],
      ['properties', fc.dictionary(name, part)],
      ['patternProperties', fc.dictionary(fc.constantFrom('^a', '^b', 'b$'), part)],
      ['additionalProperties unevaluatedProperties', part],
      ['additionalProperties unevaluatedProperties items unevaluatedItems', fc.constant(false)],
      ['items contains propertyNames', part],
      ['prefixItems', few(part)],
      ['dependentSchemas', fc.dictionary(name, child)],
      ['allOf anyOf oneOf', few(child)],
      ['allOf anyOf oneOf', few(child)],
      ['not if', child],
      ['if then else', child],
    );
  }
  return fc.oneof(
    ...choices.map(([keywords, value]) => fc.tuple(fc.constantFrom(...keywords.split(' ')), value)),
  );
}

function schemaOf(depth: number): fc.Arbitrary<object> {
  return fc.array(keywordOf(depth), { maxLength: 3 }).map((entries) => Object.fromEntries(entries));
}

/** Leaves out one member, however deep it is. */
function without(json: object, choice: number): string {
  let members = 0;
  JSON.stringify(json, (_, value) => {
    members++;
    return value;
  });
  let left = 1 + (choice % (members - 1));
  return JSON.stringify(json, function (this: unknown, _, value) {
    return left-- === 0 && !Array.isArray(this) ? undefined : value;
  });
}

it('accepts every value of a JSON schema that it is said to read', () => {
  const values = [
    ...new Set(fc.sample(jsonOf(2), { seed: SEED, numRuns: 200 }).map((value) => JSON.stringify(value))),
  ];
  const family = fc.tuple(
    schemaOf(2),
    fc.array(keywordOf(2), { minLength: 2, maxLength: 2 }),
    fc.nat(),
    fc.nat(),
  );
  const verdicts = { compatible: 0, incompatible: 0 };
  for (const [base, extras, ...choices] of fc.sample(family, { seed: SEED, numRuns: FAMILIES })) {
    const first = { $schema: DRAFT_2020, ...base };
    const grown = extras.map(([keyword, value]) => ({ ...first, [keyword]: value }));
    const shrunk = grown.flatMap((json) => choices.map((choice) => without(json, choice)));
    const versions = [first, ...grown, ...shrunk].map((json) => {
      const schema = parse(json);
      return { schema, accepted: new Set(values.filter((value) => verdict(schema, value) === 'ok')) };
    });
    for (const reader of versions) {
      expect(reader.schema.whyCannotRead(parse(reader.schema.text))).toEqual([]);
      for (const writer of versions.filter(({ schema }) => schema.text !== reader.schema.text)) {
        const isCompatible = reader.schema.whyCannotRead(writer.schema).length === 0;
        verdicts[isCompatible ? 'compatible' : 'incompatible']++;
        if (!isCompatible) continue;
        // As in Confluent, the objects of a `oneOf` are taken to be distinct.
        const isExempt = (value: string) => value.includes('{') && reader.schema.text.includes('oneOf');
        const lost = [...writer.accepted].filter((value) => !reader.accepted.has(value) && !isExempt(value));
        expect(lost, `${reader.schema.text} reads ${writer.schema.text}`).toEqual([]);
      }
    }
  }
  expect(Math.min(verdicts.compatible, verdicts.incompatible)).toBeGreaterThan(5 * FAMILIES);
});
