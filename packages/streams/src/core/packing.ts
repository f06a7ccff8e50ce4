// How a value is kept in a changelog or a repartition topic, so that it comes back with the same types and digits.
// There are four forms, told apart by the first character:
// - Plain JSON, in which every number is a double.
// - A space, and then the JSON text that the value was read from.
// - A tilde, and then JSON in which each array is a pair of a type and its content.
// - A plus, the length of a text that a validator read, a colon, that text, and then its output in another form.

import { types } from 'node:util';
import { JsonDecimal } from '@highwater/client';
import { isPlainObject, parseJson } from '@highwater/client/internal';
import { show } from './checks.ts';
import { isUnchanged, type OriginalJson, textOf, validatedJson } from './original-json.ts';

const ORIGINAL = ' ';
const TYPED = '~';
const VALIDATED = '+';
/** A deeper value is all but certain to contain itself. */
const MAX_DEPTH = 1500;

/** A value, and the JSON text that it was read from, if any. */
export interface Parsed<Value> {
  readonly value: Value;
  readonly json?: OriginalJson | undefined;
}

type Typed =
  | ['array', unknown[]]
  | ['dictionary', Record<string, unknown>]
  | ['bigint' | 'decimal' | 'number' | 'bytes', string];

/**
 * Encodes a value, and refuses one that would come back as something else, such as a Set, a Date or NaN. `what` names
 * the value in the error, and `json` is the text that it was read from, if any.
 */
export function pack(what: string, value: unknown, json?: OriginalJson): string {
  const packed = isPlain(what, value, 0) ? JSON.stringify(value) : TYPED + JSON.stringify(toTyped(value));
  // The text `null` keeps the original form, because a plain `null` stands for a tombstone.
  if (json === undefined || (json === packed && value !== null)) return packed;
  const text = textOf(json);
  // User code may have changed the value since it was read.
  if (pack(what, parseJson(text)) === packed) return ORIGINAL + text;
  if (typeof json === 'string' || !isUnchanged(value, json)) return packed;
  return `${VALIDATED}${text.length}:${text}${packed}`;
}

export function unpack<Value>(packed: string): Parsed<Value> {
  if (packed.startsWith(VALIDATED)) {
    const start = packed.indexOf(':') + 1;
    const end = start + Number(packed.slice(VALIDATED.length, start - 1));
    const { value } = unpack<Value>(packed.slice(end));
    return { value, json: validatedJson(packed.slice(start, end), value) };
  }
  if (packed.startsWith(TYPED)) return { value: fromTyped(JSON.parse(packed.slice(TYPED.length))) as Value };
  if (!packed.startsWith(ORIGINAL)) return { value: JSON.parse(packed) };
  const json = packed.slice(ORIGINAL.length);
  return { value: parseJson(json) as Value, json };
}

/** Whether plain JSON would give the value back unchanged. Throws if none of the forms would. */
function isPlain(what: string, value: unknown, depth: number): boolean {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return true;
  if (Number.isFinite(value)) return !Object.is(value, -0);
  if (depth === MAX_DEPTH) throw new TypeError(`${what} contains itself, or is nested too deeply.`);
  let isAllPlain = true;
  if (Array.isArray(value)) {
    for (const item of value) isAllPlain = isPlain(what, item, depth + 1) && isAllPlain;
  } else if (isPlainObject(value)) {
    isAllPlain = Object.getPrototypeOf(value) !== null;
    for (const member of Object.values(value))
      if (member !== undefined) isAllPlain = isPlain(what, member, depth + 1) && isAllPlain;
  } else if (typeof value === 'bigint' || value instanceof JsonDecimal || types.isUint8Array(value)) {
    return false;
  } else {
    throw new TypeError(
      `${what} holds ${show(value)}, which cannot be stored. Use plain objects, arrays, strings, finite numbers, bigints, bytes, booleans and null.`,
    );
  }
  return isAllPlain;
}

function toTyped(value: unknown): unknown {
  if (typeof value === 'bigint') return ['bigint', String(value)] satisfies Typed;
  if (Object.is(value, -0)) return ['number', '-0'] satisfies Typed;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return ['array', value.map(toTyped)] satisfies Typed;
  if (value instanceof JsonDecimal) return ['decimal', value.text] satisfies Typed;
  if (types.isUint8Array(value)) return ['bytes', Buffer.from(value).toString('base64')] satisfies Typed;
  const members = mapMembers(value, toTyped);
  // An object with no prototype must not come back with members such as `constructor`.
  return Object.getPrototypeOf(value) === null ? (['dictionary', members] satisfies Typed) : members;
}

function fromTyped(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (!Array.isArray(value)) return mapMembers(value, fromTyped);
  const [type, content] = value as Typed;
  switch (type) {
    case 'array':
      return content.map(fromTyped);
    case 'dictionary':
      return Object.setPrototypeOf(mapMembers(content, fromTyped), null);
    case 'bigint':
      return BigInt(content);
    case 'decimal':
      return new JsonDecimal(content);
    case 'number':
      return Number(content);
    case 'bytes':
      return Buffer.from(content, 'base64');
  }
}

function mapMembers(object: object, convert: (member: unknown) => unknown): Record<string, unknown> {
  return Object.fromEntries(Object.entries(object).map(([name, member]) => [name, convert(member)]));
}
