// Confluent's rules for Protobuf. Fields are matched by their numbers, and messages by their names.

import {
  type DescEnum,
  type DescField,
  type DescFile,
  type DescMessage,
  ScalarType,
} from '@bufbuild/protobuf';
import { nestedTypes } from '@bufbuild/protobuf/reflect';
import { FeatureSet_FieldPresence as Presence } from '@bufbuild/protobuf/wkt';
import { JSON_CHANGES } from '../format.ts';
import {
  changeOfMeaning,
  extensionNumbersOf,
  fieldNumbersOf,
  renumbered,
  valueNumbersOf,
} from './json-meaning.ts';

const MAX_REASONS = 100;

/** The types in one row are written alike. An enum goes with the first row. */
const SCALAR_FAMILIES = [
  [ScalarType.INT32, ScalarType.INT64, ScalarType.UINT32, ScalarType.UINT64, ScalarType.BOOL],
  [ScalarType.SINT32, ScalarType.SINT64],
  [ScalarType.FIXED32, ScalarType.SFIXED32],
  [ScalarType.FIXED64, ScalarType.SFIXED64],
  [ScalarType.STRING, ScalarType.BYTES],
  [ScalarType.FLOAT],
  [ScalarType.DOUBLE],
];

export function whyCannotRead(reader: DescFile, writer: DescFile, forJson: boolean): string[] {
  const reasons = forJson ? [...compareFilesForJson(reader, writer)] : [];
  const comparedEnums = new Set<string>();
  // The pairs are queued, as messages can refer to each other in circles and in long chains.
  const pairs = new Map<string, [DescMessage, DescMessage]>();
  const compareLater = (read: DescMessage, written: DescMessage) =>
    pairs.set(`${read.typeName} ${written.typeName}`, [read, written]);

  const readable = new Map(messagesOf(reader).map((message) => [localName(message), message]));
  for (const written of messagesOf(writer)) {
    const read = readable.get(localName(written));
    if (read) compareLater(read, written);
    else
      reasons.push(`The message ${localName(written)} is in the writer's schema, but not in the reader's.`);
  }
  for (const [read, written] of pairs.values()) {
    if (reasons.length >= MAX_REASONS) break;
    for (const reason of compareMessages(read, written, compareLater)) reasons.push(reason);
    if (forJson)
      for (const reason of compareMessagesForJson(read, written, comparedEnums)) reasons.push(reason);
  }
  return reasons.slice(0, MAX_REASONS);
}

function* compareFilesForJson(reader: DescFile, writer: DescFile): Generator<string> {
  const [read, written] = [reader.messages[0], writer.messages[0]];
  if (read && written && read.name !== written.name)
    yield `The first message is ${read.name} in the reader's schema, but ${written.name} in the writer's. JSON is written as the first message, so keep it first, and declare a new message below it.`;
  for (const change of renumbered(extensionNumbersOf(reader), extensionNumbersOf(writer)))
    yield `The extension ${change}, ${JSON_CHANGES}.`;
}

function* compareMessagesForJson(
  reader: DescMessage,
  writer: DescMessage,
  comparedEnums: Set<string>,
): Generator<string> {
  for (const change of renumbered(fieldNumbersOf(reader), fieldNumbersOf(writer)))
    yield `The field ${localName(reader)}.${change}, ${JSON_CHANGES}.`;
  const writtenFields = new Map(writer.fields.map((field) => [field.number, field]));
  for (const read of reader.fields) {
    const written = writtenFields.get(read.number);
    if (written === undefined || !typesAgree(read, written)) continue;
    const change = changeOfMeaning(read, written);
    if (change) yield `${place(read)} ${change}, ${JSON_CHANGES}.`;
    if (read.enum && written.enum) yield* compareEnumsForJson(read.enum, written.enum, comparedEnums);
  }
}

function* compareEnumsForJson(reader: DescEnum, writer: DescEnum, compared: Set<string>): Generator<string> {
  const pair = `${reader.typeName} ${writer.typeName}`;
  if (compared.has(pair)) return;
  compared.add(pair);
  for (const change of renumbered(valueNumbersOf(reader), valueNumbersOf(writer)))
    yield `The value ${localName(reader)}.${change}, ${JSON_CHANGES}.`;
}

