import { parseJson, stringifyJson } from './json.ts';

/**
 * Turns a key or a value into bytes, or into a string that is stored as UTF-8. Null is stored as null, without a call.
 */
export type Serializer<T> = (value: T) => string | Uint8Array;

/** A serializer whose result a `Producer` awaits. */
export type AsyncSerializer<T> = (value: T) => string | Uint8Array | PromiseLike<string | Uint8Array>;

/** Turns bytes into a key or a value. Null is read as null, without a call. */
export type Deserializer<T> = (bytes: Uint8Array) => T;

/** A deserializer whose result a `Consumer` awaits. */
export type AsyncDeserializer<T> = (bytes: Uint8Array) => T | PromiseLike<T>;

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export const serializers = {
  /** Bytes are stored as they are. */
  json: (value: unknown): string | Uint8Array => (value instanceof Uint8Array ? value : stringifyJson(value)),
  text: (value: string): string => value,
  bytes: (value: Uint8Array): Uint8Array => value,
};

export const deserializers = {
  /** A number that a double cannot hold is read as a `bigint` or a `JsonDecimal`. */
  json: <T = unknown>(bytes: Uint8Array): T => parseJson(utf8.decode(bytes)) as T,
  /** Throws on bytes that are not UTF-8. */
  text: (bytes: Uint8Array): string => utf8.decode(bytes),
  bytes: (bytes: Uint8Array): Uint8Array => bytes,
};
