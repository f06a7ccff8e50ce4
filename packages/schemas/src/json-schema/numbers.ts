// Arithmetic on JSON numbers as they were written. A double stands for the decimal that `String` gives for it.

import { type Decimal, decimalOf, ExactNumber } from '../exact-json.ts';

export type JsonNumber = number | ExactNumber;

export function isJsonNumber(value: unknown): value is JsonNumber {
  return typeof value === 'number' || value instanceof ExactNumber;
}

export function partsOf(number: JsonNumber): Decimal {
  return decimalOf(number) as Decimal;
}

export function isWhole(number: JsonNumber): boolean {
  return typeof number === 'number' ? Number.isInteger(number) : partsOf(number).exponent >= 0;
}

/** Returns -1, 0 or 1. */
export function compareNumbers(a: JsonNumber, b: JsonNumber): number {
  if (typeof a === 'number' && typeof b === 'number') return order(a, b);
  const [x, y] = [partsOf(a), partsOf(b)];
  const sign = signOf(x);
  if (sign !== signOf(y)) return order(sign, signOf(y));
  const size = order(x.exponent + x.digits.length, y.exponent + y.digits.length) || order(x.digits, y.digits);
  return sign * size;
}

function order<T extends number | string>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

function signOf(decimal: Decimal): number {
  return decimal.digits === '' ? 0 : decimal.isNegative ? -1 : 1;
}

export interface Bound {
  /** 1 for a minimum, and -1 for a maximum. */
  readonly side: 1 | -1;
  readonly limit: JsonNumber;
  readonly isExclusive: boolean;
}

export function isWithin(number: JsonNumber, bound: Bound): boolean {
  const distance = compareNumbers(number, bound.limit) * bound.side;
  return bound.isExclusive ? distance > 0 : distance >= 0;
}

/** Whether every number within `tight` is within `loose`. */
export function implies(tight: Bound, loose: Bound): boolean {
  return (
    tight.side === loose.side &&
    isWithin(tight.limit, { ...loose, isExclusive: loose.isExclusive && !tight.isExclusive })
  );
}

/** Powers of ten up to this one are exact as doubles. */
const MAX_EXACT_POWER = 22;
/** Two decimals with no more digits than this never share a double. */
const MAX_EXACT_DIGITS = 15;
const CHUNK_DIGITS = 200;

/** Returns a test for multiples of `step`, which is positive. */
export function multiplesOf(step: JsonNumber): (number: JsonNumber) => boolean {
  const { digits, exponent } = partsOf(step);
  const divisor = BigInt(digits);
  const exactly = (number: JsonNumber): boolean => {
    const parts = partsOf(number);
    if (parts.digits === '') return true;
    if (parts.exponent < exponent) return false;
    // The divisor has fewer than four twos or fives for each of its digits, so more zeros change nothing.
    const dividend = parts.digits + '0'.repeat(Math.min(4 * digits.length, parts.exponent - exponent || 0));
    let remainder = 0n;
    for (let start = 0; start < dividend.length; start += CHUNK_DIGITS)
      remainder = BigInt(remainder + dividend.slice(start, start + CHUNK_DIGITS)) % divisor;
    return remainder === 0n;
  };
  const zeros = Math.max(0, exponent);
  if (exponent < -MAX_EXACT_POWER || digits.length + zeros > MAX_EXACT_DIGITS) return exactly;
  const scale = Number(`1e${zeros - exponent}`);
  const unscaledStep = Number(`${digits}e${zeros}`);
  return (number) => {
    if (typeof number !== 'number') return exactly(number);
    const unscaled = Math.round(number * scale);
    const isExact = Math.abs(unscaled) < 10 ** MAX_EXACT_DIGITS && unscaled / scale === number;
    return isExact ? unscaled % unscaledStep === 0 : exactly(number);
  };
}
