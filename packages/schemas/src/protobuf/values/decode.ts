// Checks a payload and makes its JSON. The library's fromBinary does not serve, as it cuts numbers to fit, ignores wire
// types, lets a later value replace an earlier one, and names no field.

import { WireType } from '@bufbuild/protobuf/wire';
import { SCHEMA_LIMITS } from '../../source.ts';
import { claimOneof } from './encode.ts';
import { Fault, tooLarge, within } from './fault.ts';
import { type FieldLayout, layoutAt, type MessageLayout } from './layout.ts';
import type { Scalar } from './scalars.ts';
import { WireReader } from './wire.ts';

/** The JSON that has been read of each field: of its value, of its items, or of its entries by their keys. */
type Slots = (string | string[] | Map<string, string> | undefined)[];

/** Each message costs time for all the fields that it declares, which a short payload could multiply. */
const MAX_DECLARED_FIELDS = 32 * 1024 * 1024;

/** Checks one payload. The same walk also makes its JSON, so what passes the check can be read. */
export class Decoder {
  readonly #layouts: ReadonlyMap<string, MessageLayout>;
  #input: WireReader;
  /** The characters that the schema's names and defaults add to the JSON. */
  #addedLength = 0;
  #declaredFields = 0;

  constructor(layouts: ReadonlyMap<string, MessageLayout>, input: WireReader) {
    this.#layouts = layouts;
    this.#input = input;
  }

  /**
   * Reads to the input's end, or to the end of the group with the number `group`. `depth` counts the objects and arrays
   * around the message's JSON. The result means nothing unless `wanted` is set.
   */
  message(layout: MessageLayout, wanted: boolean, depth: number, group = 0): string {
    const { fields, wellKnown } = layout;
    const innerDepth = wellKnown ? depth : deeper(depth);
    const render = wanted || layout.isAny || wellKnown?.checks === true;
    this.#declaredFields += fields.length;
    if (this.#declaredFields > MAX_DECLARED_FIELDS) {
      throw new Fault(`is past the limit of ${MAX_DECLARED_FIELDS} fields, set or not, in one value`);
    }
    const slots = this.#readFields(layout, render, innerDepth, group);
    for (const { index, name } of layout.required)
      if (slots[index] === undefined) throw new Fault('is required', name);
    if (wellKnown)
      return render ? wellKnown.toJson(fields.map((field) => jsonOf(field, slots) as string)) : '';
    const unpacked = layout.isAny ? this.#unpackAny(slots, wanted, depth) : undefined;
    if (unpacked !== undefined) return unpacked;

    let json = '';
    for (const field of fields) {
      if (slots[field.index] === undefined && field.absent === undefined) continue;
      this.#add(field.label.length);
      if (render) json += `${json === '' ? '' : ','}${field.label}${jsonOf(field, slots)}`;
    }
    return render ? `{${json}}` : '';
  }

