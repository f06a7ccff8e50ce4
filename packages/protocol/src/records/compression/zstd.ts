import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Codec, load } from './codec.ts';

// Node 20 has no zstd. This is the reference library as WebAssembly, called without its package's
// wrapper, which loads asynchronously and allocates whatever size a frame declares.

interface Memory {
  readonly buffer: ArrayBuffer;
  grow(pages: number): number;
}

type Run = (output: number, capacity: number, input: number, sizeBytes: number) => number;

/** The build's minified names for memory, set-up, compressBound, compress, decompress, malloc and free. */
interface Exports {
  f: Memory;
  g(): void;
  i(sizeBytes: number): number;
  m(output: number, capacity: number, input: number, sizeBytes: number, level: number): number;
  r: Run;
  s(sizeBytes: number): number;
  t(pointer: number): void;
}

declare const WebAssembly: {
  Module: new (bytes: Buffer) => object;
  Instance: new (module: object, imports: object) => { exports: Exports };
};

const PAGE_BYTES = 64 * 1024;
const DEFAULT_LEVEL = 3;
const DESTINATION_TOO_SMALL = -70;
/** An instance's memory never shrinks, so larger work gets an instance of its own. */
const MAX_SHARED_BYTES = 8 * 1024 * 1024;

let compiled: object | undefined;
let shared: Exports | undefined;

export const zstd: Codec = {
  compress(bytes) {
    const library = instanceFor(2 * bytes.length);
    const { i: compressBound, m: compress } = library;
    const run: Run = (...buffers) => compress(...buffers, DEFAULT_LEVEL);
    return transform(library, run, bytes, compressBound(bytes.length)) as Buffer;
  },
  decompress(bytes, maxBytes) {
    const within = (capacity: number): Buffer | undefined => {
      const library = instanceFor(bytes.length + capacity);
      return transform(library, library.r, bytes, capacity);
    };
    const usualBytes = MAX_SHARED_BYTES / 2;
    return (maxBytes > usualBytes ? within(usualBytes) : undefined) ?? within(maxBytes);
  },
};

/** Undefined if the output does not fit. Its capacity costs nothing until it is written to. */
function transform(library: Exports, run: Run, bytes: Buffer, capacity: number): Buffer | undefined {
  const { f: memory, s: malloc, t: free } = library;
  const input = malloc(bytes.length + capacity);
  if (input === 0) throw new Error('there is no memory for it');
  try {
    const output = input + bytes.length;
    new Uint8Array(memory.buffer).set(bytes, input);
    const result = run(output, capacity, input, bytes.length);
    if (result === DESTINATION_TOO_SMALL) return undefined;
    if (result < 0) throw new Error(`zstd error ${-result}`);
    return Buffer.from(new Uint8Array(memory.buffer, output, result));
  } finally {
    free(input);
  }
}

function instanceFor(sizeBytes: number): Exports {
  if (sizeBytes > MAX_SHARED_BYTES) return instantiate();
  shared ??= instantiate();
  return shared;
}

function instantiate(): Exports {
  compiled ??= new WebAssembly.Module(
    readFileSync(join(dirname(load.resolve('@bokuweb/zstd-wasm')), 'zstd.wasm')),
  );
  const abort = (): never => {
    throw new Error('zstd aborted');
  };
  const resizeHeap = (sizeBytes: number): boolean =>
    exports.f.grow(Math.ceil((sizeBytes - exports.f.buffer.byteLength) / PAGE_BYTES)) >= 0;
  const imports = { a: { a: abort, b: abort, c: abort, d: abort, e: resizeHeap } };
  const { exports } = new WebAssembly.Instance(compiled, imports);
  exports.g();
  return exports;
}
