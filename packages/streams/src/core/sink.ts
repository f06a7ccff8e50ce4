import { type Serializer, serializers } from '@highwater/client';
import { encodeRecord, parseJson, stringifyJson } from '@highwater/client/internal';
import { checkOptions, synchronous } from './checks.ts';
import { headersToWrite } from './headers.ts';
import type { Step } from './plan.ts';
import type { SinkOptions } from './types.ts';

/** The step that writes records to a topic. `isText` says that the values are still what `deserializers.text` read. */
export function writeSink<Value>(topic: string, options: SinkOptions<Value>, isText: boolean): Step<Value> {
  checkOptions('to', options, { keySerializer: true, valueSerializer: true });
  const { keySerializer, valueSerializer = isText ? serializers.text : serializers.json } = options;
  const serializeKey = keySerializer ? synchronous('keySerializer', keySerializer) : asItIs;
  const serializeValue = synchronous('valueSerializer', valueSerializer as Serializer<unknown>);

  return (value, record, scope, { json, keyBytes }) => {
    const key = keyBytes && !keySerializer ? keyBytes : record.key;
    const keepsJson = json !== undefined && valueSerializer === serializers.json;
    const encoded = encodeRecord<unknown, string | Uint8Array>(
      // JSON's `null` goes as its text, so that it is not taken for a tombstone.
      { topic, key, value: keepsJson ? json : value, headers: headersToWrite(record.headers) },
      serializeKey as Serializer<string | Uint8Array>,
      keepsJson ? () => jsonToWrite(value, json) : serializeValue,
    );
    scope.send(topic, encoded, record.headers.length);
  };
}

function asItIs(key: string | Uint8Array): string | Uint8Array {
  return key;
}

/** The text that the value was read from, unless user code has since changed the value in place. */
function jsonToWrite(value: unknown, json: string): string {
  if (typeof value !== 'object' || value === null) return json;
  const present = stringifyJson(value);
  return present === json || present === stringifyJson(parseJson(json)) ? json : present;
}
