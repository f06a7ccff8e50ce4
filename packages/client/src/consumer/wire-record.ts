import type { PinnedOffset } from '@highwater/protocol';
import { DeserializationError } from '../errors.ts';
import { parseJson } from '../json.ts';
import { type Deserializer, deserializers } from '../serialization.ts';
import type { ConsumedRecord } from './types.ts';

export interface WirePair {
  key: string | null;
  keyFormat?: string | undefined;
  value: string | null;
  valueFormat?: string | undefined;
}

/** As a read with `valueFormat=text` gives it, and with its reply's `topicId`. */
export interface WireRecord extends PinnedOffset, WirePair {
  timestamp: number;
  headers: readonly WirePair[];
}

export function decodeRecord<Value, Key>(
  wire: WireRecord,
  keyDeserializer: Deserializer<Key>,
  valueDeserializer: Deserializer<Value>,
): ConsumedRecord<Value, Key> | DeserializationError {
  const { topic, partition, offset, timestamp } = wire;
  const headers = wire.headers.map(({ key, keyFormat, value, valueFormat }) => ({
    key: String(bytesOf(key, keyFormat)),
    value: valueFormat === 'base64' ? bytesOf(value, valueFormat) : value,
  }));
  let part: 'key' | 'value' = 'key';
  try {
    const key = deserialize(wire.key, wire.keyFormat, keyDeserializer);
    part = 'value';
    return {
      topic,
      partition,
      offset,
      timestamp,
      key,
      value: deserialize(wire.value, wire.valueFormat, valueDeserializer),
      headers,
    };
  } catch (cause) {
    const [key, value] = [bytesOf(wire.key, wire.keyFormat), bytesOf(wire.value, wire.valueFormat)];
    const raw = { topic, partition, offset, timestamp, key, value, headers };
    return new DeserializationError(part, raw, cause);
  }
}

/** The built-in deserializers would turn the bytes straight back into this text, so they are not called for it. */
function deserialize<T>(
  text: string | null,
  format: string | undefined,
  deserializer: Deserializer<T>,
): T | null {
  if (text === null) return null;
  if (format !== 'base64' && deserializer === deserializers.json) return parseJson(text) as T;
  if (format !== 'base64' && deserializer === deserializers.text) return text as T;
  return deserializer(bytesOf(text, format) as Buffer);
}

function bytesOf(text: string | null, format: string | undefined): Buffer | null {
  return text === null ? null : Buffer.from(text, format === 'base64' ? 'base64' : 'utf8');
}
