import {
  HighwaterError,
  messageOf,
  type NewRecord,
  NO_HEADERS,
  NO_TIMESTAMP,
} from '@highwater/protocol/portable';
import { isThenable, isWholeNumber, notAsync, shown } from '../checks.ts';
import type { OptionNames } from '../option-names.ts';
import type { AsyncSerializer, Serializer } from '../serialization.ts';
import { textOf } from '../utf8.ts';
import type { HeaderValue, ProducerRecord, RecordHeader } from './types.ts';

/** The most that lengths and deltas add in a stored batch. */
const RECORD_FRAMING_BYTES = 36;
const HEADER_FRAMING_BYTES = 10;
/** The most that a request adds around a record's members: its own body, the braces and the partition. */
const REQUEST_FRAMING_BYTES = 40;

/** `offset` is ignored, so that a record that was read can be sent as it is. */
export const RECORD_FIELDS: OptionNames<ProducerRecord & { offset: number }> = {
  topic: true,
  value: true,
  key: true,
  headers: true,
  partition: true,
  timestamp: true,
  offset: true,
};

export interface EncodedRecord {
  /** Its JSON members, less the partition. */
  readonly members: string;
  readonly keyBytes: Uint8Array | null;
  /** No less than it takes in a stored batch, and in a request. */
  readonly storedBytes: number;
  readonly requestBytes: number;
}

type Part = 'key' | 'value';

/**
 * Checks a record and serializes it. It takes a copy, so the caller may change or reuse what it passed.
 * The result is a promise only if a serializer's is.
 */
export function toRecordBytes<Value, Key>(
  record: ProducerRecord<Value, Key>,
  keySerializer: AsyncSerializer<Key>,
  valueSerializer: AsyncSerializer<Value>,
): NewRecord | Promise<NewRecord> {
  checkFields(record);
  const headers = record.headers ? listOf(record.headers).map(headerBytesOf) : NO_HEADERS;
  const timestampMs = record.timestamp ?? NO_TIMESTAMP;
  const key = serializeToBytes('key', record.key ?? null, keySerializer);
  // The value's serializer may throw before anything awaits the key.
  if (key instanceof Promise) key.catch(() => {});
  const value = serializeToBytes('value', record.value, valueSerializer);
  if (key instanceof Promise || value instanceof Promise)
    return Promise.all([key, value]).then(([key, value]) => ({ key, value, headers, timestampMs }));
  return { key, value, headers, timestampMs };
}

/** The same for a JSON body, which is what a transaction takes. The serializers must be synchronous. */
export function encodeRecord<Value, Key>(
  record: ProducerRecord<Value, Key>,
  keySerializer: Serializer<Key>,
  valueSerializer: Serializer<Value>,
): EncodedRecord {
  checkFields(record);
  const key = serializeNow('key', record.key ?? null, keySerializer);
  const value = serializeNow('value', record.value, valueSerializer);

  let members = member('value', value, ',"valueFormat":"text"');
  let storedBytes = RECORD_FRAMING_BYTES + sizeOf(value);
  if (key !== null) members += `,${member('key', key)}`;
  storedBytes += sizeOf(key);
  if (record.timestamp !== undefined) members += `,"timestamp":${record.timestamp}`;
  if (record.headers) {
    const headers = listOf(record.headers).map((header) => {
      const json = `{${member('key', header.key)},${member('value', header.value)}}`;
      storedBytes += HEADER_FRAMING_BYTES + sizeOf(header.key) + sizeOf(header.value);
      return json;
    });
    members += `,"headers":[${headers.join(',')}]`;
  }
  const requestBytes = REQUEST_FRAMING_BYTES + Buffer.byteLength(members);
  return { members, keyBytes: key === null ? null : Buffer.from(key), storedBytes, requestBytes };
}

/** `encodeRecord` for serializers that may be async. The result is a promise only if one of theirs is. */
export function encodeRecordAsync<Value, Key>(
  record: ProducerRecord<Value, Key>,
  keySerializer: AsyncSerializer<Key>,
  valueSerializer: AsyncSerializer<Value>,
): EncodedRecord | Promise<EncodedRecord> {
  const encode = ({ key, value, headers, timestampMs }: NewRecord): EncodedRecord => {
    const listed = headers.map((header) => ({
      key: compact(header.key) as string,
      value: compact(header.value),
    }));
    const timestamp = timestampMs === NO_TIMESTAMP ? undefined : timestampMs;
    const parts = {
      key: compact(key),
      value: compact(value),
      headers: listed.length > 0 ? listed : undefined,
    };
    return encodeRecord({ topic: record.topic, timestamp, ...parts }, asItIs, asItIs);
  };
  const bytes = toRecordBytes(record, keySerializer, valueSerializer);
  return bytes instanceof Promise ? bytes.then(encode) : encode(bytes);
}

