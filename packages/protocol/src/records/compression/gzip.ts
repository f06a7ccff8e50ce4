import { promisify } from 'node:util';
import { type Codec, lazily } from './codec.ts';

const zlib = lazily<typeof import('node:zlib')>('node:zlib');

/** Each output chunk costs one trip to the thread pool, so chunks are large. */
const POOL_CHUNK_BYTES = 1024 * 1024;

export const gzip: Codec = {
  compress: (bytes) => zlib().gzipSync(bytes),
  decompress(bytes, maxBytes) {
    try {
      return zlib().gunzipSync(bytes, { maxOutputLength: maxBytes });
    } catch (error) {
      return throwUnlessTooLarge(error);
    }
  },
  decompressInPool: (bytes, maxBytes) =>
    promisify(zlib().gunzip)(bytes, { maxOutputLength: maxBytes, chunkSize: POOL_CHUNK_BYTES }).catch(
      throwUnlessTooLarge,
    ),
};

function throwUnlessTooLarge(error: unknown): undefined {
  if ((error as NodeJS.ErrnoException).code !== 'ERR_BUFFER_TOO_LARGE') throw error;
}
