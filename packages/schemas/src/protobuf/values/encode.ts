import { ScalarType } from '@bufbuild/protobuf';
import { isJsonObject } from '../../exact-json.ts';
import { Fault, within } from './fault.ts';
import { type FieldLayout, layoutAt, type MessageLayout } from './layout.ts';
import { SCALARS, type Scalar } from './scalars.ts';
import { WIRE, WireWriter } from './wire.ts';

type Layouts = ReadonlyMap<string, MessageLayout>;

const output = new WireWriter();

/** Writes parsed JSON as the file's first message, whose message indexes are a single 0. */
export function encodePayload(layouts: Layouts, layout: MessageLayout, value: unknown): Buffer {
  try {
    output.varint(0);
    writeMessage(layouts, layout, value);
    return output.finish();
  } finally {
    output.reset();
  }
}

function writeMessage(layouts: Layouts, layout: MessageLayout, value: unknown): void {
  const object = layout.wellKnown ? layout.wellKnown.toFields(value) : value;
  if (!isJsonObject(object)) throw new Fault('must be an object');
  if (layout.isAny && Object.hasOwn(object, '@type')) {
    writeAny(layouts, object);
    return;
  }
  for (const { field, item } of membersOf(layout, object)) {
    try {
      if (field.shape === 'single') writeSingle(layouts, field, item);
      else if (field.shape === 'list') writeList(layouts, field, item);
      else writeMap(layouts, field, item);
    } catch (error) {
      throw within(layout.wellKnown ? undefined : field.name, error);
    }
  }
}

/** Returns the fields that an object sets, in the order of their numbers. */
function membersOf(layout: MessageLayout, object: Record<string, unknown>) {
  const members: { field: FieldLayout; item: unknown }[] = [];
  let oneofs: Map<string, string> | undefined;
  let lastNumber = 0;
  let inOrder = true;
  for (const key of Object.keys(object)) {
    const field = layout.byName.get(key);
    if (field === undefined) throw new Fault(`is not a field of ${layout.name}`, key);
    const item = object[key];
    if (key !== field.name && Object.hasOwn(object, field.name))
      throw new Fault(`is also given as ${key}`, field.name);
    if (item === null && !field.takesNull) continue;
    if (field.oneof !== undefined) {
      oneofs ??= new Map();
      claimOneof(oneofs, field.oneof, field.name);
    }
    members.push({ field, item });
    inOrder &&= field.number > lastNumber;
    lastNumber = field.number;
  }
  if (layout.required.length > 0) {
    const given = new Set(members.map(({ field }) => field));
    const missing = layout.required.find((field) => !given.has(field));
    if (missing) throw new Fault('is required', missing.name);
  }
  return inOrder ? members : members.sort((a, b) => a.field.number - b.field.number);
}

/** Notes which member of a oneof is set, and refuses a second one. */
export function claimOneof(claimed: Map<string, string>, oneof: string, member: string): void {
  const other = claimed.get(oneof);
  if (other !== undefined)
    throw new Fault(`cannot be set with ${other}, as both are in the oneof ${oneof}`, member);
  claimed.set(oneof, member);
}

function writeSingle(layouts: Layouts, field: FieldLayout, value: unknown): void {
  const tagStart = output.length;
  output.varint(field.number * 8 + field.wireType);
  const start = output.length;
  writeUntagged(layouts, field, value);
  if (field.absent === undefined) return;
  // A field without presence is left out at its default, which in every type is written as zeros.
  for (let offset = start; offset < output.length; offset++) if (output.bytes[offset] !== 0) return;
  output.length = tagStart;
}

function writeUntagged(layouts: Layouts, field: FieldLayout, value: unknown): void {
  if (field.message === undefined) (field.scalar as Scalar).write(output, value);
  else if (field.wireType === WIRE.startGroup) {
    writeMessage(layouts, field.message, value);
    output.varint(field.number * 8 + WIRE.endGroup);
  } else {
    const start = output.open();
    writeMessage(layouts, field.message, value);
    output.close(start);
  }
}

function writeList(layouts: Layouts, field: FieldLayout, list: unknown): void {
  if (!Array.isArray(list)) throw new Fault('must be an array');
  if (list.length === 0) return;
  if (field.packed) output.varint(field.number * 8 + WIRE.delimited);
  const start = field.packed ? output.open() : 0;
  let index = 0;
  try {
    for (; index < list.length; index++) {
      if (!field.packed) output.varint(field.number * 8 + field.wireType);
      writeUntagged(layouts, field, list[index]);
    }
  } catch (error) {
    throw within(index, error);
  }
  if (field.packed) output.close(start);
}

function writeMap(layouts: Layouts, field: FieldLayout, map: unknown): void {
  if (!isJsonObject(map)) throw new Fault('must be an object');
  const keyType = field.mapKey as Scalar;
  for (const key of Object.keys(map)) {
    try {
      output.varint(field.number * 8 + WIRE.delimited);
      const start = output.open();
      output.varint(1 * 8 + keyType.wireType);
      keyType.write(output, keyType === SCALARS[ScalarType.STRING] ? key : unquoteKey(key));
      output.varint(2 * 8 + field.wireType);
      writeUntagged(layouts, field, map[key]);
      output.close(start);
    } catch (error) {
      throw within(key, error);
    }
  }
}

/** Only one spelling of a number is taken, so that two keys cannot become the same one. */
function unquoteKey(key: string): string | boolean {
  if (key === 'true' || key === 'false') return key === 'true';
  if (!/^(0|-?[1-9]\d*)$/.test(key)) throw new Fault("has a key that is not of the map's type");
  return key;
}

function writeAny(layouts: Layouts, object: Record<string, unknown>): void {
  const { '@type': typeUrl, ...fields } = object;
  const layout = typeof typeUrl === 'string' ? layoutAt(layouts, typeUrl) : undefined;
  if (layout === undefined) throw new Fault('must name a message of the schema or of its imports', '@type');
  const isWrapped = layout.wellKnown !== undefined || layout.isAny;
  if (isWrapped && Object.keys(fields).join() !== 'value')
    throw new Fault('must have just "@type" and "value"');
  output.varint(1 * 8 + WIRE.delimited);
  SCALARS[ScalarType.STRING].write(output, typeUrl);
  output.varint(2 * 8 + WIRE.delimited);
  const start = output.open();
  try {
    writeMessage(layouts, layout, isWrapped ? fields.value : fields);
  } catch (error) {
    throw within(isWrapped ? 'value' : undefined, error);
  }
  output.close(start);
}
