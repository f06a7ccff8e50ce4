import { type Serializer, serializers, type Topic } from '@highwater/client';
import {
  type EncodedRecord,
  encodeRecord,
  isTopic,
  parseJson,
  stringifyJson,
  topicNameOf,
  typedSerializer,
  validateValueNow,
} from '@highwater/client/internal';
import { checkOptions, synchronous } from './checks.ts';
import { headersToWrite } from './headers.ts';
import { includes, isUnchanged, jsonIfAny, type ValidatedJson } from './original-json.ts';
import type { Step } from './plan.ts';
import type { Fallback } from './refusals.ts';
import type { SinkOptions } from './types.ts';

type Key = string | Uint8Array | null;
type Headers = ReturnType<typeof headersToWrite>;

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
  const typedAs = isTopic(target) && inner === serializers.json ? target : undefined;
  const serializeKept = (value: unknown, json: string): string => {
    if (isTyped) serializeValue(value);
    return jsonToWrite(value, json);
  };

  const encode = (key: Key, data: unknown, headers: Headers, serialize: Serializer<unknown>): EncodedRecord =>
    encodeRecord(
      { topic, key, value: data, headers },
      serializeKey as Serializer<string | Uint8Array>,
      serialize,
      typedAs,
    );

  // JSON's `null` goes as its text, so that it is not taken for a tombstone.
  const encodeKept = (key: Key, value: unknown, headers: Headers, json: string): EncodedRecord =>
    encode(key, json, headers, () => serializeKept(value, json));

  function encodeValidated(
    key: Key,
    value: unknown,
    headers: Headers,
    json: ValidatedJson,
  ): { encoded: EncodedRecord; fallback?: Fallback } {
    const { text } = json;
    if (!isUnchanged(value, json) || !canStandFor(target, json))
      return { encoded: encode(key, text, headers, () => serializeValue(value)) };
    // The brokers may enforce a schema that forbids the fields which the source's validator stripped.
    const fallback = {
      text,
      encode: () => encode(key, text, headers, () => serializeValue(inputFor(target, value, json))),
    };
    return { encoded: encode(key, text, headers, () => text), fallback };
  }

  return (value, record, scope, { json, keyBytes }) => {
    const key = keyBytes && !keySerializer ? keyBytes : record.key;
    const headers = headersToWrite(record.headers);
    if (json === undefined || valueSerializer !== serializers.json)
      scope.send(topic, encode(key, value, headers, serializeValue), record.headers.length);
    else if (typeof json === 'string')
      scope.send(topic, encodeKept(key, value, headers, json), record.headers.length);
    else {
      const { encoded, fallback } = encodeValidated(key, value, headers, json);
      scope.send(topic, encoded, record.headers.length, fallback);
    }
  };
}

/**
 * Whether the original text may be written for the validator's output. The target must accept the text, and the output
 * must be in it: either as it stands, or as the target's validator reads it, which then makes the same transforms.
 */
function canStandFor(target: string | Topic, { text, output }: ValidatedJson): boolean {
  const read = readBy(target, text);
  if (read === undefined) return false;
  if (read === output) return true;
  const value = parseJson(output);
  return includes(parseJson(text), value) || (read !== text && includes(parseJson(read), value));
}

/** Gives the value, unless it has been through transforms that the target's readers would make a second time. */
function inputFor(target: string | Topic, value: unknown, { text, output }: ValidatedJson): unknown {
  const [input, parsed, read] = [parseJson(text), parseJson(output), readBy(target, output)];
  const isSafe = includes(input, parsed) || (read !== undefined && includes(parseJson(read), parsed));
  return isSafe ? value : input;
}

/** The JSON of what the topic's readers get for a text, or undefined if its validator refuses the text. */
function readBy(target: string | Topic, text: string): string | undefined {
  if (!isTopic(target)) return text;
  try {
    return jsonIfAny(validateValueNow(target, parseJson(text))) ?? text;
  } catch {
    return undefined;
  }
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
