import { createRequire } from 'node:module';

export interface Codec {
  compress(bytes: Buffer): Buffer;
  /** Undefined if the result would pass `maxBytes`, which is found out without allocating much more. */
  decompress(bytes: Buffer, maxBytes: number): Buffer | undefined;
  /** The same in Node's thread pool, where the codec's library can do that. */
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
