// Valibot describes a `v.fallback` as the schema that it wraps, although it takes any value, or none.

import type { SchemaNode } from './closed-schema.ts';
import { TAKES_ANY } from './loosen.ts';

/** The parts of a Valibot schema that hold other schemas. */
interface ValibotNode {
  readonly type: string;
  readonly fallback?: unknown;
  readonly wrapped?: ValibotNode;
  readonly options?: readonly ValibotNode[];
  readonly entries?: Readonly<Record<string, ValibotNode>>;
  readonly item?: ValibotNode;
  readonly items?: readonly ValibotNode[];
  readonly value?: ValibotNode;
  readonly rest?: ValibotNode;
}

/**
 * Valibot calls this as the `overrideSchema` of its conversion, for each schema but a pipe. So a fallback around a pipe is
 * seen only from the schema that holds it. A node is only marked here, since a pipe's later actions need its type.
 */
export function loosenValibotNode({
  valibotSchema: schema,
  jsonSchema: node,
}: {
  valibotSchema: ValibotNode;
  jsonSchema: SchemaNode;
}): undefined {
  const { type, wrapped, options, entries, item, items, value, rest } = schema;
  for (const same of [schema, wrapped]) mark(node, same);
  if (type === 'union') for (const option of options ?? []) mark(node, option);
  mark(node.additionalProperties ?? node.additionalItems, value ?? rest);
  if (entries) {
    for (const [name, entry] of Object.entries(entries)) mark(node.properties?.[name], entry);
    node.required &&= node.required.filter((name) => !hasFallback(entries[name]));
  }
  if (!Array.isArray(node.items)) mark(node.items, item);
  else if (items) {
    for (const [index, part] of node.items.entries()) mark(part, items[index]);
    node.minItems = items.findLastIndex((one) => !hasFallback(one)) + 1;
  }
}

function hasFallback(schema: ValibotNode | undefined): boolean {
  return schema !== undefined && 'fallback' in schema;
}

function mark(node: SchemaNode | false | undefined, schema: ValibotNode | undefined): void {
  if (node && hasFallback(schema)) Object.assign(node, { [TAKES_ANY]: true });
}
