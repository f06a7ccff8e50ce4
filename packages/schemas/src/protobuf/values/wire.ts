import type { ScalarType } from '@bufbuild/protobuf';
import type { ScalarValue } from '@bufbuild/protobuf/reflect';
import { BinaryReader } from '@bufbuild/protobuf/wire';
import { Fault } from './fault.ts';

/** The library's reader and writer have a method for each scalar type, under the type's keyword. */
export type Keyword = Lowercase<keyof typeof ScalarType>;

const MAX_VARINT_BYTES = 10;

/** Adds two checks to the library's reader, which cuts a varint to fit its type and reads past a message's end. */
export class WireReader extends BinaryReader {
  readonly #bytes: Uint8Array;
  /** Where the innermost message or packed list ends. */
  end: number;

  constructor(bytes: Uint8Array) {
    super(bytes);
    this.#bytes = bytes;
    this.end = bytes.length;
  }

  /** `maxBits` limits the varint that the value is or starts with, and is 0 for a type of fixed size. */
  read(type: Keyword, maxBits: number): ScalarValue {
    if (maxBits > 0 && this.varintBits() > maxBits)
      throw new Fault(`has a varint of more than ${maxBits} bits`);
    try {
      const value = type === 'string' ? this.string(true) : this[type]();
      if (this.pos <= this.end) return value;
    } catch (error) {
      if (error instanceof TypeError) throw new Fault('is not UTF-8 text');
    }
    throw new Fault('is cut short');
  }

  /** Returns the bits that the varint at the cursor needs. */
  varintBits(): number {
    let bits = 0;
    for (let index = 0; index < MAX_VARINT_BYTES; index++) {
      const byte = this.#bytes[this.pos + index] ?? 0;
      if (byte & 127) bits = 7 * index + 32 - Math.clz32(byte & 127);
      if (byte < 128) return bits;
    }
    return Number.POSITIVE_INFINITY;
  }

  /** Moves the end to that of the length that comes next, and returns the earlier end. */
  enter(): number {
    const { end } = this;
    const length = this.read('uint32', 32) as number;
    if (this.pos + length > end) throw new Fault('is cut short');
    this.end = this.pos + length;
    return end;
  }
}
