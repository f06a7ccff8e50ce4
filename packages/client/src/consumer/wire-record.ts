import type { PinnedOffset } from '@highwater/protocol';
import { DeserializationError } from '../errors.ts';
import type { Deserializer } from '../serialization.ts';
import type { ConsumedRecord } from './types.ts';

interface WirePair {
  key: string | null;
  keyFormat?: string;
  value: string | null;
  valueFormat?: string;
}

/** As a read with `valueFormat=text` gives it, and with its reply's `topicId`. */
export interface WireRecord extends PinnedOffset, WirePair {
  timestamp: number;
  headers: WirePair[];
}

export function decodeRecord<Value, Key>(
  wire: WireRecord,
  keyDeserializer: Deserializer<Key>,
  valueDeserializer: Deserializer<Value>,
): ConsumedRecord<Value, Key> | DeserializationError {
  const { topic, partition, offset, timestamp } = wire;
  const keyBytes = bytesOf(wire.key, wire.keyFormat);
  const valueBytes = bytesOf(wire.value, wire.valueFormat);
  const headers = wire.headers.map(({ key, keyFormat, value, valueFormat }) => ({
    key: String(bytesOf(key, keyFormat)),
    value: valueFormat === 'base64' ? bytesOf(value, valueFormat) : value,
  }));
  let part: 'key' | 'value' = 'key';
  try {
    const key = keyBytes && keyDeserializer(keyBytes);
    part = 'value';
    return {
      topic,
      partition,
      offset,
      timestamp,
      key,
      value: valueBytes && valueDeserializer(valueBytes),
      headers,
    };
  } catch (cause) {
    const raw = { topic, partition, offset, timestamp, key: keyBytes, value: valueBytes, headers };
    return new DeserializationError(part, raw, cause);
  }
}

function bytesOf(text: string | null, format: string | undefined): Buffer | null {
  return text === null ? null : Buffer.from(text, format === 'base64' ? 'base64' : 'utf8');
}
