import { createRequire } from 'node:module';

/** One of Kafka's compression types. */
export interface Codec {
  /** Is set while the codec's library has yet to load. The other methods may be called once this has resolved. */
  load?: (() => Promise<void>) | undefined;
  compress(bytes: Buffer): Buffer;
  /** Returns undefined if the result would exceed `maxBytes`, and finds that out without allocating much more. */
  decompress(bytes: Buffer, maxBytes: number): Buffer | undefined;
  /** Does the same as `decompress` in Node's thread pool. A codec whose library cannot do so leaves this out. */
  decompressInPool?(bytes: Buffer, maxBytes: number): Promise<Buffer | undefined>;
}

const requireLibrary = createRequire(import.meta.url);

/** Returns a function that requires a library at its first call, so that an unused codec costs nothing. */
export function lazily<Library>(name: string): () => Library {
  let library: Library | undefined;
  return () => {
    library ??= requireLibrary(name) as Library;
    return library;
  };
}