function asItIs(data: string | Uint8Array): string | Uint8Array {
  return data;
}

/** Text takes less room in JSON than base64 does. */
function compact(bytes: Buffer | null): HeaderValue {
  return bytes && (textOf(bytes, 0, bytes.length) ?? bytes);
}

function checkFields({ value, partition, timestamp }: ProducerRecord<unknown, unknown>): void {
  if (value === undefined) throw invalid('The record has no value. Use null for a tombstone.');
  checkWholeNumber('partition', partition);
  checkWholeNumber('timestamp', timestamp);
}

function checkWholeNumber(name: string, value: number | undefined): void {
  if (value !== undefined && !isWholeNumber(value))
    throw invalid(`The record's ${name} is ${shown(value)}. Use a whole number from 0 up.`);
}

function serializeToBytes<T>(
  part: Part,
  data: T | null,
  serializer: AsyncSerializer<T>,
): Buffer | null | Promise<Buffer | null> {
  if (data === null) return null;
  let result: ReturnType<AsyncSerializer<T>>;
  try {
    result = serializer(data);
  } catch (cause) {
    throw notSerializable(part, cause);
  }
  if (typeof result === 'string' || !isThenable(result)) return bytesOf(part, checkResult(part, result));
  return Promise.resolve(result).then(
    (serialized) => bytesOf(part, checkResult(part, serialized)),
    (cause) => Promise.reject(notSerializable(part, cause)),
  );
}

function serializeNow<T>(part: Part, data: T | null, serializer: Serializer<T>): HeaderValue {
  if (data === null) return null;
  let result: unknown;
  try {
    result = notAsync(serializer(data), `${part}Serializer`);
  } catch (cause) {
    throw notSerializable(part, cause);
  }
  return checkResult(part, result);
}

function checkResult(part: Part, result: unknown): string | Uint8Array {
  if (typeof result === 'string' || result instanceof Uint8Array) return result;
  throw notSerializable(
    part,
    new TypeError(`${part}Serializer gave ${typeof result}, not a string or a Uint8Array`),
  );
}

function notSerializable(part: Part, cause: unknown): HighwaterError {
  return invalid(`The record's ${part} cannot be serialized: ${messageOf(cause)}`, { cause });
}

function listOf(headers: NonNullable<ProducerRecord['headers']>): readonly RecordHeader[] {
  if (Array.isArray(headers)) return headers;
  if (typeof headers !== 'object')
    throw invalid(`The record's headers are a ${typeof headers}, not a list, an object or a Map.`);
  // A Map has no properties to list, and neither has fetch's Headers.
  const entries =
    Symbol.iterator in headers ? [...(headers as ReadonlyMap<string, HeaderValue>)] : Object.entries(headers);
  return entries.map(([key, value]) => ({ key, value }));
}

function member(name: Part, data: HeaderValue, afterText = ''): string {
  if (data === null) return `"${name}":null`;
  if (data instanceof Uint8Array) {
    const base64 = Buffer.from(data.buffer, data.byteOffset, data.length).toString('base64');
    return `"${name}":"${base64}","${name}Format":"base64"`;
  }
  checkText(name, data);
  return `"${name}":${JSON.stringify(data)}${afterText}`;
}

function headerBytesOf({ key, value }: RecordHeader): NewRecord['headers'][number] {
  if (key === null) throw invalid("A header's key is null, not a string.");
  return { key: bytesOf('key', key) as Buffer, value: bytesOf('value', value) };
}

function bytesOf(name: Part, data: HeaderValue): Buffer | null {
  if (data === null) return null;
  if (!(data instanceof Uint8Array)) checkText(name, data);
  return Buffer.from(data);
}

function checkText(name: Part, data: unknown): void {
  if (typeof data !== 'string')
    throw invalid(`A header's ${name} is ${typeof data}, not a string or a Uint8Array.`);
  if (!data.isWellFormed())
    throw invalid(`The ${name} of a record or header has a lone surrogate, which UTF-8 cannot hold.`);
}

function sizeOf(data: HeaderValue): number {
  return data === null ? 0 : Buffer.byteLength(data);
}

function invalid(message: string, options?: ErrorOptions): HighwaterError {
  return new HighwaterError('INVALID_RECORD', message, options);
}
