// Checks a value in Avro's binary encoding, and renders it as plain JSON in the same pass.
// avsc's reader allocates by the count that an array claims, replaces bytes that are not UTF-8, drops the key
// `__proto__`, and names no field when it fails.

import { isUtf8 } from 'node:buffer';
import { renderFloat } from '../exact-json.ts';
import { InvalidValue } from '../format.ts';
import { SCHEMA_LIMITS } from '../source.ts';
import { Input } from './input.ts';
import {
  BIG_DECIMAL_BOUND,
  decimalFault,
  fromTwosComplement,
  MAX_DECIMAL_DIGITS,
  renderDecimal,
  renderUuid,
  UUID,
  UUID_FAULT,
} from './logical-types.ts';
import { Output, SHORT_BYTES } from './output.ts';
import {
  type AvroType,
  type CollectionType,
  type Logical,
  nameOf,
  type RecordType,
  type UnionType,
} from './types.ts';
import { isFloat } from './unions.ts';

/** Nulls and empty records take no bytes, so a few bytes could claim 2^60 of them. */
const MAX_EMPTY_VALUES = 10_000;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;

const json = new Output();

export function checkValue(type: AvroType, payload: Buffer): void {
  new Decoder(payload, undefined).readWhole(type);
}

export function decodeValue(type: AvroType, payload: Buffer): Buffer {
  return json.collect(() => new Decoder(payload, json).readWhole(type));
}

/** Each byte so far allows one more, so that a long array of records may have a null field in each. */
export function limitEmptyValues(
  count: number,
  bytesSoFar: number,
  path: readonly (string | number)[],
): void {
  if (count > MAX_EMPTY_VALUES + bytesSoFar)
    throw new InvalidValue(path, `has more than ${MAX_EMPTY_VALUES} values that take no bytes`);
}

class Decoder {
  readonly #input: Input;
  /** Undefined if the value is only checked. */
  readonly #json: Output | undefined;
  #emptyValues = 0;

  constructor(payload: Buffer, json: Output | undefined) {
    this.#input = new Input(payload);
    this.#json = json;
  }

  readWhole(type: AvroType): void {
    this.#read(type);
    const left = this.#input.bytes.length - this.#input.position;
    if (left > 0) throw this.#input.invalid(`is followed by ${left} more ${left === 1 ? 'byte' : 'bytes'}`);
  }

