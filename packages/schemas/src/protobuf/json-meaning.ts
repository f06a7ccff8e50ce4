// The changes that are compatible on the wire, but after which the same JSON would be stored as something else.

import {
  type DescEnum,
  type DescField,
  type DescFile,
  type DescMessage,
  ScalarType,
} from '@bufbuild/protobuf';
import { nestedTypes } from '@bufbuild/protobuf/reflect';

/** For these, an array is one value of a single field, and several values of a repeated one. */
const TAKES_ARRAYS = ['google.protobuf.Value', 'google.protobuf.ListValue'];

type Numbers = ReadonlyMap<string, number>;

/** The number that each key of a message's JSON stands for. A field's own name wins over another's JSON name. */
export function fieldNumbersOf({ fields }: DescMessage): Numbers {
  return new Map([
    ...fields.toReversed().map(({ jsonName, number }) => [jsonName, number] as const),
    ...fields.map(({ name, number }) => [name, number] as const),
  ]);
}

export const valueNumbersOf = ({ values }: DescEnum): Numbers =>
  new Map(values.map(({ name, number }) => [name, number]));

export const extensionNumbersOf = (file: DescFile): Numbers =>
  new Map(
    [...nestedTypes(file)]
      .filter((type) => type.kind === 'extension')
      .map(({ typeName, number }) => [typeName, number]),
  );

/** Describes each name that both schemas have, but with different numbers. */
export function* renumbered(read: Numbers, written: Numbers): Generator<string> {
  for (const [name, number] of read) {
    const other = written.get(name) ?? number;
    if (other !== number)
      yield `${name} has the number ${number} in the reader's schema, but ${other} in the writer's`;
  }
}

/** Describes how a field's own type gives its JSON another meaning, if it does. */
export function changeOfMeaning(read: DescField, written: DescField): string | undefined {
  if ((read.scalar === ScalarType.BYTES) !== (written.scalar === ScalarType.BYTES))
    return 'changes between string and bytes';
  if (read.fieldKind !== written.fieldKind && TAKES_ARRAYS.includes(read.message?.typeName ?? ''))
    return 'changes between a value that may be an array and a list of values';
  return undefined;
}
