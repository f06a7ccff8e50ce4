// What protoc refuses in a file whose names all resolve.

import type { DescFile, Registry } from '@bufbuild/protobuf';
import { nestedTypes } from '@bufbuild/protobuf/reflect';
import type * as wkt from '@bufbuild/protobuf/wkt';
import {
  FieldDescriptorProto_Label as Label,
  FeatureSet_FieldPresence as Presence,
  FieldDescriptorProto_Type as Type,
} from '@bufbuild/protobuf/wkt';
import {
  defaultJsonName,
  fileScope,
  isSet,
  mapEntryName,
  qualify,
  refuse,
  type Scope,
  scopesIn,
} from './descriptors.ts';
import { readLiteral } from './literals.ts';
import type { Symbols } from './symbols.ts';
import { IDENTIFIER } from './tokens.ts';

const NOT_MAP_KEYS = [Type.FLOAT, Type.DOUBLE, Type.BYTES, Type.MESSAGE, Type.GROUP, Type.ENUM];

export function validateFile(file: wkt.FileDescriptorProto, symbols: Symbols): void {
  for (const scope of scopesIn(fileScope(file))) {
    if (scope.message) checkMessage(file, scope.name, scope.message);
    checkMapEntries(scope);
    for (const type of scope.enums) checkEnum(file, qualify(scope.name, type.name), type);
    for (const field of scope.message?.field ?? []) checkField(file, scope, field, symbols);
    for (const field of scope.extensions) {
      checkField(file, scope, field, symbols);
      checkExtension(file, qualify(scope.name, field.name), field, symbols);
    }
  }
}

/** Makes the checks that need the features of editions, which the library works out. */
export function validateResolved(file: DescFile, registry: Registry): void {
  for (const type of nestedTypes(file)) {
    if (type.kind === 'enum' && type.open && type.values[0]?.number !== 0) {
      refuse(type.typeName, 'must have 0 as its first value');
    }
    if (type.kind === 'extension' && registry.getExtensionFor(type.extendee, type.number) !== type) {
      refuse(
        type.typeName,
        `has the number ${type.number}, as another extension of ${type.extendee.typeName} does`,
      );
    }
    for (const field of type.kind === 'message' ? type.fields : []) {
      const name = `${type.typeName}.${field.name}`;
      const implicit = field.presence === Presence.IMPLICIT && field.proto.label !== Label.REPEATED;
      if (implicit && isSet(field.proto, 'defaultValue'))
        refuse(name, 'has no presence, and so can have no default');
      if (field.fieldKind === 'map' && field.enum?.values[0]?.number) {
        refuse(name, 'is a map of an enum whose first value is not 0');
      }
      if (field.enum?.open === false && (implicit || file.proto.syntax === 'proto3')) {
        refuse(name, `cannot use the closed enum ${field.enum.typeName}`);
      }
    }
  }
}

function checkMessage(file: wkt.FileDescriptorProto, name: string, message: wkt.DescriptorProto): void {
  if (message.options?.messageSetWireFormat) refuse(name, 'is a message set, which is not supported');
  if (file.syntax === 'proto3' && message.extensionRange.length > 0) {
    refuse(name, 'has a range for extensions, which proto3 does not allow');
  }
  const toSpan = (what: string) => (range: { start: number; end: number }) => ({
    first: range.start,
    last: range.end - 1,
    what,
  });
  checkDisjoint(name, [
    ...message.field.map(({ number, name }) => ({ first: number, last: number, what: `the field ${name}` })),
    ...message.reservedRange.map(toSpan('a reserved range')),
    ...message.extensionRange.map(toSpan('a range for extensions')),
  ]);
  checkReservedNames(name, message.reservedName, message.field);

  const members = message.field.filter((field) => isSet(field, 'oneofIndex'));
  const used = new Set(members.map((field) => field.oneofIndex));
  for (const [index, oneof] of message.oneofDecl.entries()) {
    if (!used.delete(index)) refuse(`${name}.${oneof.name}`, 'is a oneof with no fields');
  }
  if (used.size > 0) refuse(name, 'has a field in a oneof that it does not declare');

  if (file.syntax === 'proto3' || file.syntax === 'editions') {
    checkJsonNames(name, message.field, (field) => defaultJsonName(field.name));
    checkJsonNames(name, message.field, (field) => field.jsonName);
  } else {
    const renamed = message.field.filter((field) => field.jsonName !== defaultJsonName(field.name));
    checkJsonNames(name, renamed, (field) => field.jsonName);
  }

  if (!message.options?.mapEntry) return;
  const [key] = message.field;
  if (message.field.map((field) => `${field.name}=${field.number}`).join() !== 'key=1,value=2' || !key) {
    refuse(name, "is a map's entry, and so must have just the fields key = 1 and value = 2");
  }
  if (NOT_MAP_KEYS.includes(key.type)) refuse(name, 'must have an integer, a bool or a string as its key');
}

/** Unlike protoc, this takes a map that is written out as its entry, since Confluent's clients for Java send that. */
function checkMapEntries(scope: Scope): void {
  const used = new Set(scope.message?.field.map((field) => field.typeName));
  for (const entry of scope.messages.filter((message) => message.options?.mapEntry)) {
    const name = qualify(scope.name, entry.name);
    if (!used.has(`.${name}`)) refuse(name, 'has the option map_entry, but is the entry of no map');
  }
}