  #read(type: AvroType): void {
    const input = this.#input;
    const json = this.#json;
    switch (type.kind) {
      case 'string':
        this.#readString(type.logical);
        break;
      case 'int':
      case 'long': {
        const integer = type.kind === 'int' ? input.readInt() : input.readLong();
        json?.addAscii(String(integer));
        break;
      }
      case 'union':
        this.#readUnion(type);
        break;
      case 'record':
        this.#readRecord(type);
        break;
      case 'null':
        json?.addAscii('null');
        break;
      case 'boolean': {
        const byte = input.readByte();
        if (byte > 1) throw input.invalid(`is the byte ${byte}, which is not a boolean`);
        json?.addAscii(byte === 1 ? 'true' : 'false');
        break;
      }
      case 'float': {
        const start = input.skip(4);
        json?.addAscii(renderFloat(input.bytes.readFloatLE(start), 32));
        break;
      }
      case 'double': {
        const start = input.skip(8);
        json?.addAscii(renderFloat(input.bytes.readDoubleLE(start), 64));
        break;
      }
      case 'enum': {
        const symbol = this.#readChoice(type.symbols, 'symbol');
        json?.addAscii(`"${symbol}"`);
        break;
      }
      case 'bytes':
        this.#renderBytes(type.logical, input.skipSized());
        break;
      case 'fixed':
        this.#renderBytes(type.logical, input.skip(type.size));
        break;
      default:
        this.#readCollection(type);
    }
  }

  #readChoice<T>(choices: readonly T[], noun: string): T {
    const index = this.#input.readInt();
    const choice = choices[index];
    if (choice === undefined)
      throw this.#input.invalid(
        `has the ${noun} number ${index}, and its type has 0 to ${choices.length - 1}`,
      );
    return choice;
  }

  /** Returns where the string's bytes start. */
  #readString(logical: Logical | undefined): number {
    const input = this.#input;
    const start = input.skipSized();
    const { bytes, position: end } = input;
    if (logical && !UUID.test(bytes.toString('latin1', start, end))) throw input.invalid(UUID_FAULT);
    const json = this.#json;
    if (end - start < SHORT_BYTES && isPlainAscii(bytes, start, end)) {
      json?.addByte(QUOTE);
      json?.addBytes(bytes, start, end);
      json?.addByte(QUOTE);
    } else {
      if (!isUtf8(bytes.subarray(start, end))) throw input.invalid('is not UTF-8 text');
      json?.addText(JSON.stringify(bytes.toString('utf8', start, end)));
    }
    return start;
  }

  /** The bytes end at the input's position. */
  #renderBytes(logical: Logical | undefined, start: number): void {
    const { bytes, position: end } = this.#input;
    const json = this.#json;
    if (logical === undefined) json?.addAscii(`"${bytes.toString('base64', start, end)}"`);
    else if (logical.name === 'uuid') json?.addAscii(`"${renderUuid(bytes.toString('hex', start, end))}"`);
    else if (logical.name === 'decimal') {
      const unscaled = unscaledBelow(logical.bound, this.#input, start);
      if (unscaled === undefined) throw this.#input.invalid(decimalFault(logical));
      json?.addAscii(renderDecimal(unscaled, logical.scale));
    } else {
      const parts = new Input(bytes.subarray(start, end), this.#input.path);
      const unscaled = unscaledBelow(BIG_DECIMAL_BOUND, parts, parts.skipSized());
      const scale = parts.readInt();
      if (unscaled === undefined || parts.position < parts.bytes.length)
        throw parts.invalid(`must be a big-decimal with at most ${MAX_DECIMAL_DIGITS} digits`);
      json?.addAscii(renderDecimal(unscaled, scale));
    }
  }

  #readUnion(union: UnionType): void {
    const branch = this.#readChoice(union.branches, 'branch');
    if (union.isWrapped ? branch.kind === 'null' : !this.#passesForString(union, branch)) {
      this.#read(branch);
      return;
    }
    this.#open('{');
    this.#json?.addAscii(`"${nameOf(branch)}":`);
    this.#input.path.push(nameOf(branch));
    this.#read(branch);
    this.#input.path.pop();
    this.#json?.addAscii('}');
  }

  /** Whether the next value is NaN or infinite, in a union where "NaN" would be a string. */
  #passesForString(union: UnionType, branch: AvroType): boolean {
    if (!isFloat(branch) || union.indexesByKind.string.length === 0) return false;
    const input = this.#input;
    input.position = input.skip(branch.kind === 'float' ? 4 : 8);
    const { bytes, position } = input;
    return !Number.isFinite(
      branch.kind === 'float' ? bytes.readFloatLE(position) : bytes.readDoubleLE(position),
    );
  }

  #readRecord(record: RecordType): void {
    this.#open('{');
    for (const field of record.fields) {
      this.#json?.addBytes(field.label);
      this.#readMember(field.name, field.type);
    }
    this.#json?.addAscii('}');
  }

  /** An array or a map is a series of blocks. A block with a negative count also gives its size. */
  #readCollection({ kind, items }: CollectionType): void {
    const input = this.#input;
    this.#open(kind === 'array' ? '[' : '{');
    let index = 0;
    for (let count = Number(input.readLong()); count !== 0; count = Number(input.readLong())) {
      const size = count < 0 ? Number(input.readLong()) : undefined;
      const start = input.position;
      for (const end = index + Math.abs(count); index < end; index++) {
        if (index > 0) this.#json?.addAscii(',');
        this.#readMember(kind === 'array' ? index : this.#readKey(), items);
      }
      if (size !== undefined && size !== input.position - start)
        throw input.invalid(`has a block of ${input.position - start} bytes that claims ${size}`);
    }
    this.#json?.addAscii(kind === 'array' ? ']' : '}');
  }

  #readKey(): string {
    const start = this.#readString(undefined);
    this.#json?.addAscii(':');
    return this.#input.bytes.toString('utf8', start, this.#input.position);
  }

  #readMember(step: string | number, type: AvroType): void {
    const input = this.#input;
    const start = input.position;
    input.path.push(step);
    this.#read(type);
    input.path.pop();
    if (input.position === start) limitEmptyValues(++this.#emptyValues, start, input.path);
  }

  /** Levels are counted as in the JSON, so that whatever passes can be written back. */
  #open(bracket: string): void {
    if (this.#input.path.length >= SCHEMA_LIMITS.maxDepth)
      throw this.#input.invalid(`nests deeper than ${SCHEMA_LIMITS.maxDepth} levels`);
    this.#json?.addAscii(bracket);
  }
}

/** Returns the integer between `start` and the input's position, if there is one and its magnitude is below `bound`. */
function unscaledBelow(bound: bigint, { bytes, position }: Input, start: number): bigint | undefined {
  if (start === position) return undefined;
  const unscaled = fromTwosComplement(bytes, start, position);
  return unscaled < bound && -unscaled < bound ? unscaled : undefined;
}

/** Whether JSON takes these bytes as they are. */
function isPlainAscii(bytes: Buffer, start: number, end: number): boolean {
  for (let at = start; at < end; at++) {
    const byte = bytes[at] as number;
    if (byte < 32 || byte > 127 || byte === QUOTE || byte === BACKSLASH) return false;
  }
  return true;
}
