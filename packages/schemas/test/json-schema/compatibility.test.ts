import { describe, expect, it } from 'vitest';
import {
  chain,
  closed,
  conditional,
  DRAFT_4,
  event,
  INTEGER,
  NULL,
  NUMBER,
  open,
  parse,
  STRING,
} from './support.ts';

/** BACKWARD means that only the later schema reads the other's values, and FORWARD that only the earlier one does. */
type Level = 'FULL' | 'BACKWARD' | 'FORWARD' | 'NONE';
type Change = [name: string, earlier: unknown, later: unknown, level: Level];

const a = { a: STRING };
const ab = { a: STRING, b: INTEGER };
const tuple = (items: object[], additionalItems: unknown = true) => ({
  type: 'array',
  items,
  additionalItems,
});
const tree = (value: object) => closed({ value, children: { type: 'array', items: { $ref: '#' } } });
const sealed = (...parts: object[]) => ({
  allOf: parts.map((part) => open(part)),
  unevaluatedProperties: false,
});
const patterned = (patternProperties: object, properties = {}) => closed(properties, { patternProperties });

const CHANGES: Record<string, Change[]> = {
  types: [
    [
      'annotations change',
      { ...STRING, title: 'a', default: 'x' },
      { ...STRING, $id: 'b', description: 'c' },
      'FULL',
    ],
    ['integer becomes number', INTEGER, NUMBER, 'BACKWARD'],
    ['string becomes integer', STRING, INTEGER, 'NONE'],
    ['null is allowed', STRING, { type: ['string', 'null'] }, 'BACKWARD'],
    ['the type is dropped', STRING, {}, 'BACKWARD'],
    ['false becomes a type', false, STRING, 'BACKWARD'],
    ['an enum grows', { enum: ['a'] }, { enum: ['b', 'a'] }, 'BACKWARD'],
    ['an enum changes', { enum: ['a', 'b'] }, { enum: ['a', 'c'] }, 'NONE'],
    ['an enum becomes its type', { enum: ['a'] }, STRING, 'BACKWARD'],
    ['a const becomes an enum', { const: 1 }, { enum: [1] }, 'FULL'],
    ['a large const changes', '{"const":9007199254740993}', '{"const":9007199254740992}', 'NONE'],
  ],
  strings: [
    ['maxLength rises', { maxLength: 1 }, { maxLength: 2 }, 'BACKWARD'],
    ['maxLength is added', STRING, { ...STRING, maxLength: 2 }, 'FORWARD'],
    ['minLength rises', { minLength: 1 }, { minLength: 2 }, 'FORWARD'],
    ['a pattern is removed', { pattern: 'a' }, {}, 'BACKWARD'],
    ['a pattern changes', { pattern: 'a' }, { pattern: 'b' }, 'NONE'],
    ['a format is added', STRING, { ...STRING, format: 'uuid' }, 'FORWARD'],
    ['an unknown format is added', STRING, { ...STRING, format: 'sku' }, 'FULL'],
  ],
  numbers: [
    ['maximum rises', { maximum: 1 }, { maximum: 2 }, 'BACKWARD'],
    [
      'maximum rises past a double',
      '{"maximum":9223372036854775807}',
      '{"maximum":9223372036854775808}',
      'BACKWARD',
    ],
    ['minimum rises', { minimum: 1 }, { minimum: 2 }, 'FORWARD'],
    ['a bound becomes exclusive', { minimum: 1 }, { exclusiveMinimum: 1 }, 'FORWARD'],
    ['an integer bound is restated', { ...INTEGER, minimum: 1 }, { ...INTEGER, exclusiveMinimum: 0 }, 'FULL'],
    [
      'the draft changes',
      { $schema: DRAFT_4, maximum: 1, exclusiveMaximum: true },
      { exclusiveMaximum: 1 },
      'FULL',
    ],
    ['multipleOf becomes a divisor', { multipleOf: 0.1 }, { multipleOf: 0.01 }, 'BACKWARD'],
    ['multipleOf changes', { multipleOf: 2 }, { multipleOf: 3 }, 'NONE'],
  ],
  objects: [
    ['an open model gains a property', open(a), open(ab), 'FORWARD'],
    ['an open model gains an empty property', open(a), open({ ...a, b: {} }), 'FULL'],
    ['a closed model gains an optional property', closed(a), closed(ab), 'BACKWARD'],
    ['a closed model gains a required property', closed(a), closed(ab, { required: ['b'] }), 'NONE'],
    [
      'a closed model gains a required property with a default',
      closed(a),
      closed({ ...a, b: { default: 1 } }, { required: ['b'] }),
      'BACKWARD',
    ],
    ['a closed model loses a false property', closed({ ...a, b: false }), closed(a), 'FULL'],
    ['a closed model is opened', closed(a), open(a), 'BACKWARD'],
    ['an open model is closed as it gains a property', open(a), closed(ab), 'FORWARD'],
    ['a property becomes required', open(a), open(a, { required: ['a'] }), 'FORWARD'],
    [
      'a property with a default becomes required',
      open({ a: { default: 1 } }),
      open({ a: { default: 1 } }, { required: ['a'] }),
      'FULL',
    ],
    ['an undeclared property becomes required', open({}), open({}, { required: ['a'] }), 'FORWARD'],
    [
      'additionalProperties covers a new property',
      { additionalProperties: STRING },
      { properties: a, additionalProperties: STRING },
      'FULL',
    ],
    [
      'additionalProperties does not cover a new property',
      { additionalProperties: INTEGER },
      { properties: a, additionalProperties: INTEGER },
      'NONE',
    ],
    [
      'additionalProperties widens',
      { additionalProperties: INTEGER },
      { additionalProperties: NUMBER },
      'BACKWARD',
    ],
    ['a pattern covers a new property', patterned({ '^a': STRING }), patterned({ '^a': STRING }, a), 'FULL'],
    ["a pattern's schema widens", patterned({ '^a': INTEGER }), patterned({ '^a': NUMBER }), 'BACKWARD'],
    [
      'a closed model gains a pattern',
      patterned({ '^s_': STRING }),
      patterned({ '^s_': STRING, '^i_': INTEGER }),
      'BACKWARD',
    ],
    [
      'a new pattern may overlap',
      patterned({ '^s': STRING }),
      patterned({ '^s': STRING, i$: INTEGER }),
      'NONE',
    ],
    ['maxProperties rises', { maxProperties: 1 }, { maxProperties: 2 }, 'BACKWARD'],
    ['minProperties is added', {}, { minProperties: 1 }, 'FORWARD'],
    ['a dependency grows', { dependencies: { a: ['b'] } }, { dependencies: { a: ['b', 'c'] } }, 'FORWARD'],
    [
      'a dependent schema widens',
      { dependencies: { a: open({ b: INTEGER }) } },
      { dependentSchemas: { a: open({ b: NUMBER }) } },
      'BACKWARD',
    ],
    [
      'propertyNames widens',
      { propertyNames: { maxLength: 1 } },
      { propertyNames: { maxLength: 2 } },
      'BACKWARD',
    ],
    [
      'unevaluatedProperties closes a model that gains a property',
      sealed(a),
      sealed(a, { b: INTEGER }),
      'BACKWARD',
    ],
  ],
  arrays: [
    ['items widen', { items: INTEGER }, { items: NUMBER }, 'BACKWARD'],
    ['maxItems rises', { maxItems: 1 }, { maxItems: 2 }, 'BACKWARD'],
    ['minItems rises', { minItems: 1 }, { minItems: 2 }, 'FORWARD'],
    ['uniqueItems is added', {}, { uniqueItems: true }, 'FORWARD'],
    ['an open tuple gains an item', tuple([STRING]), tuple([STRING, INTEGER]), 'FORWARD'],
    ['a closed tuple gains an item', tuple([STRING], false), tuple([STRING, INTEGER], false), 'BACKWARD'],
    [
      'additionalItems covers a new item',
      tuple([STRING], INTEGER),
      tuple([STRING, INTEGER], INTEGER),
      'FULL',
    ],
    [
      'a tuple is restated',
      tuple([STRING], false),
      { type: 'array', prefixItems: [STRING], unevaluatedItems: false },
      'FULL',
    ],
    ['contains widens', { contains: INTEGER }, { contains: NUMBER }, 'BACKWARD'],
    [
      'contains widens under a maximum',
      { contains: INTEGER, maxContains: 1 },
      { contains: NUMBER, maxContains: 1 },
      'NONE',
    ],
  ],
  combinations: [
    ['a type becomes a branch', STRING, { oneOf: [NULL, STRING] }, 'BACKWARD'],
    ['a list of types becomes a union', { type: ['string', 'null'] }, { anyOf: [NULL, STRING] }, 'FULL'],
    ['branches are reordered', { oneOf: [STRING, NULL] }, { oneOf: [NULL, STRING] }, 'FULL'],
    [
      'a nullable object gains a property',
      { oneOf: [NULL, closed(a)] },
      { oneOf: [NULL, closed(ab)] },
      'BACKWARD',
    ],
    ['a union gains an event', { oneOf: [event('x')] }, { oneOf: [event('y'), event('x', a)] }, 'BACKWARD'],
    [
      'a union gains an untagged object',
      { oneOf: [open(a)] },
      { oneOf: [open(a), open({ b: INTEGER })] },
      'BACKWARD',
    ],
    ['oneOf gains a branch that overlaps', { oneOf: [INTEGER] }, { oneOf: [INTEGER, NUMBER] }, 'NONE'],
    [
      'oneOf gains a separate range',
      { ...NUMBER, maximum: 0 },
      {
        oneOf: [
          { ...NUMBER, maximum: 0 },
          { ...NUMBER, minimum: 1 },
        ],
      },
      'BACKWARD',
    ],
    ['oneOf becomes anyOf', { oneOf: [INTEGER, NUMBER] }, { anyOf: [INTEGER, NUMBER] }, 'BACKWARD'],
    ['allOf gains a part', { allOf: [STRING] }, { allOf: [STRING, { minLength: 1 }] }, 'FORWARD'],
    ['allOf is merged', { allOf: [open(a), open({ b: INTEGER })] }, open(ab), 'FULL'],
    ['not narrows', { not: NUMBER }, { not: INTEGER }, 'BACKWARD'],
    [
      'a consequence widens',
      conditional(STRING, { maxLength: 1 }),
      conditional(STRING, { maxLength: 2 }),
      'BACKWARD',
    ],
    ['a condition changes', conditional(STRING, false), conditional(INTEGER, false), 'NONE'],
  ],
  references: [
    [
      'a part moves to a definition',
      open(a),
      open({ a: { $ref: '#/$defs/x' } }, { $defs: { x: STRING } }),
      'FULL',
    ],
    ['a recursive schema widens', tree(INTEGER), tree(NUMBER), 'BACKWARD'],
    [
      'a recursive schema is unrolled',
      tree(INTEGER),
      closed({ value: INTEGER, children: { type: 'array', items: tree(INTEGER) } }),
      'FULL',
    ],
    [
      'a definition with 2^60 paths widens',
      ...([INTEGER, NUMBER].map((last) => chain(60, (next) => closed({ left: next, right: next }), last)) as [
        object,
        object,
      ]),
      'BACKWARD',
    ],
  ],
};

