import { deserializers, JsonDecimal } from '@highwater/client';

export interface StoredPosition {
  version: 1;
  /** Tells one transaction from every other. */
  stamp: string;
  position: unknown;
}

/**
 * A source must get its position back with the types that it gave, and digits alone do not say whether they were a
 * number or a `bigint`. So each `bigint` and `JsonDecimal` is a string that begins with the stamp, which is random.
 */
export function encodePosition(stamp: string, position: unknown): string {
  const stored: StoredPosition = { version: 1, stamp, position };
  return JSON.stringify(stored, function (this: Record<string, unknown>, name, converted: unknown) {
    const value = this[name];
    if (typeof value === 'bigint') return `${stamp} bigint ${value}`;
    return value instanceof JsonDecimal ? `${stamp} decimal ${value.text}` : converted;
  });
}

/** Undefined if the bytes are not a position that this version can read. */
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