function* compareMessages(
  reader: DescMessage,
  writer: DescMessage,
  compareLater: (read: DescMessage, written: DescMessage) => void,
): Generator<string> {
  const readFields = new Map(reader.fields.map((field) => [field.number, field]));
  const writtenFields = new Map(writer.fields.map((field) => [field.number, field]));
  for (const read of reader.fields) {
    const written = writtenFields.get(read.number);
    if (isRequired(read) && !isRequired(written))
      yield `${place(read)} is required only in the reader's schema.`;
    if (written === undefined) continue;
    if (!typesAgree(read, written)) {
      yield `${place(read)} is ${describe(read)} in the reader's schema, but ${describe(written)} in the writer's.`;
    } else if (read.message && written.message) compareLater(read.message, written.message);
  }

  const readOneofs = new Set(reader.oneofs.map(({ name }) => name));
  for (const written of writer.fields) {
    const read = readFields.get(written.number);
    if (isRequired(written) && !isRequired(read))
      yield `${place(written)} is required only in the writer's schema.`;
    const oneof = written.oneof?.name;
    if (oneof !== undefined && readOneofs.has(oneof) && read?.oneof?.name !== oneof) {
      yield `${place(written)} is in the oneof ${oneof} only in the writer's schema.`;
    }
  }

  for (const oneof of reader.oneofs) {
    const [first, ...others] = oneof.fields.flatMap(({ number }) => writtenFields.get(number) ?? []);
    const clash = others.find((other) => other.oneof === undefined || other.oneof !== first?.oneof);
    if (first && clash) {
      yield `${place(clash)} shares the oneof ${oneof.name} with ${first.name} in the reader's schema, but the writer can set both.`;
    }
  }
}

function typesAgree(read: DescField, written: DescField): boolean {
  if (familyOf(read) !== familyOf(written)) return false;
  if (read.fieldKind === 'map' || written.fieldKind === 'map') {
    return (
      read.fieldKind === 'map' &&
      written.fieldKind === 'map' &&
      scalarFamily(read.mapKey) === scalarFamily(written.mapKey)
    );
  }
  // A list of numbers may be packed, and a reader of one number cannot unpack it.
  const isNumber = read.message === undefined && familyOf(read) !== scalarFamily(ScalarType.STRING);
  return !isNumber || (read.fieldKind === 'list') === (written.fieldKind === 'list');
}

const scalarFamily = (type: ScalarType): number =>
  SCALAR_FAMILIES.findIndex((family) => family.includes(type));

function familyOf(field: DescField): number | string {
  return field.message ? itemType(field) : scalarFamily(field.scalar ?? ScalarType.INT32);
}

function itemType(field: DescField): string {
  const type = field.message ?? field.enum;
  if (type === undefined) return ScalarType[field.scalar as ScalarType].toLowerCase();
  return `${'delimitedEncoding' in field && field.delimitedEncoding ? 'group ' : ''}${localName(type)}`;
}

function describe(field: DescField): string {
  if (field.fieldKind === 'map') return `map<${ScalarType[field.mapKey].toLowerCase()}, ${itemType(field)}>`;
  return `${field.fieldKind === 'list' ? 'repeated ' : ''}${itemType(field)}`;
}

const isRequired = (field: DescField | undefined): boolean => field?.presence === Presence.LEGACY_REQUIRED;

const place = (field: DescField): string =>
  `The field ${localName(field.parent)}.${field.name} (${field.number})`;

const messagesOf = (file: DescFile): DescMessage[] =>
  [...nestedTypes(file)].filter((type) => type.kind === 'message');

/** A package is not on the wire, and may change. */
function localName(type: { typeName: string; file: DescFile }): string {
  const { package: packageName } = type.file.proto;
  return packageName === '' ? type.typeName : type.typeName.slice(packageName.length + 1);
}
