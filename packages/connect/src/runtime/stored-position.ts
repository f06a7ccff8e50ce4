import { deserializers, JsonDecimal } from '@highwater/client';

/** The value of a record in a source's positions topic. */
export interface StoredPosition {
  version: 1;
  /** A random id of the transaction that stored this position. */
  stamp: string;
  position: unknown;
}

/**
 * Encodes a position so that it comes back with the same types. Digits alone do not say whether they were a number or a
 * `bigint`, so each `bigint` and `JsonDecimal` becomes a string that begins with the random stamp.
 */
export function encodePosition(stamp: string, position: unknown): string {
  const stored: StoredPosition = { version: 1, stamp, position };
  return JSON.stringify(stored, function (this: Record<string, unknown>, name, converted: unknown) {
    const value = this[name];
    if (typeof value === 'bigint') return `${stamp} bigint ${value}`;
    return value instanceof JsonDecimal ? `${stamp} decimal ${value.text}` : converted;
  });
}

/** Returns undefined if the bytes are not a position that this version can read. */
export function decodePosition(bytes: Uint8Array): StoredPosition | undefined {
  try {
    const text = deserializers.text(bytes);
    const { version, stamp } = JSON.parse(text);
    if (version !== 1 || typeof stamp !== 'string') return undefined;
    return JSON.parse(text, (_name, value) => {
      if (typeof value !== 'string' || !value.startsWith(`${stamp} `)) return value;
      const [, type, digits = ''] = value.split(' ');
      return type === 'bigint' ? BigInt(digits) : new JsonDecimal(digits);
    });
  } catch {
    return undefined;
  }
}