  #readFields(layout: MessageLayout, render: boolean, depth: number, group: number): Slots {
    const input = this.#input;
    const slots: Slots = new Array(layout.fields.length);
    let oneofs: Map<string, string> | undefined;
    while (group !== 0 || input.pos < input.end) {
      const tag = input.read('uint32', 32) as number;
      const number = tag >>> 3;
      const wireType = tag & 7;
      if (group !== 0 && number === group && wireType === WireType.EndGroup) break;
      const field = layout.byNumber.get(number);
      if (field === undefined) throw new Fault(`has the field number ${number}, which ${layout.name} lacks`);
      try {
        if (field.shape === 'list') {
          slots[field.index] ??= [];
          this.#readItems(field, wireType, slots[field.index] as string[], render, deeper(depth));
        } else if (field.shape === 'map') {
          expectWireType(wireType, WireType.LengthDelimited);
          slots[field.index] ??= new Map();
          this.#readEntry(field, slots[field.index] as Map<string, string>, render, deeper(depth));
        } else {
          expectWireType(wireType, field.wireType);
          if (slots[field.index] !== undefined) throw new Fault('comes twice, though it is not repeated');
          slots[field.index] = this.#readValue(field, render, depth);
        }
      } catch (error) {
        throw within(layout.wellKnown ? undefined : field.name, error);
      }
      if (field.oneof !== undefined) {
        oneofs ??= new Map();
        claimOneof(oneofs, field.oneof, field.name);
      }
    }
    return slots;
  }

  #readValue(field: FieldLayout, render: boolean, depth: number): string {
    const input = this.#input;
    if (field.message === undefined) {
      const scalar = field.scalar as Scalar;
      const value = scalar.read(input);
      const json = render || scalar.isNamed ? scalar.toJson(value) : '';
      // One byte can stand for a long name of an enum.
      if (field.wireType === WireType.Varint) this.#add(json.length);
      return json;
    }
    if (field.wireType === WireType.StartGroup)
      return this.message(field.message, render, depth, field.number);
    const outerEnd = input.enter();
    const json = this.message(field.message, render, depth);
    input.end = outerEnd;
    return json;
  }

  /** Numbers may come packed or one by one, whatever the schema says. */
  #readItems(field: FieldLayout, wireType: number, items: string[], render: boolean, depth: number): void {
    const input = this.#input;
    const isPacked =
      wireType === WireType.LengthDelimited && field.wireType !== WireType.LengthDelimited && field.scalar;
    if (!isPacked) expectWireType(wireType, field.wireType);
    const outerEnd = isPacked ? input.enter() : input.end;
    try {
      if (!isPacked) items.push(this.#readValue(field, render, depth));
      else while (input.pos < input.end) items.push(this.#readValue(field, render, depth));
    } catch (error) {
      throw within(items.length, error);
    }
    input.end = outerEnd;
  }

  #readEntry(field: FieldLayout, entries: Map<string, string>, render: boolean, depth: number): void {
    const input = this.#input;
    const keyType = field.mapKey as Scalar;
    const outerEnd = input.enter();
    let key: string | undefined;
    let value: string | undefined;
    try {
      while (input.pos < input.end) {
        const tag = input.read('uint32', 32);
        if (tag === 1 * 8 + keyType.wireType && key === undefined) key = keyType.toJson(keyType.read(input));
        else if (tag === 2 * 8 + field.wireType && value === undefined)
          value = this.#readValue(field, render, depth);
        else throw new Fault("has an entry that is not a key and a value of the map's types");
      }
      key ??= keyType.zero;
      // The input is at the entry's end, so a message that is read here is empty.
      value ??= field.message ? this.message(field.message, render, depth) : (field.scalar as Scalar).zero;
      if (entries.has(key)) throw new Fault('comes twice');
    } catch (error) {
      throw within(key?.startsWith('"') ? JSON.parse(key) : key, error);
    }
    entries.set(key, value);
    input.end = outerEnd;
  }

  /** Returns nothing if the schema lacks the type. The Any is then shown as its two fields, which loses nothing. */
  #unpackAny(slots: Slots, render: boolean, depth: number): string | undefined {
    const [typeUrl = '""', bytes = '""'] = slots as (string | undefined)[];
    const layout = layoutAt(this.#layouts, JSON.parse(typeUrl));
    if (layout === undefined) return undefined;
    // An Any in an Any is copied once more, and so the copies count towards the limit.
    this.#add(bytes.length / 2);
    const outer = this.#input;
    this.#input = new WireReader(Buffer.from(bytes.slice(1, -1), 'base64'));
    const isWrapped = layout.wellKnown !== undefined || layout.isAny;
    const json = this.message(layout, render, isWrapped ? depth + 1 : depth);
    this.#input = outer;
    if (isWrapped) return `{"@type":${typeUrl},"value":${json}}`;
    return `{"@type":${typeUrl}${json === '{}' ? '' : ','}${json.slice(1)}`;
  }

  #add(length: number): void {
    this.#addedLength += length;
    if (this.#addedLength > SCHEMA_LIMITS.maxValueBytes) throw tooLarge();
  }
}

function jsonOf(field: FieldLayout, slots: Slots): string | undefined {
  const slot = slots[field.index] ?? field.absent;
  if (typeof slot !== 'object') return slot;
  if (Array.isArray(slot)) return `[${slot.join(',')}]`;
  let json = '';
  for (const [key, value] of slot)
    json += `${json === '' ? '' : ','}${key[0] === '"' ? key : `"${key}"`}:${value}`;
  return `{${json}}`;
}

function deeper(depth: number): number {
  if (depth >= SCHEMA_LIMITS.maxDepth) throw new Fault(`nests deeper than ${SCHEMA_LIMITS.maxDepth} levels`);
  return depth + 1;
}

function expectWireType(actual: number, expected: number): void {
  if (actual !== expected) throw new Fault(`has the wire type ${actual}, where its type needs ${expected}`);
}
