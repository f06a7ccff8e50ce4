import {
  DELIVER_AT_HEADER,
  HighwaterError,
  messageOf,
  type NewRecord,
  NO_HEADERS,
  NO_TIMESTAMP,
} from '@highwater/protocol/portable';
import { isThenable, isWholeNumber, notAsync, shown } from '../checks.ts';
import { deliverAtOf } from '../delay.ts';
import { ValidationError } from '../errors.ts';
import type { OptionNames } from '../option-names.ts';
import type { AsyncSerializer, Serializer } from '../serialization.ts';
import type { Topic } from '../topic.ts';
import type { TypedValue } from '../typed/read-back.ts';
import type { TracedSend } from './traced-send.ts';
import type { HeaderValue, ProducerRecord, RecordHeader } from './types.ts';

/** The most that lengths and deltas add to a record in a stored batch. */
const RECORD_FRAMING_BYTES = 36;
const HEADER_FRAMING_BYTES = 10;
/** The most that a request adds around a record's members: its own body, the braces and the partition. */
const REQUEST_FRAMING_BYTES = 40;

/** `offset` and `attempt` are ignored, so that a record that was read, or a job, can be sent as it is. */
export const RECORD_FIELDS: OptionNames<ProducerRecord & { offset: number; attempt: number }> = {
  topic: true,
  value: true,
  key: true,
  headers: true,
  partition: true,
  timestamp: true,
  delayMs: true,
  deliverAt: true,
  offset: true,
  attempt: true,
};

export interface EncodedRecord {
  /** The members of the record's JSON object, except the partition. */
  readonly members: string;
  readonly keyBytes: Uint8Array | null;
  /** These two are upper bounds on the record's size in a stored batch, and in a request. */
  readonly storedBytes: number;
  readonly requestBytes: number;
  /** The value, if it is the JSON of a typed topic. */
  readonly typed?: TypedValue | undefined;
}

type Part = 'key' | 'value';

/**
 * Checks a record and serializes a copy of it, so the caller may change or reuse what it passed. The result is a
 * promise only if a serializer's is.
 */
export function toRecordBytes<Value, Key>(
  record: ProducerRecord<Value, Key>,
  keySerializer: AsyncSerializer<Key>,
  valueSerializer: AsyncSerializer<Value>,
  traced?: TracedSend,
): NewRecord | Promise<NewRecord> {
  checkFields(record);
  const headers = tracedHeadersOf(record, traced)?.map(headerBytesOf) ?? NO_HEADERS;
  const timestampMs = record.timestamp ?? NO_TIMESTAMP;
  const key = serialize('key', record.key ?? null, keySerializer, bytesOf);
  const value = serialize('value', record.value, valueSerializer, bytesOf);
  if (key instanceof Promise || value instanceof Promise)
    return Promise.all([key, value]).then(([key, value]) => ({ key, value, headers, timestampMs }));
  return { key, value, headers, timestampMs };
}

/** Like `toRecordBytes`, for the JSON body that a transaction takes. The serializers must be synchronous. */
export function encodeRecord<Value, Key>(
  record: ProducerRecord<Value, Key>,
  keySerializer: Serializer<Key>,
  valueSerializer: Serializer<Value>,
  typedAs?: Topic,
): EncodedRecord {
  checkFields(record);
  const key = serializeNow('key', record.key ?? null, keySerializer);
  const value = serializeNow('value', record.value, valueSerializer);

  const rest = encodeTimeAndHeaders(record.timestamp, headersOf(record));
  const members = `${recordMember('value', value)}${recordMember('key', key)}${rest.members}`;
  return {
    members,
    keyBytes: key === null ? null : Buffer.from(key),
    storedBytes: RECORD_FRAMING_BYTES + sizeOf(value) + sizeOf(key) + rest.storedBytes,
    requestBytes: REQUEST_FRAMING_BYTES + Buffer.byteLength(members),
    typed: typedAs && typeof value === 'string' ? { topic: typedAs, json: value } : undefined,
  };
}

