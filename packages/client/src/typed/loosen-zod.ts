// Zod's JSON Schema describes the declared type of the input. This makes it describe all that Zod accepts.

import type { SchemaNode } from './closed-schema.ts';
import { isExactPattern } from './exact-pattern.ts';
import { minCodePoints, removeRules } from './loosen.ts';

/** The part of `zod/v4/core` that a schema and a check have. A format, such as `z.email()`, is both. */
interface ZodNode {
  readonly _zod: {
    readonly def: Definition;
    readonly optin?: string;
    readonly version?: { major: number; minor: number };
    check?(payload: { value: unknown; issues: unknown[] }): unknown;
  };
}

interface Definition {
  readonly type: string;
  readonly coerce?: boolean;
  readonly checks?: readonly ZodNode[];
  readonly in?: ZodNode;
  readonly innerType?: ZodNode;
  readonly options?: readonly ZodNode[];
  readonly mode?: string;
  readonly shape?: Readonly<Record<string, ZodNode>>;
  readonly items?: readonly ZodNode[];
  readonly keyType?: ZodNode;
  readonly valueType?: ZodNode;
  readonly check?: string;
  readonly format?: string;
  readonly pattern?: RegExp;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly length?: number;
}

/** Marks a node whose input no JSON can be. It is no fault if a step before it, such as `preprocess`, converts the value. */
export const NOT_JSON = 'highwater:notJson';

const NOT_JSON_TYPES = ['bigint', 'date', 'file', 'function', 'map', 'nan', 'set', 'symbol'];
const BOUNDS = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'minItems', 'maxItems'];
/** Zod checks these with a parser, which accepts more than their patterns do. */
const PARSED_FORMATS = ['ipv6', 'cidrv6'];

/** Zod calls this for each node, inner ones first, as the `override` of its conversion. */
export function loosenZodNode({
  zodSchema,
  jsonSchema,
}: {
  zodSchema: ZodNode;
  jsonSchema: SchemaNode;
}): void {
  const { def } = zodSchema._zod;
  const node = jsonSchema as SchemaNode & Record<string, unknown>;
  const checks = checksOf(zodSchema);
  const changeAt = checks.findIndex(changesValue);
  if (takesAnyType(def)) removeRules(node);
  else if (NOT_JSON_TYPES.includes(def.type)) node[NOT_JSON] = def.type;
  else if (def.type === 'string') describeString(node, changeAt < 0 ? checks : checks.slice(0, changeAt));
  else if (def.type === 'template_literal') {
    if (!isExactPattern({ source: node.pattern ?? '', flags: '' })) delete node.pattern;
  } else {
    loosenParts(node, def);
    if (changeAt < 0 || changeAt === checks.length - 1) return;
    for (const keyword of BOUNDS) delete node[keyword];
    if (node.type === 'integer') node.type = 'number';
  }
}

/** Zod 4.2 does not call `override` for a schema that another was made from. */
export function isOldZod(validator: object): boolean {
  const version = (validator as Partial<ZodNode>)._zod?.version;
  return version?.major === 4 && version.minor < 3;
}

function checksOf(schema: ZodNode): ZodNode[] {
  const { check, checks = [] } = schema._zod.def;
  return check ? [schema, ...checks] : [...checks];
}

/** The checks after such a one see another value than the one that is stored. `z.url()` trims. */
function changesValue({ _zod: { def } }: ZodNode): boolean {
  return def.check === 'overwrite' || def.format === 'url';
}

function takesAnyType({ type, coerce, in: first }: Definition): boolean {
  return coerce === true || type === 'catch' || type === 'success' || first?._zod.def.type === 'transform';
}

/** Some releases of Zod do not mark the types that accept `undefined`, and yet let their fields be absent. */
function mayBeAbsent(schema: ZodNode | undefined): boolean {
  if (!schema) return false;
  const { type, coerce, innerType, in: first, options = [] } = schema._zod.def;
  const takers = coerce ? ['string', 'boolean'] : ['catch', 'any', 'unknown'];
  if (schema._zod.optin !== undefined || takers.includes(type)) return true;
  return type !== 'nonoptional' && [innerType ?? first, ...options].some(mayBeAbsent);
}

function loosenParts(node: SchemaNode, { shape, items, keyType, valueType, mode }: Definition): void {
  if (node.required && (shape || valueType)) {
    node.required = node.required.filter((name) => !mayBeAbsent(shape?.[name] ?? valueType));
    if (node.required.length === 0) delete node.required;
  }
  if (items && node.minItems !== undefined && mayBeAbsent(items[node.minItems - 1]))
    node.minItems = items.findLastIndex((item) => !mayBeAbsent(item)) + 1;
  if (!keyType || mode !== 'loose') return;
  // A loose record takes any key, and checks its value only if the key passes every check.
  delete node.propertyNames;
  delete node.additionalProperties;
  const [first, ...others] = checksOf(keyType);
  if (others.length > 0 || patternOf(first) === undefined) delete node.patternProperties;
}

function describeString(node: SchemaNode, checks: readonly ZodNode[]): void {
  for (const keyword of ['minLength', 'maxLength', 'pattern', 'allOf'] as const) delete node[keyword];
  node.type = 'string';
  for (const check of checks) {
    const { length, minimum = length, maximum = length } = check._zod.def;
    if (minimum !== undefined) node.minLength = Math.max(node.minLength ?? 0, minLengthOf(check, minimum));
    if (maximum !== undefined) node.maxLength = Math.min(node.maxLength ?? maximum, maximum);
    const pattern = patternOf(check);
    if (pattern === undefined) continue;
    if (node.pattern === undefined) node.pattern = pattern;
    else node.allOf = [...(node.allOf ?? []), { type: 'string', pattern }];
  }
}

/** Older releases of Zod count UTF-16 units, and newer ones code points, so the check itself is asked. */
function minLengthOf(check: ZodNode, minimum: number): number {
  const payload = { value: '😀'.repeat(minimum / 2) + 'a'.repeat(minimum % 2), issues: [] };
  check._zod.check?.(payload);
  return payload.issues.length > 0 ? minimum : minCodePoints(minimum);
}

function patternOf(check: ZodNode | undefined): string | undefined {
  const { pattern, format = '' } = check?._zod.def ?? {};
  return pattern && !PARSED_FORMATS.includes(format) && isExactPattern(pattern) ? pattern.source : undefined;
}
