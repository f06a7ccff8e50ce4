import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Codec, load } from './codec.ts';

// Node 20 has no zstd. This is the reference library as WebAssembly, called without its package's
// wrapper, which loads asynchronously and allocates whatever size a frame declares.

interface Memory {
  readonly buffer: ArrayBuffer;
  grow(pages: number): number;
}

/** The build's exports, under its minified names. */
interface Exports {
  f: Memory;
  g(): void;
  i(sizeBytes: number): number;
  m(output: number, capacity: number, input: number, sizeBytes: number, level: number): number;
  r(output: number, capacity: number, input: number, sizeBytes: number): number;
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
/** Its memory never shrinks, so an instance that has touched more than this is let go. */
const MAX_KEPT_BYTES = 8 * 1024 * 1024;

let compiled: object | undefined;
let kept: Exports | undefined;

export const zstd: Codec = {
  compress(bytes) {
    const output = transform(
      bytes,
      ({ i: compressBound }) => compressBound(bytes.length),
      ({ m: compress }, ...buffers) => compress(...buffers, DEFAULT_LEVEL),
    );
    return output as Buffer;
  },
  decompress: (bytes, maxBytes) =>
    transform(
      bytes,
      () => maxBytes,
      ({ r: decompress }, ...buffers) => decompress(...buffers),
    ),
};

/** The output's capacity costs nothing until it is written to. */
function transform(
  bytes: Buffer,
  capacityOf: (library: Exports) => number,
  run: (library: Exports, output: number, capacity: number, input: number, sizeBytes: number) => number,
): Buffer | undefined {
  const library = kept ?? instantiate();
  const { f: memory, s: malloc, t: free } = library;
  kept = undefined;
  const capacity = capacityOf(library);
  const input = malloc(bytes.length + capacity);
  if (input === 0) throw new Error('there is no memory for it');
  const output = input + bytes.length;
  new Uint8Array(memory.buffer).set(bytes, input);
  const result = run(library, output, capacity, input, bytes.length);
  if (result === DESTINATION_TOO_SMALL) return undefined;
  if (result < 0) throw new Error(`zstd error ${-result}`);
  const copy = Buffer.from(new Uint8Array(memory.buffer, output, result));
  free(input);
  if (bytes.length + result <= MAX_KEPT_BYTES) kept = library;
  return copy;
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
