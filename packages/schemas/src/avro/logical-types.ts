// Avro's logical types: which are valid, and how their values turn into JSON and back.

import { invalidSchema } from '../format.ts';
import type { DecimalLogical, Logical, TimestampLogical } from './types.ts';

/** PostgreSQL allows a column no more. Turning bytes into digits takes more than linear time. */
export const MAX_DECIMAL_DIGITS = 1000;
export const BIG_DECIMAL_BOUND = 10n ** BigInt(MAX_DECIMAL_DIGITS);
const UUID_BYTES = 16;
export const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
export const UUID_FAULT = 'must be a UUID, such as "123e4567-e89b-12d3-a456-426614174000"';

const TIMESTAMP_TYPE = /^(local-)?timestamp-(millis|micros|nanos)$/;
const FRACTION_DIGITS: Readonly<Record<string, number>> = { millis: 3, micros: 6, nanos: 9 };
const DATE = /^\d{4}-\d\d-\d\d$/;
const DATE_TIME = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d:\d\d)?$/;
const DAY_MS = 86_400_000;

/** The specification says to ignore a logical type that is unknown or invalid. `size` is that of a fixed. */
export function parseLogical(
  kind: string,
  json: Record<string, unknown>,
  size?: number,
): Logical | undefined {
  const name = json.logicalType;
  if (name === 'decimal' && (kind === 'bytes' || kind === 'fixed')) return parseDecimal(json, size);
  if (name === 'big-decimal' && kind === 'bytes') return { name };
  if (name === 'uuid' && (kind === 'string' || size === UUID_BYTES)) return { name };
  if (name === 'date' && kind === 'int') return { name };
  const [, local, unit] = (kind === 'long' && typeof name === 'string' && TIMESTAMP_TYPE.exec(name)) || [];
  const fractionDigits = unit && FRACTION_DIGITS[unit];
  return fractionDigits ? { name: 'timestamp', fractionDigits, isLocal: local !== undefined } : undefined;
}

function parseDecimal(
  { precision, scale = 0 }: Record<string, unknown>,
  size = Infinity,
): DecimalLogical | undefined {
  if (!isCount(precision) || !isCount(scale) || precision === 0 || scale > precision) return undefined;
  if (precision > (8 * size - 1) * Math.log10(2)) return undefined;
  if (precision > MAX_DECIMAL_DIGITS)
    throw invalidSchema(`A decimal has a precision of ${precision}, and the most is ${MAX_DECIMAL_DIGITS}.`);
  return { name: 'decimal', precision, scale, bound: 10n ** BigInt(precision) };
}

export function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

export function decimalFault({ precision, scale }: DecimalLogical): string {
  return `must be a decimal with at most ${precision - scale} digits before the point and ${scale} after it`;
}

/** Returns the fewest big-endian bytes that hold the integer in two's complement. */
export function toTwosComplement(integer: bigint): Buffer {
  const bits = (integer < 0n ? ~integer : integer).toString(2).length + 1;
  const length = Math.ceil(bits / 8);
  const hex = BigInt.asUintN(8 * length, integer).toString(16);
  return Buffer.from(hex.padStart(2 * length, '0'), 'hex');
}

/** `start` must be less than `end`. */
export function fromTwosComplement(bytes: Buffer, start: number, end: number): bigint {
  if (end - start <= 6) return BigInt(bytes.readIntBE(start, end - start));
  return BigInt.asIntN(8 * (end - start), BigInt(`0x${bytes.toString('hex', start, end)}`));
}

/** Returns `unscaled` × 10^-`scale` as a JSON number, with as many decimal places as the scale has. */
export function renderDecimal(unscaled: bigint, scale: number): string {
  if (scale === 0) return String(unscaled);
  if (scale < 0 || scale > MAX_DECIMAL_DIGITS) return `${unscaled}e${-scale}`;
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

export function renderUuid(hex: string): string {
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

/** Returns the days from 1970 to a date in ISO 8601. */
export function daysOf(text: string): bigint | undefined {
  const ms = DATE.test(text) ? utcMsOf(`${text}T00:00:00`) : undefined;
  return ms === undefined ? undefined : BigInt(ms / DAY_MS);
}

/** Returns the timestamp of a time in ISO 8601, unless it would lose digits, lose a time zone or have to guess one. */
export function timestampOf(text: string, { fractionDigits, isLocal }: TimestampLogical): bigint | undefined {
  const [, time, fraction = '', zone] = DATE_TIME.exec(text) ?? [];
  if (time === undefined || utcMsOf(time) === undefined || isLocal !== (zone === undefined)) return undefined;
  const ms = Date.parse(`${time}${zone ?? 'Z'}`);
  if (Number.isNaN(ms) || /[1-9]/.test(fraction.slice(fractionDigits))) return undefined;
  const ticks = BigInt(fraction.slice(0, fractionDigits).padEnd(fractionDigits, '0'));
  return BigInt(ms / 1000) * 10n ** BigInt(fractionDigits) + ticks;
}

/** `Date.parse` alone would take 30 February for a day in March. */
function utcMsOf(time: string): number | undefined {
  const date = new Date(`${time}Z`);
  return !Number.isNaN(date.getTime()) && date.toISOString().startsWith(time) ? date.getTime() : undefined;
}

/** Continues the fault of a number with the text that its logical type takes too. */
export function textAlternativeOf(logical: Logical | undefined): string {
  if (logical?.name === 'date') return ', or a date such as "2030-01-31"';
  if (logical?.name !== 'timestamp') return '';
  const example = `2030-01-31T12:00:00.${'0'.repeat(logical.fractionDigits)}${logical.isLocal ? '' : 'Z'}`;
  return `, or a time such as "${example}" with no more digits, and with ${logical.isLocal ? 'no' : 'a'} time zone`;
}
