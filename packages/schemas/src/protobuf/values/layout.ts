// What the encoder and the decoder need to know of each message, worked out once. No code is generated from names.

import type { DescEnum, DescExtension, DescField, DescMessage, Registry } from '@bufbuild/protobuf';
import { WireType } from '@bufbuild/protobuf/wire';
import { FeatureSet_FieldPresence as Presence } from '@bufbuild/protobuf/wkt';
import { enumScalar, NULL_VALUE, SCALARS, type Scalar } from './scalars.ts';
import { isAny, type WellKnown, wellKnown } from './well-known.ts';

export interface MessageLayout {
  readonly name: string;
  /** In the order of their declarations, with any extensions last. */
  readonly fields: FieldLayout[];
  readonly byNumber: Map<number, FieldLayout>;
  /** Has each field under its name and under its JSON name. */
  readonly byName: Map<string, FieldLayout>;
  readonly required: FieldLayout[];
  readonly wellKnown: WellKnown | undefined;
  readonly isAny: boolean;
}

export interface FieldLayout {
  readonly name: string;
  /** What comes before the field's value in JSON. */
  readonly label: string;
  readonly number: number;
  readonly index: number;
  readonly oneof: string | undefined;
  readonly shape: 'single' | 'list' | 'map';
  readonly packed: boolean;
  /** The JSON that is shown when a field without presence is not on the wire. */
  readonly absent: string | undefined;
  /** Whether JSON's null is a value of the field, and not the lack of one. */
  readonly takesNull: boolean;
  /** These three describe one value, or one item of a list or a map, which is either a scalar or a message. */
  readonly wireType: number;
  readonly scalar: Scalar | undefined;
  readonly message: MessageLayout | undefined;
  readonly mapKey: Scalar | undefined;
}

/** The schemas that share an imported file also share what is worked out for its types. */
const sharedLayouts = new WeakMap<DescMessage, MessageLayout>();
const enumScalars = new WeakMap<DescEnum, Scalar>();

/** Lays out every message of a registry, by its full name. */
export function layOut(registry: Registry): ReadonlyMap<string, MessageLayout> {
  const types = [...registry];
  const messages = types.filter((type) => type.kind === 'message');
  const extensions = types.filter((type) => type.kind === 'extension');
  const extended = reachingExtensions(messages, extensions);
  const sharedOf = (message: DescMessage) => (extended.has(message) ? undefined : sharedLayouts.get(message));
  const layouts = new Map(
    messages.map((message) => [message.typeName, sharedOf(message) ?? emptyLayout(message)]),
  );
  for (const type of types)
    if (type.kind === 'enum' && !enumScalars.has(type)) enumScalars.set(type, enumScalar(type));

  const add = (owner: DescMessage, field: DescField | DescExtension) => {
    const layout = layouts.get(owner.typeName) as MessageLayout;
    const name = field.kind === 'extension' ? field.jsonName : field.name;
    const shape = field.fieldKind === 'list' || field.fieldKind === 'map' ? field.fieldKind : 'single';
    const scalar =
      field.scalar === undefined ? field.enum && enumScalars.get(field.enum) : SCALARS[field.scalar];
    const isGroup = 'delimitedEncoding' in field && field.delimitedEncoding;
    const zero = { list: '[]', map: '{}', single: scalar?.zero }[shape];
    const typeName = (field.message ?? field.enum)?.typeName;
    const laidOut: FieldLayout = {
      name,
      label: `"${name}":`,
      number: field.number,
      index: layout.fields.length,
      oneof: field.oneof?.name,
      shape,
      packed: field.fieldKind === 'list' && field.packed && scalar !== undefined,
      absent: field.kind === 'field' && field.presence === Presence.IMPLICIT ? zero : undefined,
      takesNull: shape === 'single' && (typeName === NULL_VALUE || typeName === 'google.protobuf.Value'),
      wireType: scalar?.wireType ?? (isGroup ? WireType.StartGroup : WireType.LengthDelimited),
      scalar,
      message: field.message && layouts.get(field.message.typeName),
      mapKey: field.fieldKind === 'map' ? SCALARS[field.mapKey] : undefined,
    };
    layout.fields.push(laidOut);
    layout.byNumber.set(field.number, laidOut);
    // A field's own name wins over another field's JSON name.
    if (!layout.byName.has(field.jsonName)) layout.byName.set(field.jsonName, laidOut);
    layout.byName.set(name, laidOut);
    if (field.presence === Presence.LEGACY_REQUIRED) layout.required.push(laidOut);
  };
  for (const message of messages.filter((message) => !sharedOf(message))) {
    for (const field of message.fields) add(message, field);
    if (!extended.has(message)) sharedLayouts.set(message, layouts.get(message.typeName) as MessageLayout);
  }
  for (const extension of extensions) add(extension.extendee, extension);
  return layouts;
}

/** The messages that are extended, or that can hold one which is. Their layouts depend on the importer. */
function reachingExtensions(
  messages: readonly DescMessage[],
  extensions: readonly DescExtension[],
): Set<DescMessage> {
  const holders = new Map(messages.map((message) => [message, [] as DescMessage[]]));
  for (const holder of messages)
    for (const { message } of holder.fields) if (message) holders.get(message)?.push(holder);
  const reaching = new Set(extensions.map(({ extendee }) => extendee));
  for (const message of reaching) for (const holder of holders.get(message) ?? []) reaching.add(holder);
  return reaching;
}

function emptyLayout(message: DescMessage): MessageLayout {
  return {
    name: message.typeName,
    fields: [],
    byNumber: new Map(),
    byName: new Map(),
    required: [],
    wellKnown: wellKnown(message),
    isAny: isAny(message),
  };
}

/** Finds the message that an Any holds. */
export function layoutAt(
  layouts: ReadonlyMap<string, MessageLayout>,
  typeUrl: string,
): MessageLayout | undefined {
  return layouts.get(typeUrl.slice(typeUrl.lastIndexOf('/') + 1));
}
