import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { compileFunction } from 'node:vm';
import { type Codec, load } from './codec.ts';

// Node 20 has no zstd, so this calls the reference library's C functions in an Emscripten build. The package's own
// `init` and `decompress` are not used: they load asynchronously, and keep one instance whose memory never shrinks,
// so one large batch would cost a broker 64 MiB for good.

/** Writes to `output`, and returns the size of the result or a negative error code. */
type Transform = (output: number, capacity: number, input: number, sizeBytes: number) => number;

/** An Emscripten `Module`, which has each C function under its name with a leading underscore. */
interface Library {
  readonly HEAPU8: Uint8Array;
  init(): void;
  _malloc(sizeBytes: number): number;
  _free(pointer: number): void;
  _ZSTD_compressBound(sizeBytes: number): number;
  _ZSTD_compress(output: number, capacity: number, input: number, sizeBytes: number, level: number): number;
  _ZSTD_decompress: Transform;
}

declare const WebAssembly: {
  Module: new (bytes: Buffer) => object;
  Instance: new (module: object, imports: object) => object;
};

const DEFAULT_LEVEL = 3;
const DESTINATION_TOO_SMALL = -70;
/** An instance's memory never shrinks, so larger work gets an instance of its own, which is then collected. */
const MAX_SHARED_BYTES = 8 * 1024 * 1024;

let instantiate: (() => Library) | undefined;
let shared: Library | undefined;

export const zstd: Codec = {
  compress(bytes) {
    const library = instanceFor(2 * bytes.length);
    const compress: Transform = (...buffers) => library._ZSTD_compress(...buffers, DEFAULT_LEVEL);
    return apply(library, compress, bytes, library._ZSTD_compressBound(bytes.length)) as Buffer;
  },
  decompress(bytes, maxBytes) {
    const within = (capacity: number): Buffer | undefined => {
      const library = instanceFor(bytes.length + capacity);
      return apply(library, library._ZSTD_decompress, bytes, capacity);
    };
    const usualBytes = MAX_SHARED_BYTES / 2;
    return (maxBytes > usualBytes ? within(usualBytes) : undefined) ?? within(maxBytes);
  },
};

/** Returns undefined if the output does not fit. Capacity takes no physical memory until it is written to. */
function apply(library: Library, transform: Transform, bytes: Buffer, capacity: number): Buffer | undefined {
  const input = library._malloc(bytes.length + capacity);
  if (input === 0) throw new Error('there is no memory for it');
  try {
    const output = input + bytes.length;
    library.HEAPU8.set(bytes, input);
    const result = transform(output, capacity, input, bytes.length);
    if (result === DESTINATION_TOO_SMALL) return undefined;
    if (result < 0) throw new Error(`zstd error ${-result}`);
    return Buffer.from(library.HEAPU8.subarray(output, output + result));
  } finally {
    library._free(input);
  }
}

function instanceFor(sizeBytes: number): Library {
  instantiate ??= compile();
  if (sizeBytes > MAX_SHARED_BYTES) return instantiate();
  shared ??= instantiate();
  return shared;
}

/** Compiles the WebAssembly and Emscripten's loader once, and returns a function that makes an instance of them. */
function compile(): () => Library {
  const folder = dirname(load.resolve('@bokuweb/zstd-wasm'));
  const wasm = new WebAssembly.Module(readFileSync(join(folder, 'zstd.wasm')));
  const loader = compileFunction(readFileSync(join(folder, 'zstd.js'), 'utf8'), ['Module', 'exports']);
  // This hook of Emscripten's replaces its asynchronous loading.
  const instantiateWasm = (imports: object, receive: (instance: object) => void): void =>
    receive(new WebAssembly.Instance(wasm, imports));
  return () => {
    const library = { instantiateWasm } as unknown as Library;
    loader(library, {});
    library.init();
    return library;
  };
}
