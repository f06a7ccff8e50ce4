// Avro and Protobuf change a value by its field names and its types, and hardly ever by the content of a field. So one
// value shows what becomes of all the values of its shape.

import { parseJson } from '../json.ts';
import { isPlainObject, isSameData } from './same-data.ts';

/** The brokers refuse a value that nests this deep. */
const MAX_DEPTH = 128;
const DIGITS = /^-?(0|[1-9]\d*)(\.\d+)?$/;
/** A number holds any shorter digits exactly. */
const LONG_NUMBER_LENGTH = 16;

/** Turns a value that is written into the value that a reader is expected to get. */
export type Rewrite = (value: unknown) => unknown;

/** Names the fields and the types of a parsed JSON value. The number and the order of a list's items do not count. */
export function shapeOf(value: unknown, depth = 0): string {
  if (typeof value === 'string') return isBeyondNumber(value) ? 'S' : 's';
  if (typeof value === 'number') return 'n';
  if (typeof value === 'bigint') return 'N';
  if (typeof value === 'boolean') return 'b';
  if (value === null) return '-';
  if (depth === MAX_DEPTH) return '?';
  if (Array.isArray(value))
    return `[${[...new Set(value.map((item) => shapeOf(item, depth + 1)))].sort().join('')}]`;
  if (!isPlainObject(value)) return 'D';
  let shape = '{';
  for (const name of Object.keys(value)) shape += `${name.length}:${name}${shapeOf(value[name], depth + 1)}`;
  return `${shape}}`;
}

/** Whether the text may come back as a `bigint` or a `JsonDecimal`, where other digits come back as a number. */
function isBeyondNumber(text: string): boolean {
  return text.length >= LONG_NUMBER_LENGTH && DIGITS.test(text) && typeof parseJson(text) !== 'number';
}

/**
 * Learns from one value what readers get for the others of its shape. A part that came back unchanged is taken from each
 * value, and a part that was added or changed is taken from this example. The result is undefined if nothing changed.
 */
export function rewriteOf(written: unknown, read: unknown): Rewrite | undefined {
  if (isSameData(written, read)) return undefined;
  if (isPlainObject(written) && isPlainObject(read)) return rewriteFields(written, read);
  if (Array.isArray(written) && Array.isArray(read) && written.length === read.length)
    return rewriteItems(written, read);
  return () => read;
}

function rewriteFields(written: Record<string, unknown>, read: Record<string, unknown>): Rewrite {
  const fields = Object.entries(read).map(
    ([name, part]) =>
      [name, Object.hasOwn(written, name) ? rewriteOf(written[name], part) : () => part] as const,
  );
  return (value) => {
    // The spread makes each name an own field, so that an assignment to `__proto__` is like any other.
    const rewritten = { ...read };
    for (const [name, rewrite] of fields) {
      const part = (value as Record<string, unknown>)[name];
      rewritten[name] = rewrite ? rewrite(part) : part;
    }
    return rewritten;
  };
}

function rewriteItems(written: readonly unknown[], read: readonly unknown[]): Rewrite {
  const byShape = new Map<string, Rewrite | undefined>();
  for (const [index, item] of written.entries()) {
    const shape = shapeOf(item);
    if (!byShape.get(shape)) byShape.set(shape, rewriteOf(item, read[index]));
  }
  return (value) =>
    (value as unknown[]).map((item) => {
      const rewrite = byShape.get(shapeOf(item));
      return rewrite ? rewrite(item) : item;
    });
}
