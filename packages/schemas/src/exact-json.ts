// The plain JSON of a value, which is the same in all formats. Nothing is rounded or cut, but what goes into a float.

import { isUtf8 } from 'node:buffer';
import { keepInexactNumbers } from '@highwater/protocol/portable';
import { InvalidValue } from './format.ts';
import { SCHEMA_LIMITS } from './source.ts';

/** A JSON number that a double would change. */
export class ExactNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/**
 * Parses UTF-8 JSON, or throws `InvalidValue`. A number is an `ExactNumber` unless `String` gives its digits back.
 * `__proto__` is an ordinary key, so members are to be read with `Object.keys` or `Object.hasOwn`.
 */
export function parseExactJson(bytes: Buffer): unknown {
  if (!isUtf8(bytes)) throw new InvalidValue([], 'is not UTF-8 text');
  const text = bytes.toString();
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch (error) {
    throw new InvalidValue([], `is not JSON: ${(error as Error).message.toWellFormed()}`);
  }
  if (text.length > 2 * SCHEMA_LIMITS.maxDepth && nestsDeeperThan(parsed, SCHEMA_LIMITS.maxDepth))
    throw new InvalidValue([], `nests deeper than ${SCHEMA_LIMITS.maxDepth} levels`);
  return keepInexactNumbers(text, parsed, (token) => new ExactNumber(token));
}

function nestsDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (levels === 0) return true;
  for (const member of Array.isArray(value) ? value : Object.values(value))
    if (typeof member === 'object' && nestsDeeperThan(member, levels - 1)) return true;
  return false;
}

/** Whether a parsed value was written in braces. */
export function isJsonObject(value: unknown): value is Record<string, unknown> {
  return (
    typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber)
  );
}

/** Writes what `parseExactJson` returned, with no white space. */
export function stringifyExactJson(value: unknown): string {
  if (value instanceof ExactNumber) return value.text;
  if (Array.isArray(value)) return `[${value.map(stringifyExactJson).join(',')}]`;
  if (!isJsonObject(value)) return Object.is(value, -0) ? '-0.0' : JSON.stringify(value);
  const members = Object.keys(value).map((key) => `${JSON.stringify(key)}:${stringifyExactJson(value[key])}`);
  return `{${members.join(',')}}`;
}

/** Returns a copy in which the members of every object are sorted by name. */
export function sortKeys(json: unknown): unknown {
  if (Array.isArray(json)) return json.map(sortKeys);
  if (!isJsonObject(json)) return json;
  const names = Object.keys(json).sort();
  return Object.fromEntries(names.map((name) => [name, sortKeys(json[name])]));
}

const DECIMAL = /^(-?)(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;

/** The number `digits` × 10^`exponent`. No zero begins or ends `digits`, and so it is empty for the number 0. */
export interface Decimal {
  readonly isNegative: boolean;
  readonly digits: string;
  /** It can be huge or infinite, as for `1e999999999`, so it must be compared with a limit before it is used. */
  readonly exponent: number;
}

/** Takes a number apart, or a string that has one. Undefined for any other value. */
export function decimalOf(value: unknown): Decimal | undefined {
  const text = value instanceof ExactNumber ? value.text : typeof value === 'number' ? String(value) : value;
  const match = typeof text === 'string' ? DECIMAL.exec(text) : null;
  if (!match) return undefined;
  const [, sign, whole, fraction = '', exponent = '0'] = match;
  const all = whole + fraction;
  let start = 0;
  let end = all.length;
  while (start < end && all[start] === '0') start++;
  while (start < end && all[end - 1] === '0') end--;
  if (start === end) return { isNegative: false, digits: '', exponent: 0 };
  return {
    isNegative: sign === '-',
    digits: all.slice(start, end),
    exponent: Number(exponent) - fraction.length + all.length - end,
  };
}

/** Returns a decimal times 10^`scale`, if that is a whole number of at most `maxDigits` digits. */
export function unscaledOf(decimal: Decimal, scale: number, maxDigits: number): bigint | undefined {
  if (decimal.digits === '') return 0n;
  const zeros = decimal.exponent + scale;
  if (zeros < 0 || decimal.digits.length + zeros > maxDigits) return undefined;
  return BigInt(`${decimal.isNegative ? '-' : ''}${decimal.digits}${'0'.repeat(zeros)}`);
}

export interface IntegerRange {
  readonly min: bigint;
  readonly max: bigint;
}

export const INT32: IntegerRange = { min: -(2n ** 31n), max: 2n ** 31n - 1n };
export const UINT32: IntegerRange = { min: 0n, max: 2n ** 32n - 1n };
export const INT64: IntegerRange = { min: -(2n ** 63n), max: 2n ** 63n - 1n };
export const UINT64: IntegerRange = { min: 0n, max: 2n ** 64n - 1n };
const MAX_INTEGER_DIGITS = 20;

/** Returns the whole number that a number or a string stands for, such as `7`, `7.0` or `"7"`, if it is in the range. */
export function integerIn(value: unknown, range: IntegerRange): bigint | undefined {
  let integer: bigint | undefined;
  if (Number.isSafeInteger(value)) integer = BigInt(value as number);
  else {
    const decimal = decimalOf(value);
    integer = decimal && unscaledOf(decimal, 0, MAX_INTEGER_DIGITS);
  }
  return integer !== undefined && integer >= range.min && integer <= range.max ? integer : undefined;
}

/** The fault of a value for which `integerIn` returned nothing. */
export function integerFault(range: IntegerRange): string {
  return `must be a whole number from ${range.min} to ${range.max}`;
}

/** Returns the nearest float of this width. Undefined for a number that would become infinite, and for other values. */
export function floatOf(value: unknown, bits: 32 | 64): number | undefined {
  if (value === 'NaN' || value === 'Infinity' || value === '-Infinity') return Number(value);
  const double = value instanceof ExactNumber ? Number(value.text) : value;
  if (typeof double !== 'number') return undefined;
  const float = bits === 32 ? Math.fround(double) : double;
  return Number.isFinite(float) ? float : undefined;
}

/** The fault of a value for which `floatOf` returned nothing. */
export function floatFault(bits: 32 | 64): string {
  return `must be a number that fits a ${bits}-bit float, or "NaN", "Infinity" or "-Infinity"`;
}

/** Returns JSON that `floatOf` turns into the same float. A 32-bit 0.1 is `0.1`, and not `0.10000000149011612`. */
export function renderFloat(float: number, bits: 32 | 64): string {
  if (!Number.isFinite(float)) return `"${float}"`;
  if (Object.is(float, -0)) return '-0.0';
  if (bits === 32) {
    for (let precision = 6; precision <= 9; precision++) {
      const short = Number(float.toPrecision(precision));
      if (Math.fround(short) === float) return String(short);
    }
  }
  return String(float);
}

export const BASE64_FAULT = 'must be a string in base64';

/** Decodes base64 in either alphabet, with or without padding. Undefined if `Buffer.from` would skip any of it. */
export function bytesOf(value: unknown): Buffer | undefined {
  if (typeof value !== 'string') return undefined;
  const bytes = Buffer.from(value, 'base64');
  const padded = bytes.toString('base64');
  if (padded === value) return bytes;
  const standard = value.replaceAll('-', '+').replaceAll('_', '/');
  return standard === padded || standard === padded.replaceAll('=', '') ? bytes : undefined;
}

/** The fault of a string for which `isWellFormed` is false, and which UTF-8 therefore cannot hold. */
export const SURROGATE_FAULT = 'has a lone surrogate, which is not Unicode text';
