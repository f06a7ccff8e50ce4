import { parseJson, stringifyJson } from './json.ts';

/** A string is stored as UTF-8. It is never given null, which is stored as null. */
export type Serializer<T> = (value: T) => string | Uint8Array;

/** A `Producer` awaits the result. */
export type AsyncSerializer<T> = (value: T) => string | Uint8Array | PromiseLike<string | Uint8Array>;

/** It is never given null, which is read as null. */
export type Deserializer<T> = (bytes: Uint8Array) => T;

/** A `Consumer` awaits the result. */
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
