// Refuses what would make data ambiguous, and what would keep a client from loading the descriptor. The libraries check
// little of it: protobufjs, for one, misses a number that is reserved further down.

import type { DescEnum, DescExtension, DescField, DescFile, DescMessage, Registry } from '@bufbuild/protobuf';
import { nestedTypes } from '@bufbuild/protobuf/reflect';
import {
  type FileDescriptorProto,
  FieldDescriptorProto_Label as Label,
  FeatureSet_FieldPresence as Presence,
  FieldDescriptorProto_Type as Type,
} from '@bufbuild/protobuf/wkt';
import {
  defaultJsonName,
  fileScope,
  IDENTIFIER,
  isSet,
  MAX_FIELD_NUMBER,
  MAX_INT32,
  mapEntryName,
  qualify,
  refuse,
  scopesIn,
} from './descriptors.ts';

const NOT_MAP_KEYS = [Type.FLOAT, Type.DOUBLE, Type.BYTES, Type.MESSAGE, Type.GROUP, Type.ENUM];

/** This comes before the library's registry is made, since that hides the entries of maps. */
export function validateMaps(file: FileDescriptorProto): void {
  for (const scope of scopesIn(fileScope(file))) {
    const lists = scope.message?.field.filter(({ label }) => label === Label.REPEATED);
    const maps = new Set(lists?.map((field) => `${mapEntryName(field.name)} ${field.typeName}`));
    for (const entry of scope.messages.filter(({ options }) => options?.mapEntry)) {
      const name = qualify(scope.name, entry.name);
      if (!maps.has(`${entry.name} .${name}`))
        refuse(name, 'has the option map_entry, but is the entry of no map');
      if (entry.field.map((field) => `${field.name}=${field.number}`).join() !== 'key=1,value=2')
        refuse(name, "is a map's entry, and so must have just the fields key = 1 and value = 2");
      if (NOT_MAP_KEYS.includes(entry.field[0]?.type as Type))
        refuse(name, 'must have an integer, a bool or a string as its key');
    }
  }
}

export function validate(file: DescFile, registry: Registry): void {
  if (file.proto.options?.features?.fieldPresence === Presence.LEGACY_REQUIRED)
    refuse('The file', 'cannot make all its fields required');
  for (const type of nestedTypes(file)) {
    if (type.kind === 'message') checkMessage(type);
    else if (type.kind === 'enum') checkEnum(type);
    else if (type.kind === 'extension') checkExtension(type, registry);
  }
}

function checkMessage({ typeName, proto, fields, oneofs, file }: DescMessage): void {
  if (proto.options?.messageSetWireFormat) refuse(typeName, 'is a message set, which is not supported');
  checkNumbers(typeName, 1, MAX_FIELD_NUMBER, [
    ...fields.map(({ number, name }): Span => [number, number, `the field ${name}`]),
    ...proto.reservedRange.map(({ start, end }): Span => [start, end - 1, 'a reserved range']),
    ...proto.extensionRange.map(({ start, end }): Span => [start, end - 1, 'a range for extensions']),
  ]);
  checkReservedNames(typeName, proto.reservedName, fields);
  if (proto.oneofDecl.length > oneofs.length + fields.filter((field) => field.proto.proto3Optional).length)
    refuse(typeName, 'has a oneof with no fields');
  const owners = new Map<string, string>();
  for (const field of fields) {
    const name = `${typeName}.${field.name}`;
    checkField(name, field, file);
    // In proto2, the JSON names that are made from the fields' names may clash.
    if (isProto2(file) && field.jsonName === defaultJsonName(field.name)) continue;
    if (owners.has(field.jsonName)) refuse(name, `has the same JSON name as ${owners.get(field.jsonName)}`);
    if (field.jsonName.startsWith('[')) refuse(name, 'has the JSON name of an extension');
    owners.set(field.jsonName, field.name);
  }
}

