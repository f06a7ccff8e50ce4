// Turns plain JSON into Avro's binary encoding.
// avsc's writer drops unknown fields, names no field when it fails and has no limit on its output, so it would need
// this same walk before it, only to save the few primitives in output.ts.

import { shorten } from '@highwater/protocol/portable';
import {
  BASE64_FAULT,
  bytesOf,
  decimalOf,
  floatFault,
  floatOf,
  INT32,
  INT64,
  integerFault,
  integerIn,
  isJsonObject,
  SURROGATE_FAULT,
  unscaledOf,
} from '../exact-json.ts';
import { InvalidValue } from '../format.ts';
import { limitEmptyValues } from './decode.ts';
import {
  daysOf,
  decimalFault,
  MAX_DECIMAL_DIGITS,
  textAlternativeOf,
  timestampOf,
  toTwosComplement,
  UUID,
  UUID_FAULT,
} from './logical-types.ts';
import { Output } from './output.ts';
import type { AvroType, FixedType, Logical, PrimitiveType, RecordType, UnionType } from './types.ts';
import { branchesFor, wrappedBranchOf } from './unions.ts';

/** A whole big-decimal is stored with a scale of 0, unless it ends in more zeros than this. */
const MAX_SPELT_ZEROS = 100;

const output = new Output();
const bigDecimal = new Output();

/** Takes what `parseExactJson` returned. The result is still to be checked, since defaults are copied into it unseen. */
export function encodeValue(type: AvroType, value: unknown): Buffer {
  return output.collect(() => new Encoder().write(type, value));
}

class Encoder {
  readonly #path: (string | number)[] = [];
  #emptyValues = 0;

  write(type: AvroType, value: unknown): void {
    switch (type.kind) {
      case 'string':
        if (typeof value !== 'string') throw this.#invalid(type.logical ? UUID_FAULT : 'must be a string');
        this.#writeString(value);
        break;
      case 'int':
      case 'long':
        this.#writeInteger(type, value);
        break;
      case 'union':
        this.#writeUnion(type, value);
        break;
      case 'record':
        this.#writeRecord(type, this.#objectOf(value));
        break;
      case 'null':
        if (value !== null) throw this.#invalid('must be null');
        break;
      case 'boolean':
        if (typeof value !== 'boolean') throw this.#invalid('must be true or false');
        output.addByte(value ? 1 : 0);
        break;
      case 'float':
      case 'double': {
        const bits = type.kind === 'float' ? 32 : 64;
        const float = floatOf(value, bits);
        if (float === undefined) throw this.#invalid(floatFault(bits));
        output.addFloat(float, bits);
        break;
      }
      case 'enum': {
        const index = type.indexes.get(value as string);
        if (index === undefined) throw this.#invalid(`must be one of ${shorten(type.symbols.join(', '))}`);
        output.addLong(index);
        break;
      }
      case 'bytes':
        output.addSized(this.#bytesOf(type.logical, value));
        break;
      case 'fixed':
        this.#writeFixed(type, this.#bytesOf(type.logical, value));
        break;
      case 'array':
        this.#writeArray(type.items, value);
        break;
      case 'map':
        this.#writeMap(type.items, this.#objectOf(value));
    }
  }

  #invalid(fault: string, ...steps: string[]): InvalidValue {
    return new InvalidValue([...this.#path, ...steps], fault);
  }

  #objectOf(value: unknown): Record<string, unknown> {
    if (!isJsonObject(value)) throw this.#invalid('must be an object');
    return value;
  }

  #writeMember(step: string | number, type: AvroType, value: unknown): void {
    this.#path.push(step);
    this.write(type, value);
    this.#path.pop();
  }

