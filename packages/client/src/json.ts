// Parses and writes JSON without rounding any number. The engine's own JSON does the work, with marked strings standing
// in for the numbers that it would round.

import { isWholeToken, keepInexactNumbers, significantDigits } from '@highwater/protocol/portable';
import { randomId } from './random.ts';

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
/** A value that nests deeper than this may be circular, so it is left to `JSON.stringify`, which reports that. */
const MAX_PLAIN_DEPTH = 64;

/** What to send in place of an object that `JSON.stringify` would turn into `{}`, a list of bytes or a rounded number. */
const ADVICE: Readonly<Record<string, string>> = {
  Map: 'Use Object.fromEntries(map).',
  Promise: 'Await it first.',
  Uint8Array: 'Use base64 text, or send the bytes as the whole value.',
  Number: 'structuredClone makes this of a JsonDecimal, and drops digits. Copy with { ...value }.',
};
/** `JSON.stringify` writes these kinds of object faithfully, even if they have no members. */
const ORDINARY_KINDS = ['Object', 'Array', 'Error', 'String', 'Boolean'];

/**
 * A JSON number with a fraction or an exponent, and with more digits than a JavaScript number holds.
 * Arithmetic and methods such as `toFixed` use the nearest number.
 */
export class JsonDecimal extends Number {
  readonly text: string;

  constructor(text: string) {
    if (typeof text !== 'string' || !NUMBER.test(text))
      throw new TypeError("A JsonDecimal takes a JSON number as text, such as '0.1'.");
    super(text);
    this.text = text;
  }

  override toString(): string {
    return this.text;
  }

  /**
   * `JSON.stringify` can keep the digits only in a string. That is needless for a double that was printed with 17
   * digits, as C programs do it. `serializers.json` writes all the digits as a number.
   */
  toJSON(): string | number {
    const nearest = this.valueOf();
    return nearest !== 0 && significantDigits(nearest.toPrecision(17)) === significantDigits(this.text)
      ? nearest
      : this.text;
  }
}

export function parseJson(text: string): unknown {
  return keepInexactNumbers(text, JSON.parse(text), (token) =>
    isWholeToken(token) ? BigInt(token) : new JsonDecimal(token),
  );
}

/** Throws on a value that JSON would not give back, such as NaN or a Map. */
export function stringifyJson(value: unknown): string {
  if (isPlain(value, 0)) return JSON.stringify(value);
  let marker: string | undefined;
  const marked = JSON.stringify(value, function (this: Record<string, unknown>, name, converted: unknown) {
    // `converted` has been through `toJSON`, which hides a Buffer or an invalid Date.
    const original = this[name];
    const part = original instanceof JsonDecimal ? original : converted;
    if (typeof part === 'bigint' || part instanceof JsonDecimal) {
      marker ??= newMarker();
      return `${marker}${part.toString()}`;
    }
    const fault = faultOf(original, converted);
    if (fault) throw new TypeError(`${name ? `The member ${JSON.stringify(name)}` : 'It'} is ${fault}`);
    return converted;
  });
  return marker === undefined ? marked : marked.replace(new RegExp(`"${marker}([^"]+)"`, 'g'), '$1');
}

/** A marker is random, so that no string in the data can pass for a number. */
function newMarker(): string {
  return `${randomId()}:`;
}

/** Whether the value needs no replacer, which makes `JSON.stringify` several times slower. */
function isPlain(value: unknown, depth: number): boolean {
  if (typeof value === 'number') return Number.isFinite(value);
  if (typeof value !== 'object' || value === null) return typeof value !== 'bigint';
  if (depth === MAX_PLAIN_DEPTH) return false;
  if (Array.isArray(value)) return value.every((item) => isPlain(item, depth + 1));
  if (value instanceof Date) return !Number.isNaN(value.getTime());
  if (Object.getPrototypeOf(value) !== Object.prototype || 'toJSON' in value) return false;
  for (const name in value) if (!isPlain((value as Record<string, unknown>)[name], depth + 1)) return false;
  return true;
}

function faultOf(original: unknown, converted: unknown): string | undefined {
  if (typeof converted === 'number' && !Number.isFinite(converted))
    return `${converted}, which JSON cannot hold.`;
  if (typeof original !== 'object' || original === null) return undefined;
  // Unlike `instanceof`, the tag also names an object from another realm, as in Jest.
  const kind = Object.prototype.toString.call(original).slice('[object '.length, -1);
  if (kind === 'Date' && converted === null) return 'an invalid Date.';
  const isHollow =
    converted === original && !ORDINARY_KINDS.includes(kind) && Object.keys(original).length === 0;
  if (!isHollow && !ArrayBuffer.isView(original)) return undefined;
  return `of type ${kind}, which JSON cannot hold. ${ADVICE[kind] ?? 'Use an array, a plain object or text.'}`;
}