function checkJsonNames(
  name: string,
  fields: readonly wkt.FieldDescriptorProto[],
  jsonName: (field: wkt.FieldDescriptorProto) => string,
): void {
  const owners = new Map<string, string>();
  for (const field of fields) {
    const other = owners.get(jsonName(field));
    if (other !== undefined) refuse(`${name}.${field.name}`, `has the same JSON name as ${other}`);
    owners.set(jsonName(field), field.name);
  }
}

function checkField(
  file: wkt.FileDescriptorProto,
  scope: Scope,
  field: wkt.FieldDescriptorProto,
  symbols: Symbols,
): void {
  const name = qualify(scope.name, field.name);
  const repeated = field.label === Label.REPEATED;
  if (/^\[.*\]$/s.test(field.jsonName) && field.extendee === '')
    refuse(name, 'has the JSON name of an extension');
  if (field.number >= 19_000 && field.number <= 19_999) {
    refuse(name, 'has a number from 19000 to 19999, which Protobuf keeps for itself');
  }
  if (file.syntax === 'proto3' || file.syntax === 'editions') {
    if (field.label === Label.REQUIRED) refuse(name, 'has the label "required", which only proto2 allows');
    if (field.type === Type.GROUP) refuse(name, 'is a group, which only proto2 allows');
  }

  const type = symbols.get(field.typeName);
  if (type?.kind === 'message' && type.message.options?.mapEntry) {
    if (!repeated || field.extendee !== '' || type.name !== qualify(scope.name, mapEntryName(field.name))) {
      refuse(name, `cannot use ${type.name}, which is the entry of another field's map`);
    }
  }
  if (!isSet(field, 'defaultValue')) return;
  if (file.syntax === 'proto3') refuse(name, 'has a default, which proto3 does not allow');
  if (repeated || type?.kind === 'message')
    refuse(name, 'can have no default, as it is repeated or a message');
  const valid =
    type?.kind === 'enum'
      ? type.enum.value.some(({ name }) => name === field.defaultValue)
      : isValidDefault(field);
  if (!valid) refuse(name, 'has a default that is not of its type');
}

/** A descriptor's default is printed as it is, so it must be one literal and nothing more. */
function isValidDefault({ type, defaultValue }: wkt.FieldDescriptorProto): boolean {
  if (type === Type.STRING) return true;
  if (type === Type.BYTES) return !/["\\\n]/.test(defaultValue.replace(/\\./g, ''));
  try {
    return readLiteral(type, defaultValue) !== '' && /^[\w.+-]+$/.test(defaultValue);
  } catch {
    return false;
  }
}

function checkExtension(
  file: wkt.FileDescriptorProto,
  name: string,
  field: wkt.FieldDescriptorProto,
  symbols: Symbols,
): void {
  const extendee = symbols.get(field.extendee);
  if (extendee?.kind !== 'message') refuse(name, 'extends no message');
  if (field.label === Label.REQUIRED) refuse(name, 'is an extension, and so cannot be required');
  if (file.syntax === 'proto3' && !/^google\.protobuf\.\w+Options$/.test(extendee.name)) {
    refuse(name, 'is an extension, which proto3 allows only for options');
  }
  if (
    !extendee.message.extensionRange.some(({ start, end }) => field.number >= start && field.number < end)
  ) {
    refuse(name, `has the number ${field.number}, which ${extendee.name} does not set aside for extensions`);
  }
}

function checkEnum(file: wkt.FileDescriptorProto, name: string, type: wkt.EnumDescriptorProto): void {
  if (type.value.length === 0) refuse(name, 'is an enum with no values');
  if (file.syntax === 'proto3' || file.syntax === 'editions') checkShortNames(name, type);
  let values = type.value;
  if (type.options?.allowAlias) {
    values = [...new Map(values.map((value) => [value.number, value])).values()];
    if (values.length === type.value.length) refuse(name, 'allows aliases, but has none');
  }
  checkDisjoint(name, [
    ...values.map(({ number, name }) => ({ first: number, last: number, what: `the value ${name}` })),
    ...type.reservedRange.map(({ start, end }) => ({ first: start, last: end, what: 'a reserved range' })),
  ]);
  checkReservedNames(name, type.reservedName, type.value);
}

/** Code generators drop the enum's name from the start of a value's, and write the rest in PascalCase. */
function checkShortNames(name: string, type: wkt.EnumDescriptorProto): void {
  const prefix = new RegExp(`^_*${[...type.name.replaceAll('_', '')].join('_*')}_*(?=[^_])`, 'i');
  const seen = new Map<string, wkt.EnumValueDescriptorProto>();
  for (const value of type.value) {
    const short = defaultJsonName(`_${value.name.replace(prefix, '').toLowerCase()}`);
    const other = seen.get(short);
    if (other && other.number !== value.number) {
      refuse(name, `has the values ${other.name} and ${value.name}, which differ only in case or prefix`);
    }
    seen.set(short, value);
  }
}

function checkDisjoint(name: string, spans: { first: number; last: number; what: string }[]): void {
  spans.sort((a, b) => a.first - b.first);
  for (const [index, span] of spans.entries()) {
    const before = spans[index - 1];
    if (before && before.last >= span.first) {
      refuse(name, `has the number ${span.first} in both ${before.what} and ${span.what}`);
    }
  }
}

function checkReservedNames(
  name: string,
  names: readonly string[],
  members: readonly { name: string }[],
): void {
  const reserved = new Set(names);
  if (reserved.size < names.length) refuse(name, 'reserves a name twice');
  if (!names.every((each) => IDENTIFIER.test(each))) refuse(name, 'reserves something that is not a name');
  for (const member of members) {
    if (reserved.has(member.name)) refuse(`${name}.${member.name}`, 'has a reserved name');
  }
}