  #writeString(text: string): void {
    if (!text.isWellFormed()) throw this.#invalid(SURROGATE_FAULT);
    output.addString(text);
  }

  #writeInteger({ kind, logical }: PrimitiveType, value: unknown): void {
    if (typeof value === 'number' && (kind === 'int' ? (value | 0) === value : Number.isSafeInteger(value))) {
      output.addLong(value);
      return;
    }
    const range = kind === 'int' ? INT32 : INT64;
    let time: bigint | undefined;
    if (typeof value === 'string' && logical)
      time = logical.name === 'timestamp' ? timestampOf(value, logical) : daysOf(value);
    const integer = integerIn(time === undefined ? value : String(time), range);
    if (integer === undefined) throw this.#invalid(integerFault(range) + textAlternativeOf(logical));
    output.addBigLong(integer);
  }

  #bytesOf(logical: Logical | undefined, value: unknown): Buffer {
    if (logical === undefined) {
      const bytes = bytesOf(value);
      if (bytes === undefined) throw this.#invalid(BASE64_FAULT);
      return bytes;
    }
    if (logical.name === 'uuid') {
      if (typeof value !== 'string' || !UUID.test(value)) throw this.#invalid(UUID_FAULT);
      return Buffer.from(value.replaceAll('-', ''), 'hex');
    }
    if (logical.name !== 'decimal') return this.#bigDecimalOf(value);
    const decimal = decimalOf(value);
    const unscaled = decimal && unscaledOf(decimal, logical.scale, logical.precision);
    if (unscaled === undefined) throw this.#invalid(decimalFault(logical));
    return toTwosComplement(unscaled);
  }

  /** A big-decimal's bytes hold a `bytes` with the unscaled number, and then an `int` with the scale. */
  #bigDecimalOf(value: unknown): Buffer {
    const decimal = decimalOf(value);
    const { exponent = 0, digits = '' } = decimal ?? {};
    const isSpelt =
      exponent >= 0 && exponent <= Math.min(MAX_SPELT_ZEROS, MAX_DECIMAL_DIGITS - digits.length);
    const scale = isSpelt ? 0 : -exponent;
    const unscaled =
      decimal && (scale | 0) === scale ? unscaledOf(decimal, scale, MAX_DECIMAL_DIGITS) : undefined;
    if (unscaled === undefined)
      throw this.#invalid(
        `must be a decimal with at most ${MAX_DECIMAL_DIGITS} digits and a 32-bit exponent`,
      );
    return bigDecimal.collect(() => {
      bigDecimal.addSized(toTwosComplement(unscaled));
      bigDecimal.addLong(scale);
    });
  }

  #writeFixed({ logical, size }: FixedType, bytes: Buffer): void {
    if (logical?.name === 'decimal') output.addRepeated(bytes.readInt8(0) < 0 ? 255 : 0, size - bytes.length);
    else if (bytes.length !== size) throw this.#invalid(`must have ${size} bytes, and has ${bytes.length}`);
    output.addBytes(bytes);
  }

  #writeArray(items: AvroType, value: unknown): void {
    if (!Array.isArray(value)) throw this.#invalid('must be an array');
    if (value.length > 0) output.addLong(value.length);
    for (let index = 0; index < value.length; index++) this.#writeMember(index, items, value[index]);
    output.addByte(0);
  }

  #writeMap(items: AvroType, object: Record<string, unknown>): void {
    const keys = Object.keys(object);
    if (keys.length > 0) output.addLong(keys.length);
    for (const key of keys) {
      this.#path.push(key);
      this.#writeString(key);
      this.write(items, object[key]);
      this.#path.pop();
    }
    output.addByte(0);
  }

  #writeRecord(record: RecordType, object: Record<string, unknown>): void {
    // An unknown field is reported before a missing one, since a misspelt name is both.
    const keys = Object.keys(object);
    let isInOrder = keys.length === record.fields.length;
    for (let index = 0; isInOrder && index < keys.length; index++)
      isInOrder = keys[index] === record.fields[index]?.name;
    const unknown = isInOrder ? undefined : keys.find((key) => !record.fieldsByName.has(key));
    if (unknown !== undefined) throw this.#invalid(`is not a field of ${shorten(record.name)}`, unknown);

    for (const { name, type, defaultJson, defaultBytes } of record.fields) {
      if (isInOrder || Object.hasOwn(object, name)) this.#writeMember(name, type, object[name]);
      else if (defaultBytes) this.#writeDefault(defaultBytes);
      else if (defaultJson === undefined) throw this.#invalid('is required', name);
      else throw this.#invalid('is required, since its default in the schema does not fit its type', name);
    }
  }

  /** The output's limit does not stop millions of `{}` that each stand for thousands of nulls. */
  #writeDefault(bytes: Buffer): void {
    if (bytes.length === 0) limitEmptyValues(++this.#emptyValues, output.length, this.#path);
    output.addBytes(bytes);
  }

  #writeUnion(union: UnionType, value: unknown): void {
    const name = isJsonObject(value) ? wrappedBranchOf(union, value) : undefined;
    const indexes = name === undefined ? branchesFor(union, value) : [union.indexesByName.get(name)];
    const [index] = indexes;
    if (index === undefined || indexes.length > 1) throw this.#invalid(unionFault(union, indexes));
    const branch = union.branches[index] as AvroType;
    output.addLong(index);
    if (name === undefined) this.write(branch, value);
    else this.#writeMember(name, branch, (value as Record<string, unknown>)[name]);
  }
}

function unionFault(union: UnionType, fitting: readonly (number | undefined)[]): string {
  const names = [...union.indexesByName.keys()];
  if (fitting.length === 0) return `must be of one of the types ${shorten(names.join(', '))}`;
  const rivals = names.filter((_, index) => fitting.includes(index));
  return `must name its type, as in {"${shorten(rivals[0] ?? '')}": …}, since it could be ${shorten(rivals.join(' or '))}`;
}
