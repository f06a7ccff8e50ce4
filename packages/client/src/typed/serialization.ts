// The serializers of typed topics. Each gives a promise only if the validator, or the serializer that it wraps, does.

import { messageOf } from '@highwater/protocol/portable';
import { silencePromise } from '../checks.ts';
import { ValidationError } from '../errors.ts';
import { parseJson, stringifyJson } from '../json.ts';
import {
  type AsyncDeserializer,
  type AsyncSerializer,
  deserializers,
  serializers,
} from '../serialization.ts';
import type { Topic } from '../topic.ts';
import { withoutStrippedFields } from './json-schema.ts';
import { isSameData } from './same-data.ts';
import { andThen, outputOf, resultOf, validateValue } from './validation.ts';

const CHANGED_BY_JSON =
  'The value fits as it was given, but not as a reader gets it from JSON, where a Date is text and a small bigint is a number. Have the schema take that form, and convert it.';

const untypedDeserializers = new WeakMap<AsyncDeserializer<unknown>, AsyncDeserializer<unknown>>();

/** Checks a value against the topic, and serializes the validator's input. A bad value is a `ValidationError`. */
export function typedSerializer<Input>(
  topic: Topic<Input, unknown>,
  serializer: AsyncSerializer<Input> = serializers.json,
): AsyncSerializer<Input> {
  if (serializer === serializers.json) return (value) => toCheckedJson(topic, value);
  return (value) => {
    const checking = validateValue(topic, value);
    // The serializer does not wait for an async validator, since the caller may change the value meanwhile.
    silencePromise(checking);
    const serialized = serializer(value);
    silencePromise(serialized);
    const copy = serialized instanceof Uint8Array ? Buffer.from(serialized) : serialized;
    return andThen(checking, () => copy);
  };
}

/** Deserializes a value, and gives the validator's output. A bad value is a `ValidationError`. */
export function typedDeserializer<Output>(
  topic: Topic<unknown, Output>,
  deserializer: AsyncDeserializer<unknown> = deserializers.json,
): AsyncDeserializer<Output> {
  const read =
    deserializer === deserializers.json ? (bytes: Uint8Array) => parse(topic, bytes) : deserializer;
  const typed = (bytes: Uint8Array) => andThen(read(bytes), (value) => validateValue(topic, value));
  untypedDeserializers.set(typed, deserializer);
  return typed;
}

/** Returns the deserializer that `typedDeserializer` wrapped, or else the same one. */
export function untypedDeserializerOf(deserializer: AsyncDeserializer<unknown>): AsyncDeserializer<unknown> {
  return untypedDeserializers.get(deserializer) ?? deserializer;
}

/** Checks what a reader will parse, so that no record is stored that the same topic's readers would refuse. */
function toCheckedJson(topic: Topic, value: unknown): string | PromiseLike<string> {
  const json = jsonOf(topic, value);
  const parsed = parseJson(json);
  if (isSameData(value, parsed)) return checkParsed(topic, json, parsed);
  return andThen(validateValue(topic, value), () => checkParsed(topic, json, parsed, CHANGED_BY_JSON));
}

function checkParsed(
  topic: Topic,
  json: string,
  parsed: unknown,
  advice?: string,
): string | PromiseLike<string> {
  const kept = withoutStrippedFields(topic, parsed);
  return andThen(resultOf(topic, parsed), (result) => {
    outputOf(topic, result, advice);
    return kept === parsed ? json : stringifyJson(kept);
  });
}

function parse({ name }: Topic, bytes: Uint8Array): unknown {
  try {
    return deserializers.json(bytes);
  } catch (error) {
    throw new ValidationError(name, [{ message: `It is not JSON (${messageOf(error)})` }]);
  }
}

function jsonOf({ name }: Topic, value: unknown): string {
  let message = `It is a ${typeof value}, which JSON cannot hold.`;
  try {
    const json: string | undefined = stringifyJson(value);
    if (json !== undefined) return json;
  } catch (error) {
    message = messageOf(error);
  }
  throw new ValidationError(name, [{ message }]);
}
