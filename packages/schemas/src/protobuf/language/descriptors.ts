// Facts about descriptors that the parser, the checks and the printer share.

import { create } from '@bufbuild/protobuf';
import {
  type DescriptorProto,
  type EnumDescriptorProto,
  type FieldDescriptorProto,
  type FileDescriptorProto,
  OneofDescriptorProtoSchema,
  FieldDescriptorProto_Type as Type,
} from '@bufbuild/protobuf/wkt';
import { invalidSchema } from '../../format.ts';

export const MAX_FIELD_NUMBER = 2 ** 29 - 1;
export const MAX_INT32 = 2 ** 31 - 1;
export const IDENTIFIER = /^[A-Za-z_]\w*$/;
/** Each name repeats those around it, so without a limit a short text could expand to a huge one. */
export const MAX_NAME_LENGTH = 512;

export const EDITIONS = new Map([
  ['2023', 1000],
  ['2024', 1001],
]);

export const typeKeyword = (type: Type): string => Type[type].toLowerCase();

export const SCALAR_TYPES = new Map(
  Object.values(Type)
    .filter((type) => typeof type === 'number')
    .filter((type) => type !== Type.MESSAGE && type !== Type.GROUP && type !== Type.ENUM)
    .map((type) => [typeKeyword(type), type]),
);

/** An unset field of a descriptor reads as its default, which the descriptor inherits. */
export const isSet = <T extends object>(descriptor: T, field: keyof T): boolean =>
  Object.hasOwn(descriptor, field);

export const qualify = (scope: string, name: string): string => (scope === '' ? name : `${scope}.${name}`);

export const parentOf = (name: string): string => name.slice(0, Math.max(0, name.lastIndexOf('.')));

export const defaultJsonName = (name: string): string =>
  name.replace(/_+(.?)/g, (_, letter: string) => letter.toUpperCase());

export const mapEntryName = (fieldName: string): string => `${defaultJsonName(`_${fieldName}`)}Entry`;

export const isInOneof = (field: FieldDescriptorProto): boolean =>
  isSet(field, 'oneofIndex') && !field.proto3Optional;

/** In a descriptor, each optional field of proto3 is alone in a oneof, which is named as protoc names it. */
export function addSyntheticOneofs(message: DescriptorProto): void {
  const taken = new Set([...message.field, ...message.oneofDecl].map(({ name }) => name));
  for (const field of message.field.filter(({ proto3Optional }) => proto3Optional)) {
    let name = field.name.startsWith('_') ? field.name : `_${field.name}`;
    while (taken.has(name)) name = `X${name}`;
    taken.add(name);
    field.oneofIndex = message.oneofDecl.push(create(OneofDescriptorProtoSchema, { name })) - 1;
  }
}

/** A file or a message, with what it declares. The `name` of a file's scope is its package. */
export interface Scope {
  readonly name: string;
  readonly message?: DescriptorProto;
  readonly messages: readonly DescriptorProto[];
  readonly enums: readonly EnumDescriptorProto[];
  readonly extensions: readonly FieldDescriptorProto[];
}

export function fileScope(file: FileDescriptorProto): Scope {
  return { name: file.package, messages: file.messageType, enums: file.enumType, extensions: file.extension };
}

export function messageScope(parent: Scope, message: DescriptorProto): Scope {
  const name = qualify(parent.name, message.name);
  return {
    name,
    message,
    messages: message.nestedType,
    enums: message.enumType,
    extensions: message.extension,
  };
}

export function* scopesIn(scope: Scope): Generator<Scope> {
  yield scope;
  for (const message of scope.messages) yield* scopesIn(messageScope(scope, message));
}

/** Refuses a schema. `fault` continues a sentence about the thing that `name` names. */
export function refuse(name: string, fault: string): never {
  throw invalidSchema(`${name.length > 200 ? `${name.slice(0, 200)}…` : name} ${fault}.`);
}
