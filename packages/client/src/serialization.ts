/** A string is stored as UTF-8. It is never given null, which is stored as null. */
export type Serializer<T> = (value: T) => string | Uint8Array;

/** It is never given null, which is read as null. */
export type Deserializer<T> = (bytes: Uint8Array) => T;

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export const serializers = {
  json: (value: unknown): string => JSON.stringify(value),
  text: (value: string): string => value,
  bytes: (value: Uint8Array): Uint8Array => value,
};

export const deserializers = {
  json: <T = unknown>(bytes: Uint8Array): T => JSON.parse(utf8.decode(bytes)),
  /** Throws on bytes that are not UTF-8. */
  text: (bytes: Uint8Array): string => utf8.decode(bytes),
  bytes: (bytes: Uint8Array): Uint8Array => bytes,
};