/**
 * Returns the `members` that `encodeRecord` gives, with serializers that may be async. The result is a promise only if
 * a serializer's is.
 */
export function encodeMembers<Value, Key>(
  record: ProducerRecord<Value, Key>,
  keySerializer: AsyncSerializer<Key>,
  valueSerializer: AsyncSerializer<Value>,
  traced?: TracedSend,
): string | Promise<string> {
  checkFields(record);
  const headers = tracedHeadersOf(record, traced);
  for (const { key } of headers ?? []) checkHeaderKey(key);
  const rest = encodeTimeAndHeaders(record.timestamp, headers).members;
  const key = serialize('key', record.key ?? null, keySerializer, recordMember);
  const value = serialize('value', record.value, valueSerializer, recordMember);
  if (typeof key === 'string' && typeof value === 'string') return value + key + rest;
  return Promise.all([key, value]).then(([key, value]) => value + key + rest);
}

/** The value comes first in a record's JSON, so the key brings its own comma. */
function recordMember(part: Part, data: HeaderValue): string {
  if (part === 'value') return member('value', data, ',"valueFormat":"text"');
  return data === null ? '' : `,${member('key', data)}`;
}

function encodeTimeAndHeaders(
  timestamp: number | undefined,
  headers: readonly RecordHeader[] | undefined,
): Pick<EncodedRecord, 'members' | 'storedBytes'> {
  const time = timestamp === undefined ? '' : `,"timestamp":${timestamp}`;
  if (!headers) return { members: time, storedBytes: 0 };
  let storedBytes = 0;
  const listed = headers.map((header) => {
    const json = `{${member('key', header.key)},${member('value', header.value)}}`;
    storedBytes += HEADER_FRAMING_BYTES + sizeOf(header.key) + sizeOf(header.value);
    return json;
  });
  return { members: `${time},"headers":[${listed.join(',')}]`, storedBytes };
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

/** `convert` takes the serializer's result at once, before its caller can change it. */
function serialize<T, Converted>(
  part: Part,
  data: T | null,
  serializer: AsyncSerializer<T>,
  convert: (part: Part, serialized: HeaderValue) => Converted,
): Converted | Promise<Converted> {
  if (data === null) return convert(part, null);
  let result: ReturnType<AsyncSerializer<T>>;
  try {
    result = serializer(data);
  } catch (cause) {
    throw notSerializable(part, cause);
  }
  if (typeof result === 'string' || !isThenable(result)) return convert(part, checkResult(part, result));
  const converted = Promise.resolve(result).then(
    (serialized) => convert(part, checkResult(part, serialized)),
    (cause) => Promise.reject(notSerializable(part, cause)),
  );
  // The record's other part may throw before anything awaits this one.
  converted.catch(() => {});
  return converted;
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
  if (cause instanceof ValidationError) return cause;
  return invalid(`The record's ${part} cannot be serialized: ${messageOf(cause)}`, { cause });
}

function tracedHeadersOf(
  record: ProducerRecord<unknown, unknown>,
  traced: TracedSend | undefined,
): readonly RecordHeader[] | undefined {
  const headers = headersOf(record);
  return traced ? traced.begin(record.topic, headers ?? []) : headers;
}

/** A delay replaces the one that the record's headers had, as when a job is sent again. */
function headersOf(record: ProducerRecord<unknown, unknown>): readonly RecordHeader[] | undefined {
  const given = record.headers ? listOf(record.headers) : undefined;
  const atMs = deliverAtOf(record);
  if (atMs === undefined) return given;
  const others = given?.filter(({ key }) => key !== DELIVER_AT_HEADER) ?? [];
  return [...others, { key: DELIVER_AT_HEADER, value: String(atMs) }];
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

function checkHeaderKey(key: string): void {
  if (key === null) throw invalid("A header's key is null, not a string.");
}

function headerBytesOf({ key, value }: RecordHeader): NewRecord['headers'][number] {
  checkHeaderKey(key);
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
