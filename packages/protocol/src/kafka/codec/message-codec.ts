import { compileReader, type Read } from './compile-reader.ts';
import { compileWriter, type Write } from './compile-writer.ts';
import type { Shape } from './fields.ts';
import type { Layout } from './layout.ts';

/**
 * The codec of one request or response in all its versions. Each version's reader and writer is compiled on first
 * use.
 */
export class MessageCodec<S extends Shape = Shape> {
  readonly shape: S;
  readonly #flexibleSince: number;
  readonly #readers: Read[] = [];
  readonly #writers: Write[] = [];

  constructor(shape: S, flexibleSince: number) {
    this.shape = shape;
    this.#flexibleSince = flexibleSince;
  }

  reader(version: number): Read {
    this.#readers[version] ??= compileReader(this.shape, this.#layoutOf(version));
    return this.#readers[version];
  }

  writer(version: number): Write {
    this.#writers[version] ??= compileWriter(this.shape, this.#layoutOf(version));
    return this.#writers[version];
  }

  #layoutOf(version: number): Layout {
    return { version, flexible: version >= this.#flexibleSince };
  }
}
