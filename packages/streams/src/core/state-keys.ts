// The parts from which a changelog's keys are made, so that what an operator looks for is one range of keys.
import { createHash } from 'node:crypto';
import { MAX_TIME_MS } from './checks.ts';

/** The keys from the first up to, and not including, the second. */
export type KeyRange = readonly [from: string, to: string];

/** The length of every result of `sortableTime`. */
export const TIME_DIGITS = 16;
/** The local store keeps only short keys in order. */
const MAX_KEY_PART_BYTES = 200;

/** The added constant gives every time, even one before 1970, the same number of digits, so that the keys sort. */
export function sortableTime(timeMs: number): string {
  return String(timeMs + 4 * MAX_TIME_MS);
}

/** Reads the time that `sortableTime` put after the prefix. */
export function timeAfter(prefix: string, key: string): number {
  return Number(key.slice(prefix.length, prefix.length + TIME_DIGITS)) - 4 * MAX_TIME_MS;
}

/** The keys that have the prefix, and then a time from `fromMs` to `toMs`, with both included. */
export function timeRange(prefix: string, fromMs: number, toMs: number): KeyRange {
  return [prefix + sortableTime(fromMs), prefix + sortableTime(toMs + 1)];
}

/** The keys that have the prefix, and then a time before `timeMs`. */
export function rangeBefore(prefix: string, timeMs: number): KeyRange {
  return [prefix, prefix + sortableTime(timeMs)];
}

/** The keys that have the prefix, and then a time from `timeMs` on. A colon sorts after every digit. */
export function rangeFrom(prefix: string, timeMs: number): KeyRange {
  return [prefix + sortableTime(timeMs), `${prefix}:`];
}

/** Stands for a record's key in the middle of a changelog's key. It is short, and no other key's begins with it. */
export function keyPart(key: string): string {
  const quoted = JSON.stringify(key);
  if (Buffer.byteLength(quoted) <= MAX_KEY_PART_BYTES) return quoted;
  return `#${createHash('sha256').update(key).digest('base64url')}`;
}

export function firstOf<Item>(items: Iterable<Item>): Item | undefined {
  const [first] = items;
  return first;
}
