import { createRequire } from 'node:module';

/** One of Kafka's compression types. */
export interface Codec {
  compress(bytes: Buffer): Buffer;
  /** Returns undefined if the result would exceed `maxBytes`, and finds that out without allocating much more. */
  decompress(bytes: Buffer, maxBytes: number): Buffer | undefined;
  /** Does the same as `decompress` in Node's thread pool. A codec whose library cannot do so leaves this out. */
  decompressInPool?(bytes: Buffer, maxBytes: number): Promise<Buffer | undefined>;
}

/** Loads a library when its codec is first met, and synchronously, so that reading a batch needs no await. */
export const load: NodeJS.Require = createRequire(import.meta.url);

export function lazily<Library>(name: string): () => Library {
  let library: Library | undefined;
  return () => {
    library ??= load(name) as Library;
    return library;
  };
}