function checkField(name: string, field: DescField | DescExtension, file: DescFile): void {
  const { label, type, defaultValue } = field.proto;
  const implicit = field.presence === Presence.IMPLICIT;
  if (field.number >= 19_000 && field.number <= 19_999)
    refuse(name, 'has a number from 19000 to 19999, which Protobuf keeps for itself');
  if (!isProto2(file) && (label === Label.REQUIRED || type === Type.GROUP))
    refuse(name, 'is required or is a group, which only proto2 allows');
  if (
    field.enum?.open === false &&
    (file.proto.syntax === 'proto3' || (implicit && label !== Label.REPEATED))
  )
    refuse(name, `cannot use the closed enum ${field.enum.typeName}`);
  if (
    field.fieldKind === 'map' &&
    field.proto.typeName !== `.${field.parent.typeName}.${mapEntryName(field.name)}`
  )
    refuse(name, "cannot use the entry of another field's map");
  if (field.fieldKind === 'map' && field.enum?.values[0]?.number)
    refuse(name, 'is a map of an enum whose first value is not 0');
  if (field.proto.options?.features?.fieldPresence && (field.oneof || label === Label.REPEATED))
    refuse(name, 'cannot set its presence, as it is repeated or in a oneof');
  if (!isSet(field.proto, 'defaultValue')) return;
  if (file.proto.syntax === 'proto3') refuse(name, 'has a default, which proto3 does not allow');
  if (implicit || field.message) refuse(name, 'can have no default, as it is a message or has no presence');
  // A descriptor's default is printed as it is, so it must be one literal and nothing more.
  const isValid = field.enum
    ? field.enum.values.some((value) => value.name === defaultValue)
    : type === Type.BYTES
      ? !/["\\\n]/.test(defaultValue.replace(/\\./g, ''))
      : type === Type.STRING || /^[\w.+-]+$/.test(defaultValue);
  if (!isValid) refuse(name, 'has a default that is not of its type');
}

function checkExtension(extension: DescExtension, registry: Registry): void {
  const { typeName, extendee, number } = extension;
  checkField(typeName, extension, extension.file);
  if (extension.presence === Presence.LEGACY_REQUIRED)
    refuse(typeName, 'is an extension, and cannot be required');
  if (!extendee.proto.extensionRange.some(({ start, end }) => number >= start && number < end))
    refuse(
      typeName,
      `has the number ${number}, which ${extendee.typeName} does not set aside for extensions`,
    );
  if (registry.getExtensionFor(extendee, number) !== extension)
    refuse(typeName, `has the number ${number}, as another extension of ${extendee.typeName} does`);
}

function checkEnum({ typeName, proto, values, open }: DescEnum): void {
  if (values.length === 0) refuse(typeName, 'is an enum with no values');
  if (open && values[0]?.number !== 0) refuse(typeName, 'must have 0 as its first value');
  const distinct = proto.options?.allowAlias ? new Map(values.map((value) => [value.number, value])) : values;
  checkNumbers(typeName, -MAX_INT32 - 1, MAX_INT32, [
    ...[...distinct.values()].map(({ number, name }): Span => [number, number, `the value ${name}`]),
    ...proto.reservedRange.map(({ start, end }): Span => [start, end, 'a reserved range']),
  ]);
  checkReservedNames(typeName, proto.reservedName, values);
}

type Span = [first: number, last: number, what: string];

function checkNumbers(name: string, min: number, max: number, spans: Span[]): void {
  for (const [index, [first, last, what]] of spans.sort(([a], [b]) => a - b).entries()) {
    if (first < min || last < first || last > max)
      refuse(name, `has ${what}, whose number is not from ${min} to ${max}`);
    const before = spans[index - 1];
    if (before && before[1] >= first)
      refuse(name, `has the number ${first} in both ${before[2]} and ${what}`);
  }
}

function checkReservedNames(name: string, names: string[], members: readonly { name: string }[]): void {
  if (!names.every((each) => IDENTIFIER.test(each))) refuse(name, 'reserves something that is not a name');
  const reserved = new Set(names);
  const member = members.find((each) => reserved.has(each.name));
  if (member) refuse(`${name}.${member.name}`, 'has a reserved name');
}

const isProto2 = (file: DescFile): boolean => ['', 'proto2'].includes(file.proto.syntax);
