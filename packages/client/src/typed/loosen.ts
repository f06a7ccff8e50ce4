// Takes out of a validator's JSON Schema the rules by which a broker could refuse a value that the validator accepts.

import type { Validator } from '../topic.ts';
import type { SchemaNode } from './closed-schema.ts';
import { isExactPattern } from './exact-pattern.ts';

/** Marks a node that must take any value, whatever its other keywords say. */
export const TAKES_ANY = 'highwater:takesAny';

/** The keywords that refuse no value. */
const ANNOTATIONS = [
  'title',
  'description',
  'default',
  'deprecated',
  'examples',
  'id',
  '$schema',
  'definitions',
  '$defs',
];

/** Changes `root` in place. Zod's strings are left alone, since `loosenZodNode` knows more about them. */
export function loosen(root: SchemaNode, validator: Validator): SchemaNode {
  const isZod = validator['~standard'].vendor === 'zod';
  const flags = lostFlagsOf(validator);
  const nodes = new Set([root]);
  for (const node of nodes) {
    if (TAKES_ANY in node) removeRules(node);
    // Each library has its own idea of a format, and divides in floating point, where a broker compares digits.
    delete node.format;
    delete node.multipleOf;
    // Branches that a validator tells apart by a rule that is left out would overlap.
    if (node.oneOf) node.anyOf ??= node.oneOf;
    delete node.oneOf;
    if (!isZod) loosenString(node, flags);
    for (const part of partsOf(node)) nodes.add(part);
  }
  return root;
}

export function removeRules(node: SchemaNode): void {
  for (const keyword of Object.keys(node))
    if (!ANNOTATIONS.includes(keyword)) delete node[keyword as keyof SchemaNode];
}

/** The fewest code points, which JSON Schema counts, in a string of this many UTF-16 units. */
export function minCodePoints(units: number): number {
  return Math.ceil(units / 2);
}

function loosenString(node: SchemaNode, flags: ReadonlyMap<string, string>): void {
  const { minLength, pattern: source } = node;
  if (minLength !== undefined) node.minLength = minCodePoints(minLength);
  if (source !== undefined && !isExactPattern({ source, flags: flags.get(source) ?? '' }))
    delete node.pattern;
}

/** ArkType leaves a pattern's flags out of its JSON Schema, and has them in its own description of the type. */
function lostFlagsOf(validator: Validator): Map<string, string> {
  const flags = new Map<string, string>();
  if (validator['~standard'].vendor !== 'arktype') return flags;
  JSON.stringify((validator as { json?: unknown }).json, (_, part) => {
    if (typeof part?.flags === 'string') flags.set(part.rule, (flags.get(part.rule) ?? '') + part.flags);
    return part;
  });
  return flags;
}

/** What is under `not` is no part, since loosening it would make the schema stricter. */
function partsOf(node: SchemaNode): SchemaNode[] {
  const named = [node.properties, node.patternProperties, node.definitions, node.$defs];
  const others = [node.additionalProperties, node.propertyNames, node.items, node.additionalItems];
  return [
    ...named.map((parts) => Object.values(parts ?? {})),
    ...others,
    node.prefixItems,
    node.allOf,
    node.anyOf,
  ]
    .flat()
    .filter((part) => typeof part === 'object');
}
