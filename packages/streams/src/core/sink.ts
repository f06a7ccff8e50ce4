import { type Serializer, serializers, type Topic } from '@highwater/client';
import {
  encodeRecord,
  isTopic,
  parseJson,
  stringifyJson,
  topicNameOf,
  typedSerializer,
} from '@highwater/client/internal';
import { checkOptions, synchronous } from './checks.ts';
import { headersToWrite } from './headers.ts';
import type { Step } from './plan.ts';
import type { SinkOptions } from './types.ts';

/** The step that writes records to a topic. `isText` says that the values are still what `deserializers.text` read. */
export function writeSink<Value>(
  target: string | Topic,
  options: SinkOptions<Value>,
  isText: boolean,
): Step<Value> {
  const [topic, isTyped] = [topicNameOf(target), isTopic(target)];
  checkOptions('to', options, { keySerializer: true, valueSerializer: true });
  const { keySerializer, valueSerializer = isText && !isTyped ? serializers.text : serializers.json } =
    options;
  const serializeKey = keySerializer ? synchronous('keySerializer', keySerializer) : asItIs;
  const given = synchronous('valueSerializer', valueSerializer as Serializer<unknown>);
  // `typedSerializer` knows the JSON serializer by its identity, and then also checks what a reader will parse.
  const inner = valueSerializer === serializers.json ? serializers.json : given;
  const serializeValue = isTopic(target)
    ? synchronous(`the validator of "${topic}"`, typedSerializer(target, inner) as Serializer<unknown>)
    : given;
  const serializeKept = (value: unknown, json: string): string => {
    if (isTyped) serializeValue(value);
    return jsonToWrite(value, json);
  };

  return (value, record, scope, { json, keyBytes }) => {
    const key = keyBytes && !keySerializer ? keyBytes : record.key;
    const keepsJson = json !== undefined && valueSerializer === serializers.json;
    const encoded = encodeRecord<unknown, string | Uint8Array>(
      // JSON's `null` goes as its text, so that it is not taken for a tombstone.
      { topic, key, value: keepsJson ? json : value, headers: headersToWrite(record.headers) },
      serializeKey as Serializer<string | Uint8Array>,
      keepsJson ? () => serializeKept(value, json) : serializeValue,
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
