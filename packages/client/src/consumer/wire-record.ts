import type { OffsetWithTopicId } from '@highwater/protocol/portable';
import { isThenable, notAsync } from '../checks.ts';
import { DeserializationError, ValidationError } from '../errors.ts';
import { parseJson } from '../json.ts';
import type { RecordHeader } from '../producer/types.ts';
import { type AsyncDeserializer, type Deserializer, deserializers } from '../serialization.ts';
import type { ConsumedRecord } from './types.ts';
import { wireFormatHint } from './wire-format-hint.ts';

export type Decoded<Value, Key> = ConsumedRecord<Value, Key> | DeserializationError;

export interface WirePair {
  key: string | null;
  keyFormat?: string | undefined;
  value: string | null;
  valueFormat?: string | undefined;
}

/** A record before deserializing: as a read with `valueFormat=text` returns it, plus the `topicId` of its reply. */
export interface WireRecord extends OffsetWithTopicId, WirePair {
  timestamp: number;
  headers: readonly WirePair[];
}

/**
 * Deserializes a record for a caller that cannot wait. A deserializer that returns a promise counts as having failed.
 */
export function decodeRecord<Value, Key>(
  wire: WireRecord,
  keyDeserializer: Deserializer<Key>,
  valueDeserializer: Deserializer<Value>,
): ConsumedRecord<Value, Key> | DeserializationError {
  const decoded = decodeRecordAsync(wire, synchronous(keyDeserializer), synchronous(valueDeserializer));
  return decoded as ConsumedRecord<Value, Key> | DeserializationError;
}

/** Deserializes a record. The result is a promise only if a deserializer's is, and that promise never rejects. */
export function decodeRecordAsync<Value, Key>(
  wire: WireRecord,
  keyDeserializer: AsyncDeserializer<Key>,
  valueDeserializer: AsyncDeserializer<Value>,
): Decoded<Value, Key> | Promise<Decoded<Value, Key>> {
  try {
    const key = deserialize(wire.key, wire.keyFormat, keyDeserializer);
    if (!isThenable(key)) return withValue(wire, key, valueDeserializer);
    return Promise.resolve(key).then(
      (key) => withValue(wire, key, valueDeserializer),
      (cause) => unreadable('key', wire, cause),
    );
  } catch (cause) {
    return unreadable('key', wire, cause);
  }
}

function withValue<Value, Key>(
  wire: WireRecord,
  key: Key | null,
  valueDeserializer: AsyncDeserializer<Value>,
): Decoded<Value, Key> | Promise<Decoded<Value, Key>> {
  try {
    const value = deserialize(wire.value, wire.valueFormat, valueDeserializer);
    if (!isThenable(value)) return recordOf(wire, key, value);
    return Promise.resolve(value).then(
      (value) => recordOf(wire, key, value),
      (cause) => unreadable('value', wire, cause, valueDeserializer),
    );
  } catch (cause) {
    return unreadable('value', wire, cause, valueDeserializer);
  }
}

function recordOf<Value, Key>(
  wire: WireRecord,
  key: Key | null,
  value: Value | null,
): ConsumedRecord<Value, Key> {
  const { topic, partition, offset, timestamp } = wire;
  return { topic, partition, offset, timestamp, key, value, headers: wire.headers.map(decodeHeader) };
}

/** A name is always text, with replacement characters if need be. A value is bytes if it is not UTF-8. */
export function decodeHeader({ key, keyFormat, value, valueFormat }: WirePair): RecordHeader {
  return {
    key: String(keyFormat === 'base64' ? bytesOf(key, keyFormat) : key),
    value: valueFormat === 'base64' ? bytesOf(value, valueFormat) : value,
  };
}

function unreadable(
  part: 'key' | 'value',
  wire: WireRecord,
  cause: unknown,
  valueDeserializer?: AsyncDeserializer<unknown>,
): DeserializationError {
  const raw = recordOf(wire, bytesOf(wire.key, wire.keyFormat), bytesOf(wire.value, wire.valueFormat));
  const hint = valueDeserializer ? wireFormatHint(raw.value, valueDeserializer, cause) : '';
  const hasAdvice = hint !== '' || cause instanceof ValidationError;
  const advice = hasAdvice ? `${hint} Pass over such records with onInvalidRecord or seek().` : undefined;
  return new DeserializationError(part, raw, cause, advice);
}

function synchronous<T>(deserializer: Deserializer<T>): Deserializer<T> {
  if (deserializer === deserializers.json || deserializer === deserializers.text) return deserializer;
  return (bytes) => notAsync(deserializer(bytes), 'The deserializer');
}

/** The built-in deserializers would turn the bytes straight back into this text, so they are not called for it. */
function deserialize<T>(
  text: string | null,
  format: string | undefined,
  deserializer: AsyncDeserializer<T>,
): T | null | PromiseLike<T> {
  if (text === null) return null;
  if (format !== 'base64' && deserializer === deserializers.json) return parseJson(text) as T;
  if (format !== 'base64' && deserializer === deserializers.text) return text as T;
  return deserializer(bytesOf(text, format));
}

export function bytesOf(text: string, format: string | undefined): Buffer;
export function bytesOf(text: string | null, format: string | undefined): Buffer | null;
export function bytesOf(text: string | null, format: string | undefined): Buffer | null {
  return text === null ? null : Buffer.from(text, format === 'base64' ? 'base64' : 'utf8');
}
