import { describe, expect, it } from 'vitest';
import {
  chain,
  closed,
  DRAFT_4,
  DRAFT_7,
  DRAFT_2019,
  DRAFT_2020,
  INTEGER,
  open,
  parse,
  STRING,
  verdict,
} from './support.ts';

const node = { $id: 'Node', ...open({ next: { $ref: 'Node' } }) };
const list = (draft: string, anchor: object, ref: object) => ({
  $schema: draft,
  ...anchor,
  ...open({ next: ref }),
});

describe('a JSON schema', () => {
  it('keeps its order and its digits in its text', () => {
    const schema = parse(
      '{ "type": "integer",\n "maximum": 9223372036854775807, "__proto__": {"b":1, "a":2} }',
    );
    expect(schema.text).toBe('{"type":"integer","maximum":9223372036854775807,"__proto__":{"b":1,"a":2}}');
    expect(schema.normalizedText()).toBe(
      '{"__proto__":{"a":2,"b":1},"maximum":9223372036854775807,"type":"integer"}',
    );
  });

  it.each<[string, unknown, unknown, unknown]>([
    ['the flags of draft 4', { $schema: DRAFT_4, minimum: 1, exclusiveMinimum: true }, 2, 1],
    [
      'the `id` of draft 4',
      { $schema: DRAFT_4, items: { $ref: '#a' }, definitions: { a: { id: '#a', ...INTEGER } } },
      [1],
      [0.5],
    ],
    [
      'no `const` in draft 4',
      { $schema: 'https://json-schema.org/draft-04/schema', const: 1, ...INTEGER },
      2,
      0.5,
    ],
    [
      'no `if` in draft 6',
      { $schema: 'http://json-schema.org/draft-06/schema', if: false, else: false, const: 1 },
      1,
      2,
    ],
    ['no `prefixItems` in draft 7', { $schema: DRAFT_7, prefixItems: [STRING], maxItems: 1 }, [1], [1, 2]],
    ['later keywords when it names no draft', { prefixItems: [INTEGER], items: false }, [1], [0.5]],
    ['nothing beside `$ref` in draft 7', { $ref: '#/$defs/a', maximum: 1, $defs: { a: INTEGER } }, 2, 0.5],
    [
      'keywords beside `$ref` in 2019-09',
      { $schema: DRAFT_2019, $ref: '#/$defs/a', maximum: 1, $defs: { a: INTEGER } },
      1,
      2,
    ],
    [
      'the tuples of 2020-12',
      { $schema: `${DRAFT_2020}#`, prefixItems: [true], items: INTEGER },
      [0.5, 1],
      [1, 0.5],
    ],
    ['an `$anchor`', { $schema: DRAFT_2020, $ref: '#a', $defs: { b: { $anchor: 'a', ...INTEGER } } }, 1, 0.5],
    ['escaped pointers', { $ref: '#/x/a~1b%20c', x: { 'a/b c': INTEGER } }, 1, 0.5],
    ['a repeated `$id`', open({ a: node, b: node }), { b: { next: {} } }, { b: { next: 1 } }],
    [
      'unknown keywords as notes',
      { $async: true, nullable: true, 'connect.index': 0, id: 'x', ...INTEGER },
      1,
      null,
    ],
    ['`$data` as data', { const: { $data: '/a' } }, { $data: '/a' }, { a: 1 }],
  ])('has %s', (_, json, good, bad) => {
    const schema = parse(json);
    expect(verdict(schema, good)).toBe('ok');
    expect(verdict(schema, bad)).not.toBe('ok');
  });

  it.each<[string, object, Record<string, unknown>]>([
    ['by name', { $ref: 'a.json' }, { 'a.json': INTEGER }],
    [
      'by name, whatever the `$id`s',
      { $id: 'urn:x:y', $ref: 'a.json#/$defs/b' },
      { 'a.json': { $id: 'urn:z', $defs: { b: INTEGER } } },
    ],
    [
      'relative to its `$id`',
      { $id: 'https://example.com/x/y', $ref: '../a' },
      { 'https://example.com/a': INTEGER },
    ],
    [
      'by their `$id`',
      { $ref: 'https://example.com/a' },
      { other: { $id: 'https://example.com/a', ...INTEGER } },
    ],
    ['through other references', { $ref: 'x/a' }, { 'x/b': INTEGER, 'x/a': { $ref: 'b' } }],
    [
      'of other drafts',
      { $schema: DRAFT_2020, $ref: 'a' },
      { a: { $schema: DRAFT_4, minimum: 0.5, exclusiveMinimum: true } },
    ],
    [
      'that share its `$id`',
      { $id: 'urn:same', $ref: 'a', $defs: { b: STRING } },
      { a: { $id: 'urn:same', $ref: 'urn:same#/$defs/b', $defs: { b: INTEGER } } },
    ],
  ])('finds references %s', (_, json, references) => {
    const schema = parse(json, references);
    expect(verdict(schema, 1)).toBe('ok');
    expect(verdict(schema, 0.5)).not.toBe('ok');
  });

  it.each([
    [DRAFT_2019, { $recursiveAnchor: true }, { $recursiveRef: '#' }],
    [DRAFT_2020, { $dynamicAnchor: 'node' }, { $dynamicRef: '#node' }],
  ])('extends a recursive reference in %s', (draft, anchor, ref) => {
    const schema = parse(
      { $schema: draft, ...anchor, $ref: 'list', required: ['id'] },
      { list: list(draft, anchor, ref) },
    );
    expect(verdict(schema, { id: 1, next: { id: 2 } })).toBe('ok');
    expect(verdict(schema, { id: 1, next: {} })).toBe('value.next.id is required');
  });

  it('shares nothing with another that has its `$id`', () => {
    const [a, b] = [STRING, INTEGER].map((type) => parse({ $id: 'https://example.com/same', ...type }));
    expect([a, b].map((schema) => schema && verdict(schema, 1))).toEqual(['value must be a string', 'ok']);
  });

  it.each<[unknown, string]>([
    ['{"type":', '# is not JSON'],
    ['[]', '# must be a schema'],
    [open({ a: { type: 'text' } }), '#/properties/a/type must be one or more of'],
    [open({ a: { required: true } }), '#/properties/a/required must be an array of property names'],
    [{ definitions: { unused: { minLength: -1 } } }, '#/definitions/unused/minLength must be a whole number'],
    [{ maximum: { $data: '/a' } }, '#/maximum must be a number'],
    [{ multipleOf: 0 }, '#/multipleOf must be greater than 0'],
    [{ anyOf: [] }, '#/anyOf must not be empty'],
    [{ pattern: '(' }, '#/pattern is not a regular expression'],
    [{ $schema: DRAFT_2020, items: [true] }, '#/items must be one schema in draft 2020-12'],
    [{ $ref: 'https://example.com/a.json' }, 'which is in neither the schema nor its references'],
    [{ $ref: '#/constructor' }, 'which is in neither the schema nor its references'],
    [{ $ref: '#' }, '# refers back to itself'],
    [
      chain(3, (next) => ({ anyOf: [STRING, { not: next }] }), { $ref: '#/$defs/d1' }),
      '#/$defs/d1 refers back to itself',
    ],
    [`${'{"not":'.repeat(101)}{}${'}'.repeat(101)}`, 'nests deeper than 100 levels'],
    [
      closed(Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [index, STRING]))),
      'more than 5000 subschemas',
    ],
    [chain(2400, (next) => ({ items: next }), STRING), 'too long a chain of references'],
  ])('is refused with the place of its fault (%#)', (json, message) => {
    expect(() => parse(json)).toThrow(
      expect.objectContaining({ code: 'INVALID_SCHEMA', message: expect.stringContaining(message) }),
    );
  });
});
