// A schema as a graph. All drafts are read into the keywords of 2020-12, and a `$ref` becomes one more entry of `allOf`.

import { isJsonObject } from '../exact-json.ts';
import { type Bound, isJsonNumber, isWhole, type JsonNumber } from './numbers.ts';
import type { Pattern } from './patterns.ts';

/** Every value is of exactly one kind. A set of kinds is the sum of their bits. */
export const KIND = {
  null: 1,
  boolean: 2,
  integer: 4,
  fraction: 8,
  string: 16,
  array: 32,
  object: 64,
} as const;
export const NUMBERS = KIND.integer | KIND.fraction;
export const ALL_KINDS = 127;

export const KINDS_OF_TYPE: ReadonlyMap<string, number> = new Map([
  ['object', KIND.object],
  ['array', KIND.array],
  ['string', KIND.string],
  ['number', NUMBERS],
  ['integer', KIND.integer],
  ['boolean', KIND.boolean],
  ['null', KIND.null],
]);

export function kindOf(value: unknown): number {
  if (isJsonNumber(value)) return isWhole(value) ? KIND.integer : KIND.fraction;
  if (isJsonObject(value)) return KIND.object;
  if (Array.isArray(value)) return KIND.array;
  return value === null ? KIND.null : typeof value === 'string' ? KIND.string : KIND.boolean;
}

/** The value of `type` that allows these kinds. */
export function typesOf(kinds: number): string[] {
  const numeric = kinds & KIND.fraction ? 'integer' : 'number';
  return [...KINDS_OF_TYPE].filter(([type, bits]) => bits & kinds && type !== numeric).map(([type]) => type);
}

export const COUNT_KEYWORDS = [
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
  'minContains',
  'maxContains',
  'minProperties',
  'maxProperties',
] as const;
export type CountKeyword = (typeof COUNT_KEYWORDS)[number];

export const CHILD_KEYWORDS = [
  'not',
  'if',
  'then',
  'else',
  'items',
  'contains',
  'unevaluatedItems',
  'additionalProperties',
  'propertyNames',
  'unevaluatedProperties',
] as const;
export const LIST_KEYWORDS = ['allOf', 'anyOf', 'oneOf', 'prefixItems'] as const;
export const MAP_KEYWORDS = ['properties', 'patternProperties', 'dependentSchemas'] as const;

export interface Subschema
  extends Partial<Record<CountKeyword, number>>,
    Partial<Record<(typeof CHILD_KEYWORDS)[number], Subschema>>,
    Partial<Record<(typeof LIST_KEYWORDS)[number], Subschema[]>>,
    Partial<Record<(typeof MAP_KEYWORDS)[number], Map<string, Subschema>>> {
  /** No other subschema on this thread has it. */
  readonly id: number;
  /** Where it was written, such as `#/properties/id` or `address.json#/properties/city`. */
  readonly place: string;
  kinds: number;
  isReferredTo?: boolean;
  hasDefault?: boolean;
  /** What `enum` and `const` allow, by `equalityKey`. */
  values?: Map<string, unknown>;
  bounds?: Bound[];
  multipleOf?: JsonNumber;
  pattern?: string;
  format?: string;
  uniqueItems?: boolean;
  required?: Set<string>;
  dependentRequired?: Map<string, string[]>;
  /** The compiled keys of `patternProperties`. */
  namePatterns?: Map<string, Pattern>;
}

let lastId = 0;

export function newSubschema(place: string, kinds: number = ALL_KINDS): Subschema {
  return { id: ++lastId, place, kinds };
}

/** The subschemas directly below this one, each with a label that says how it applies. */
export function childrenOf(schema: Subschema): [label: string, child: Subschema][] {
  const children: [string, Subschema][] = [];
  for (const keyword of CHILD_KEYWORDS) if (schema[keyword]) children.push([keyword, schema[keyword]]);
  for (const keyword of [...LIST_KEYWORDS, ...MAP_KEYWORDS])
    for (const [key, child] of schema[keyword]?.entries() ?? []) children.push([`${keyword}/${key}`, child]);
  return children;
}

/** The children that apply to the same value as their parent, and not to a part of it. */
export function inPlaceChildrenOf(schema: Subschema): Subschema[] {
  const { allOf = [], anyOf = [], oneOf = [], dependentSchemas } = schema;
  const single = [schema.not, schema.if, schema.then, schema.else].filter((child) => child !== undefined);
  return [...allOf, ...anyOf, ...oneOf, ...single, ...(dependentSchemas?.values() ?? [])];
}

/** These subschemas and all that `next` leads to, each once. By default, that is all that a value must also fit. */
export function closureOf(
  schemas: readonly Subschema[],
  next: (schema: Subschema) => readonly Subschema[] = (schema) => schema.allOf ?? [],
): Subschema[] {
  const found = new Set(schemas);
  for (const schema of found) for (const child of next(schema)) found.add(child);
  return [...found];
}

export function commonKinds(schemas: readonly Subschema[]): number {
  return schemas.reduce((kinds, schema) => kinds & schema.kinds, ALL_KINDS);
}

type Tags = ReadonlyMap<string, ReadonlyMap<string, unknown>>;
const tagsBySchema = new WeakMap<Subschema, Tags>();

/** The properties that may have only listed values. Such a property usually tells a union's branches apart. */
export function tagsOf(schema: Subschema): Tags {
  const known = tagsBySchema.get(schema);
  if (known) return known;
  const tags = new Map<string, ReadonlyMap<string, unknown>>();
  for (const part of closureOf([schema])) {
    for (const [name, property] of part.properties ?? []) {
      const values = closureOf([property]).find((each) => each.values)?.values;
      if (values && !tags.has(name)) tags.set(name, values);
    }
  }
  tagsBySchema.set(schema, tags);
  return tags;
}

export const ANYTHING: Subschema = newSubschema('#');
