import { inspect } from 'node:util';
import { wrongTopology } from './errors.ts';

export function show(value: unknown): string {
  return inspect(value, {
    depth: 0,
    maxStringLength: 40,
    maxArrayLength: 3,
    breakLength: Number.POSITIVE_INFINITY,
  });
}

/** A promise would pass any filter, and be written as `{}`. */
export function synchronous<Args extends unknown[], Result>(
  operator: string,
  fn: (...args: Args) => Result,
): (...args: Args) => Result {
  if (typeof fn !== 'function') throw wrongTopology(`${operator} needs a function, and got ${show(fn)}.`);
  const message = `The function for ${operator} must not be async.`;
  if (fn.constructor.name.startsWith('Async')) throw wrongTopology(message);
  return (...args) => {
    const result = fn(...args);
    if (!(result instanceof Promise)) return result;
    result.catch(() => {});
    throw new TypeError(message);
  };
}

/** A misspelt option would silently leave its default. */
export function checkOptions(owner: string, options: object, known: readonly string[]): void {
  if (typeof options !== 'object' || options === null)
    throw wrongTopology(`The options of ${owner} are ${show(options)}. Give an object.`);
  for (const [name, value] of Object.entries(options)) {
    if (!known.includes(name))
      throw wrongTopology(`${owner} has no option "${name}". It has ${known.join(', ')}.`);
    if (/^on[A-Z]|erializer$/.test(name) && value !== undefined && typeof value !== 'function')
      throw wrongTopology(`${name} is ${show(value)}. Give a function.`);
  }
}

export function checkDuration(name: string, value: unknown, min: number): void {
  if (Number.isInteger(value) && (value as number) >= min && (value as number) <= MAX_TIME_MS) return;
  throw wrongTopology(`${name} is ${show(value)}. Use a whole number of milliseconds from ${min} up.`);
}

/** Some 30,000 years. Sums of a few such times are still exact. */
export const MAX_TIME_MS = 1e15;

export function checkKey(key: unknown): asserts key is string {
  if (typeof key !== 'string') throw new TypeError(`Its key is ${show(key)}, and must be a string.`);
  if (/\p{Surrogate}/u.test(key))
    throw new TypeError('Its key has a lone surrogate, which UTF-8 cannot hold.');
}

/** Refuses what would come back as something else, such as a Set, a Date or NaN. */
export function toExactJson(what: string, value: unknown): string {
  // It goes first, as it finds cycles.
  const json = JSON.stringify(value);
  checkPlain(what, value);
  return json;
}

function checkPlain(what: string, value: unknown): void {
  if (value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value))
    return;
  if (Array.isArray(value)) {
    for (const item of value) checkPlain(what, item);
  } else if (typeof value === 'object' && [Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    for (const member of Object.values(value)) if (member !== undefined) checkPlain(what, member);
  } else {
    throw new TypeError(
      `${what} holds ${show(value)}, which JSON cannot keep. Use plain objects, arrays, strings, finite numbers, booleans and null.`,
    );
  }
}
