// The changes that schema resolution allows, but after which the same JSON would be stored as something else.

import { type AvroType, nameOf, type UnionType } from './types.ts';
import { unionOf } from './unions.ts';

const TIME_TYPE = /^(date|time-(millis|micros)|(local-)?timestamp-(millis|micros|nanos))$/;

/** Describes a change between two logical types of time, whose numbers have different units or origins. */
export function changeOfTime(reader: AvroType, writer: AvroType): string | undefined {
  const [read, written] = [timeTypeOf(reader), timeTypeOf(writer)];
  return read && written && read !== written ? `${written} becomes ${read}` : undefined;
}

function timeTypeOf(type: AvroType): string | undefined {
  if (type.kind !== 'int' && type.kind !== 'long') return undefined;
  const name = type.properties.find(([key]) => key === 'logicalType')?.[1];
  return typeof name === 'string' && TIME_TYPE.test(name) ? name : undefined;
}

/** Describes how the same JSON would choose another branch, if it would. */
export function changeOfBranch(reader: AvroType, writer: AvroType): string | undefined {
  if (reader.kind !== 'union') return undefined;
  const written = writer.kind === 'union' ? writer : unionOf([writer]);
  const { string, number } = written.indexesByKind;
  if (string.length === 0 && number.length === 1 && reader.indexesByKind.string.length === 1) {
    const branch = reader.branches[reader.indexesByKind.string[0] as number] as AvroType;
    return `a number that is written as a string would go to the branch ${nameOf(branch)}`;
  }
  if (mistakesWrapper(reader, written) || mistakesWrapper(written, reader))
    return 'an object could name a branch in one schema, and be a map or a record in the other';
  return undefined;
}

function mistakesWrapper(bare: UnionType, wrapped: UnionType): boolean {
  if (bare.isWrapped || !wrapped.isWrapped) return false;
  const object = bare.branches[bare.indexesByKind.object[0] ?? -1];
  if (object?.kind !== 'record') return object !== undefined;
  return wrapped.branches.some((branch) => object.fieldsByName.has(nameOf(branch)));
}
