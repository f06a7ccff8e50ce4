import { type Codec, lazily } from './codec.ts';

const zlib = lazily<typeof import('node:zlib')>('node:zlib');

export const gzip: Codec = {
  compress: (bytes) => zlib().gzipSync(bytes),
  decompress(bytes, maxBytes) {
    try {
      return zlib().gunzipSync(bytes, { maxOutputLength: maxBytes });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') return undefined;
      throw error;
    }
  },
};
