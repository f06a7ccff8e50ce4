// Checks and encodes fields' defaults. They are in the specification's own JSON, in which bytes are Latin-1 text, a
// logical type is its underlying type, and a union's value belongs to the first branch that it fits.
// avsc refuses the whole schema if a default is a long past 2^53, is of a union's later branch, or does not fit.

import { shorten } from '@highwater/protocol/portable';
import { floatOf, INT32, INT64, integerIn, isJsonObject } from '../exact-json.ts';
import { InvalidValue, invalidSchema } from '../format.ts';
import { SCHEMA_LIMITS } from '../source.ts';
import { Output } from './output.ts';
import type { AvroType, Field, RecordType } from './types.ts';

/** Unions of records within each other can take exponential time to match, and defaults of defaults exponential space. */
const MAX_STEPS = 1_000_000;
const MAX_BYTES = SCHEMA_LIMITS.maxSourceBytes;
/** Strings are charged by their length, since each branch of a union may scan the same one. */
const CHARACTERS_PER_STEP = 16;

const output = new Output();

/**
 * Sets `defaultBytes` in each field whose default fits its type, or throws `invalidSchema` at a limit. Confluent's
 * registry takes a default that does not fit, and so serializers register many a schema that has one.
 */
export function encodeDefaults(records: readonly RecordType[]): void {
  const encoder = new DefaultEncoder();
  let totalBytes = 0;
  for (const record of records) {
    for (const field of record.fields) {
      if (field.defaultJson === undefined) continue;
      field.defaultBytes = encoder.encode(record, field);
      totalBytes += field.defaultBytes?.length ?? 0;
      if (totalBytes > MAX_BYTES)
        throw invalidSchema(`The schema's defaults take more than ${MAX_BYTES} bytes.`);
    }
  }
}

class DefaultEncoder {
  #steps = 0;

  encode(record: RecordType, field: Field): Buffer | undefined {
    try {
      let fits = false;
      const bytes = output.collect(() => {
        fits = this.#write(field.type, field.defaultJson, 0);
        if (!fits) output.length = 0;
      });
      return fits ? bytes : undefined;
    } catch (error) {
      if (!(error instanceof InvalidValue)) throw error;
      throw invalidSchema(
        `In the field ${shorten(`${record.name}.${field.name}`)}, the default ${error.message}.`,
      );
    }
  }

  #spend(steps: number): void {
    this.#steps += steps;
    if (this.#steps > MAX_STEPS)
      throw new InvalidValue([], `takes the schema past ${MAX_STEPS} steps to check`);
  }

  /** Returns whether the value fits. If it does not, a part of it may have been written. */
  #write(type: AvroType, value: unknown, depth: number): boolean {
    this.#spend(typeof value === 'string' ? 1 + value.length / CHARACTERS_PER_STEP : 1);
    if (depth > SCHEMA_LIMITS.maxDepth)
      throw new InvalidValue([], `contains itself, or nests deeper than ${SCHEMA_LIMITS.maxDepth} levels`);
    switch (type.kind) {
      case 'union': {
        const start = output.length;
        return type.branches.some((branch, index) => {
          output.length = start;
          output.addLong(index);
          return this.#write(branch, value, depth);
        });
      }
      case 'record':
        return isJsonObject(value) && type.fields.every((field) => this.#writeField(field, value, depth + 1));
      case 'array':
        return Array.isArray(value) && writeBlock(value, (item) => this.#write(type.items, item, depth + 1));
      case 'map': {
        if (!isJsonObject(value)) return false;
        const keys = Object.keys(value);
        this.#spend(keys.length);
        return writeBlock(keys, (key) => {
          this.#spend(key.length / CHARACTERS_PER_STEP);
          output.addString(key);
          return key.isWellFormed() && this.#write(type.items, value[key], depth + 1);
        });
      }
      default:
        return writeScalar(type, value);
    }
  }

  #writeField({ name, type, defaultJson }: Field, record: Record<string, unknown>, depth: number): boolean {
    const value = Object.hasOwn(record, name) ? record[name] : defaultJson;
    return value !== undefined && this.#write(type, value, depth);
  }
}

function writeBlock<T>(items: readonly T[], write: (item: T) => boolean): boolean {
  if (items.length > 0) output.addLong(items.length);
  const fits = items.every(write);
  output.addByte(0);
  return fits;
}

function writeScalar(type: AvroType, value: unknown): boolean {
  switch (type.kind) {
    case 'boolean':
      output.addByte(value ? 1 : 0);
      return typeof value === 'boolean';
    case 'int':
    case 'long': {
      const integer =
        typeof value === 'string' ? undefined : integerIn(value, type.kind === 'int' ? INT32 : INT64);
      output.addBigLong(integer ?? 0n);
      return integer !== undefined;
    }
    case 'float':
    case 'double': {
      const bits = type.kind === 'float' ? 32 : 64;
      const float = floatOf(value, bits);
      output.addFloat(float ?? 0, bits);
      return float !== undefined;
    }
    case 'enum': {
      const index = type.indexes.get(value as string);
      output.addLong(index ?? 0);
      return index !== undefined;
    }
    case 'string':
      if (typeof value !== 'string') return false;
      output.addString(value);
      return value.isWellFormed();
    case 'bytes':
    case 'fixed':
      if (typeof value !== 'string' || /[\u0100-\uffff]/.test(value)) return false;
      if (type.kind === 'bytes') output.addLong(value.length);
      output.addBytes(Buffer.from(value, 'latin1'));
      return type.kind !== 'fixed' || value.length === type.size;
    default:
      return value === null;
  }
}
