import { isUtf8 } from 'node:buffer';
import { JsonDecimal } from '@highwater/client';
import { parseJson } from '@highwater/client/internal';
import { ConnectError } from '../errors.ts';
import type { SourceRecord } from '../types.ts';
import type { Line } from './lines.ts';

export interface LineFormat {
  readonly path: string;
  readonly topic: string;
  readonly format: 'ndjson' | 'text';
  readonly keyField: string | undefined;
  readonly maxLineBytes: number;
}

/** Makes a line's record, which has an `error` if the line is bad. A blank line gives undefined. */
export function recordOf({ bytes, number, isPiece }: Line, options: LineFormat): SourceRecord | undefined {
  const { path, topic, format, keyField, maxLineBytes } = options;
  const origin = `Line ${number} of ${path}`;
  const bad = (fault: string): SourceRecord => ({
    topic,
    value: bytes,
    error: `${origin} ${fault}`,
  });
  if (bytes.length === 0) return undefined;
  if (number === 1 && /^(fffe|feff)/.test(bytes.toString('hex', 0, 2)))
    throw new ConnectError(`${path} is UTF-16. Have it written as UTF-8.`);
  if (isPiece) return bad(`is longer than ${maxLineBytes} bytes (max.line.bytes).`);
  if (!isUtf8(bytes) || bytes.includes(0)) return bad('is not UTF-8 text, or has a NUL byte.');
  // Any line may start with a byte order mark, since files that were concatenated have one each.
  const text = bytes.toString().replace(/^\uFEFF/, '');
  const trimmed = text.trim();
  if (trimmed === '') return undefined;
  if (format === 'text') return { topic, value: Buffer.from(text), origin };

  let parsed: unknown;
  try {
    parsed = keyField === undefined ? JSON.parse(trimmed) : parseJson(trimmed);
  } catch (error) {
    return bad(`is not JSON (${(error as Error).message}). For plain lines, use format=text.`);
  }
  const value = parsed === null ? null : Buffer.from(trimmed);
  if (keyField === undefined) return { topic, value, origin };
  const key = keyOf(keyField.split('.').reduce(memberOf, parsed));
  if (key === undefined) return bad(`has no string, boolean or whole number at ${keyField} (key.field).`);
  return { topic, key, value, origin };
}

function keyOf(member: unknown): string | undefined {
  if (typeof member === 'string') return member.isWellFormed() ? member : undefined;
  if (Number.isSafeInteger(member) || typeof member === 'bigint' || typeof member === 'boolean')
    return String(member);
  // `String` would give an exponent from 10^21 up.
  return Number.isInteger(member)
    ? (member as number).toLocaleString('en', { useGrouping: false })
    : undefined;
}

function memberOf(value: unknown, name: string): unknown {
  const isObject =
    typeof value === 'object' && value && !Array.isArray(value) && !(value instanceof JsonDecimal);
  return isObject && Object.hasOwn(value, name) ? (value as Record<string, unknown>)[name] : undefined;
}
