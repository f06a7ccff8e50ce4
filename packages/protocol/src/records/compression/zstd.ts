import { messageOf } from '../../errors.ts';
import { type Codec, lazily } from './codec.ts';

// Node 20 has no zstd, so this uses a WebAssembly build of the reference library. WebAssembly's memory never
// shrinks, so a process keeps as much as its largest zstd batch took.
const library = lazily<typeof import('@bokuweb/zstd-wasm')>('@bokuweb/zstd-wasm');

/**
 * The library allocates the size that the first frame declares, and takes the caller's limit only if that frame
 * declares none. This empty frame declares none, so putting it first makes the limit hold for all the frames.
 */
const EMPTY_FRAME = Buffer.from('28b52ffd0000010000', 'hex');

/** The reference library's error code for output that does not fit. */
const DESTINATION_TOO_SMALL = '70';

let loading: Promise<void> | undefined;

export const zstd: Codec = {
  load() {
    // A load that fails, as for want of a file descriptor, is tried again at the next call.
    loading ??= initialize().finally(() => {
      loading = undefined;
    });
    return loading;
  },
  compress: (bytes) => asBuffer(loaded().compress(bytes)),
  decompress(bytes, maxBytes) {
    const { decompress } = loaded();
    try {
      return asBuffer(decompress(Buffer.concat([EMPTY_FRAME, bytes]), { defaultHeapSize: maxBytes }));
    } catch (error) {
      // The library gives the code only in its message, which speaks of compressing in both directions.
      const code = /code -(\d+)$/.exec(messageOf(error))?.[1];
      if (code === DESTINATION_TOO_SMALL) return undefined;
      throw code ? new Error(`zstd error ${code}`) : error;
    }
  },
};

async function initialize(): Promise<void> {
  await library().init();
  zstd.load = undefined;
}

function loaded(): ReturnType<typeof library> {
  if (zstd.load) throw new Error('zstd is used before loadCodec has resolved');
  return library();
}

function asBuffer({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, length);
}
