// Writes JSON with the library's writer. Its fromJson and toBinary do not serve, as they name no path, and a long chain
// of messages overflows their stack, after which toBinary leaves fields out.

import { ScalarType } from '@bufbuild/protobuf';
import type { ScalarValue } from '@bufbuild/protobuf/reflect';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { isJsonObject } from '../../exact-json.ts';
import { SCHEMA_LIMITS } from '../../source.ts';
import { Fault, tooLarge, within } from './fault.ts';
import { type FieldLayout, layoutAt, type MessageLayout } from './layout.ts';
import { SCALARS, type Scalar } from './scalars.ts';

type Layouts = ReadonlyMap<string, MessageLayout>;

const STRING = SCALARS[ScalarType.STRING];

/** One writer serves many values, as a new one costs more than a small value does. It never shrinks. */
let output = new BinaryWriter();
const MAX_KEPT_BYTES = 256 * 1024;

/** Writes parsed JSON as the file's first message, whose message indexes are a single 0. */
export function encodePayload(layouts: Layouts, layout: MessageLayout, value: unknown): Buffer {
  let payload: Uint8Array | undefined;
  try {
    output.uint32(0);
    writeMessage(layouts, layout, value);
    payload = output.finish();
  } finally {
    if (payload === undefined || payload.length > MAX_KEPT_BYTES) output = new BinaryWriter();
  }
  if (payload.length > SCHEMA_LIMITS.maxValueBytes) throw tooLarge();
  return Buffer.from(payload);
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
      if (field.shape === 'single') writeValue(layouts, field, field.number, item);
      else if (field.shape === 'list') writeList(layouts, field, item);
      else writeMap(layouts, field, item);
    } catch (error) {
      throw within(layout.wellKnown ? undefined : field.name, error);
    }
  }
}

function writeValue(layouts: Layouts, field: FieldLayout, number: number, json: unknown): void {
  if (field.scalar) {
    const value = field.scalar.fromJson(json);
    if (field.shape === 'single' && field.absent !== undefined && isZero(value)) return;
    if (!field.packed) output.tag(number, field.wireType);
    output[field.scalar.keyword](value as never);
    return;
  }
  const isGroup = field.wireType === WireType.StartGroup;
  output.tag(number, field.wireType);
  if (!isGroup) output.fork();
  writeMessage(layouts, field.message as MessageLayout, json);
  if (isGroup) output.tag(number, WireType.EndGroup);
  else output.join();
}

function writeList(layouts: Layouts, field: FieldLayout, list: unknown): void {
  if (!Array.isArray(list)) throw new Fault('must be an array');
  if (list.length === 0) return;
  if (field.packed) output.tag(field.number, WireType.LengthDelimited).fork();
  for (const [index, item] of list.entries()) {
    try {
      writeValue(layouts, field, field.number, item);
    } catch (error) {
      throw within(index, error);
    }
  }
  if (field.packed) output.join();
}

function writeMap(layouts: Layouts, field: FieldLayout, map: unknown): void {
  if (!isJsonObject(map)) throw new Fault('must be an object');
  const keyType = field.mapKey as Scalar;
  for (const key of Object.keys(map)) {
    try {
      output.tag(field.number, WireType.LengthDelimited).fork().tag(1, keyType.wireType);
      output[keyType.keyword](keyType.fromJson(keyType === STRING ? key : unquoteKey(key)) as never);
      writeValue(layouts, field, 2, map[key]);
      output.join();
    } catch (error) {
      throw within(key, error);
    }
  }
}

function writeAny(layouts: Layouts, { '@type': typeUrl, ...fields }: Record<string, unknown>): void {
  const layout = typeof typeUrl === 'string' ? layoutAt(layouts, typeUrl) : undefined;
  if (layout === undefined) throw new Fault('must name a message of the schema or of its imports', '@type');
  const isWrapped = layout.wellKnown !== undefined || layout.isAny;
  if (isWrapped && Object.keys(fields).join() !== 'value')
    throw new Fault('must have just "@type" and "value"');
  output.tag(1, WireType.LengthDelimited).string(STRING.fromJson(typeUrl) as string);
  output.tag(2, WireType.LengthDelimited).fork();
  try {
    writeMessage(layouts, layout, isWrapped ? fields.value : fields);
  } catch (error) {
    throw within(isWrapped ? 'value' : undefined, error);
  }
  output.join();
}

/** A field without presence is left out at its default, which -0.0 is not. */
const isZero = (value: ScalarValue): boolean =>
  typeof value === 'number' ? Object.is(value, 0) : value instanceof Uint8Array ? value.length === 0 : !value;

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

/** Only one spelling of a number is taken, so that two keys cannot become the same one. */
function unquoteKey(key: string): string | boolean {
  if (key === 'true' || key === 'false') return key === 'true';
  if (!/^(0|-?[1-9]\d*)$/.test(key)) throw new Fault("has a key that is not of the map's type");
  return key;
}
