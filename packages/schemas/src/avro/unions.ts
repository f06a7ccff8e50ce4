// How plain JSON says which branch of a union a value belongs to.

import { ExactNumber } from '../exact-json.ts';
import { type AvroType, type JsonKind, logicalOf, nameOf, type UnionType } from './types.ts';

export function unionOf(branches: readonly AvroType[]): UnionType {
  const indexesByKind: Record<JsonKind, number[]> = {
    null: [],
    boolean: [],
    number: [],
    string: [],
    array: [],
    object: [],
  };
  for (const [index, branch] of branches.entries()) indexesByKind[kindOfType(branch)].push(index);
  // Beside a string, NaN has to be wrapped. Beside an object too, that wrapper could be taken for the object.
  const mayHideNaN =
    branches.some(isFloat) && indexesByKind.string.length > 0 && indexesByKind.object.length > 0;
  return {
    kind: 'union',
    branches,
    indexesByName: new Map(branches.map((branch, index) => [nameOf(branch), index])),
    indexesByKind,
    isWrapped: mayHideNaN || Object.values(indexesByKind).some((indexes) => indexes.length > 1),
  };
}

export function isFloat(type: AvroType): boolean {
  return type.kind === 'float' || type.kind === 'double';
}

/** The kind of JSON that a type's values are given as. */
function kindOfType(type: AvroType): JsonKind {
  switch (type.kind) {
    case 'null':
    case 'boolean':
    case 'array':
      return type.kind;
    case 'int':
    case 'long':
    case 'float':
    case 'double':
      return 'number';
    case 'record':
    case 'map':
    case 'union':
      return 'object';
    default: {
      const logical = logicalOf(type)?.name;
      return logical === 'decimal' || logical === 'big-decimal' ? 'number' : 'string';
    }
  }
}

function kindOfValue(value: unknown): JsonKind {
  if (typeof value !== 'object') return typeof value as JsonKind;
  if (value === null) return 'null';
  if (value instanceof ExactNumber) return 'number';
  return Array.isArray(value) ? 'array' : 'object';
}

/** The branches that take this kind of value with no wrapper. A string may stand for a number. */
export function branchesFor(union: UnionType, value: unknown): readonly number[] {
  const kind = kindOfValue(value);
  const indexes = union.indexesByKind[kind];
  return kind === 'string' && indexes.length === 0 ? union.indexesByKind.number : indexes;
}

/** The branch that an object names, if the object is a wrapper. */
export function wrappedBranchOf(union: UnionType, object: Record<string, unknown>): string | undefined {
  let name: string | undefined;
  for (const key in object) {
    if (name !== undefined || !union.indexesByName.has(key)) return undefined;
    name = key;
  }
  if (name === undefined || union.isWrapped) return name;
  // This union's own objects are given with no wrapper, so an object that could be one of them is one.
  const [index] = union.indexesByKind.object;
  const rival = index === undefined ? undefined : union.branches[index];
  if (rival?.kind === 'record' && rival.fieldsByName.has(name)) return undefined;
  return rival?.kind === 'map' && mayTake(rival.items, object[name]) ? undefined : name;
}

/** It looks only at the value's outermost level, since trying each reading in full could take exponential time. */
function mayTake(type: AvroType, value: unknown): boolean {
  const kind = kindOfValue(value);
  if (type.kind === 'union') return kind === 'object' || branchesFor(type, value).length > 0;
  return kind === kindOfType(type) || (kind === 'string' && kindOfType(type) === 'number');
}