describe.each(Object.entries(CHANGES))('the compatibility of JSON schemas: %s', (_, changes) => {
  it.each(changes)('%s', (_name, earlier, later, level) => {
    const [before, after] = [parse(earlier), parse(later)];
    expect({
      backward: after.whyCannotRead(before).length === 0,
      forward: before.whyCannotRead(after).length === 0,
    }).toEqual({
      backward: level === 'FULL' || level === 'BACKWARD',
      forward: level === 'FULL' || level === 'FORWARD',
    });
  });
});

describe('the reasons why a JSON schema cannot read another', () => {
  it('say how to add a property', () => {
    expect(parse(open(ab)).whyCannotRead(parse(open(a)))).toEqual([
      expect.stringMatching(/^#\/properties\/b: .*content model is open.*"additionalProperties": false/),
    ]);
  });

  it('name each place, in references too', () => {
    const reader = parse(closed({ to: { $ref: 'city.json' } }, { required: ['to'] }), {
      'city.json': { maxLength: 5 },
    });
    const writer = parse(closed({ ...a, to: { $ref: 'city.json' } }), { 'city.json': { maxLength: 9 } });
    expect(reader.whyCannotRead(writer)).toEqual([
      'city.json#/maxLength: the reader requires at most 5 characters, and the writer does not',
      `#/additionalProperties: the reader's content model is closed, and lacks the writer's property "a"`,
      '#/required: the reader requires the property "to", which has no default, and the writer does not',
    ]);
  });

  it('lead into the branch with the same tag', () => {
    const union = (cents: object) => parse({ oneOf: [event('card'), event('cash', { cents })] });
    expect(union(INTEGER).whyCannotRead(union(NUMBER))).toContain(
      '#/oneOf/1/properties/cents: the reader does not accept a number that is not whole, which the writer allows',
    );
  });

  it('do not rest on an assumption that failed', () => {
    // While `x` is compared, `y` passes on the assumption that `x` does. The first branch then hides the failure of `x`.
    const schema = (value: object, first: (x: object) => object) => ({
      properties: { p: first({ $ref: '#/$defs/x' }), q: { $ref: '#/$defs/y' } },
      $defs: { x: open({ y: { $ref: '#/$defs/y' }, value }), y: open({ x: { $ref: '#/$defs/x' } }) },
    });
    const reader = parse(schema(INTEGER, (x) => ({ anyOf: [x, { type: 'object' }] })));
    expect(reader.whyCannotRead(parse(schema(NUMBER, (x) => x)))).not.toEqual([]);
  });

  it('give up on unions that multiply', () => {
    const unions = Array.from({ length: 40 }, (_, index) => ({
      anyOf: [{ required: [`a${index}`] }, { required: [`b${index}`] }],
    }));
    const writer = parse({ allOf: [...unions, { anyOf: [INTEGER, NULL] }] });
    expect(parse({ type: ['number', 'null'] }).whyCannotRead(writer)).toEqual([
      expect.stringContaining('steps'),
    ]);
  });
});
