// `unevaluatedProperties` and `unevaluatedItems`. Ajv's own lose track of what `if`, `anyOf` and `contains` evaluate.

import { isJsonObject } from '../exact-json.ts';
import type { Fits } from './rules.ts';
import { closureOf, type Subschema } from './subschema.ts';

export interface Misfit {
  readonly step: string | number;
  readonly value: unknown;
  readonly schema: Subschema;
}

/** Finds a member that one of the two keywords refuses. The value is known to fit the other keywords of `schema`. */
export function findUnevaluatedMisfit(value: unknown, schema: Subschema, fits: Fits): Misfit | undefined {
  const keyword = Array.isArray(value) ? 'unevaluatedItems' : 'unevaluatedProperties';
  const rest = schema[keyword];
  if (!rest || !(Array.isArray(value) || isJsonObject(value))) return undefined;
  const parts = closureOf([schema], (part) => appliedChildren(value, part, fits));
  if (parts.some((part) => part !== schema && part[keyword])) return undefined;
  for (const [step, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    if (!parts.some((part) => evaluates(part, step, member, fits)) && !fits(member, rest))
      return { step, value: member, schema: rest };
  }
  return undefined;
}

function appliedChildren(value: object, schema: Subschema, fits: Fits): Subschema[] {
  const { allOf = [], anyOf = [], oneOf = [], dependentSchemas = [] } = schema;
  const applied: (Subschema | undefined)[] = [...anyOf, ...oneOf].filter((branch) => fits(value, branch));
  if (schema.if) applied.push(...(fits(value, schema.if) ? [schema.if, schema.then] : [schema.else]));
  for (const [name, child] of dependentSchemas)
    if (!Array.isArray(value) && Object.hasOwn(value, name)) applied.push(child);
  return [...allOf, ...applied.filter((child) => child !== undefined)];
}

function evaluates(schema: Subschema, step: string | number, member: unknown, fits: Fits): boolean {
  if (typeof step === 'number')
    return Boolean(
      schema.items || schema.prefixItems?.[step] || (schema.contains && fits(member, schema.contains)),
    );
  if (schema.additionalProperties || schema.properties?.has(step)) return true;
  return [...(schema.namePatterns?.values() ?? [])].some((pattern) => pattern.test(step));
}
