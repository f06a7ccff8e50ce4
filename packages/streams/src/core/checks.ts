import { inspect } from 'node:util';
import type { Topic } from '@highwater/client';
import {
  checkOptionNames,
  checkTopicName,
  invalidConfig,
  type OptionNames,
  silencePromise,
  topicNameOf,
} from '@highwater/client/internal';

/** Formats a value briefly for an error message. */
export function show(value: unknown): string {
  return inspect(value, {
    depth: 0,
    maxStringLength: 40,
    maxArrayLength: 3,
    breakLength: Number.POSITIVE_INFINITY,
  });
}

/**
 * Wraps a user's function so that it throws if it returns a promise. A promise would pass any filter, and its rejection
 * would end the process.
 */
export function synchronous<Args extends unknown[], Result>(
  operator: string,
  fn: (...args: Args) => Result,
): (...args: Args) => Result {
  if (typeof fn !== 'function') throw invalidConfig(`${operator} needs a function, and got ${show(fn)}.`);
  const message = `The function for ${operator} must not be async.`;
  if (fn.constructor.name.startsWith('Async')) throw invalidConfig(message);
  return (...args) => {
    const result = fn(...args);
    if (silencePromise(result)) throw new TypeError(message);
    return result;
  };
}

/** Refuses an unknown option, and a callback, serializer or deserializer that is not a function. */
export function checkOptions<Options extends object>(
  owner: string,
  options: Options,
  names: OptionNames<NoInfer<Options>>,
): void {
  checkOptionNames(owner, options, names);
  for (const [name, value] of Object.entries(options)) {
    if (/^on[A-Z]|erializer$/.test(name) && value !== undefined && typeof value !== 'function')
      throw invalidConfig(`${name} is ${show(value)}. Give a function.`);
  }
}

/** Refuses an argument after a method's last, where Kafka Streams takes options such as `Materialized`. */
export function checkNoOptions(owner: string, [extra]: readonly unknown[]): void {
  if (extra !== undefined) throw invalidConfig(`${owner} takes no options, and got ${show(extra)}.`);
}

export function checkedName(topic: string | Topic): string {
  const name = topicNameOf(topic) ?? '';
  if (typeof name !== 'string')
    throw invalidConfig(`The topic is ${show(name)}. Give its name, or what defineTopic returned.`);
  checkTopicName(name);
  return name;
}

export function checkDuration(name: string, value: unknown, min: number): void {
  if (Number.isInteger(value) && (value as number) >= min && (value as number) <= MAX_TIME_MS) return;
  throw invalidConfig(`${name} is ${show(value)}. Use a whole number of milliseconds from ${min} up.`);
}

/** The largest time or duration, about 30,000 years. The sum of a few such values is still exact in a double. */
export const MAX_TIME_MS = 1e15;

export function checkKey(key: unknown): asserts key is string {
  if (typeof key === 'number' || typeof key === 'bigint')
    throw new TypeError(`Its key is ${show(key)}, and must be a string. Convert it with String().`);
  if (typeof key !== 'string') throw new TypeError(`Its key is ${show(key)}, and must be a string.`);
  if (/\p{Surrogate}/u.test(key))
    throw new TypeError('Its key has a lone surrogate, which UTF-8 cannot hold.');
}
