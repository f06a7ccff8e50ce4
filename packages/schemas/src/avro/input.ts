// avsc's primitives take any byte for a boolean and more than 32 bits for an int, and read on past the payload's end.

import { InvalidValue } from '../format.ts';

/** A `long` of this many bytes has 49 bits, which a double holds. */
const MAX_SAFE_LONG_BYTES = 7;

/** Reads the primitives of Avro's binary encoding, and trusts no length in it. */
export class Input {
  readonly bytes: Buffer;
  /** Leads to what is being read. */
  readonly path: (string | number)[];
  position = 0;

  constructor(bytes: Buffer, path: (string | number)[] = []) {
    this.bytes = bytes;
    this.path = path;
  }

  invalid(fault: string): InvalidValue {
    return new InvalidValue(this.path, fault);
  }

  /** Moves past `length` bytes, and returns where they start. */
  skip(length: number): number {
    const start = this.position;
    if (length > this.bytes.length - start) throw this.invalid('is cut short');
    this.position += length;
    return start;
  }

  /** Moves past a length and that many bytes, and returns where the bytes start. */
  skipSized(): number {
    const length = Number(this.readLong());
    if (length < 0) throw this.invalid('has a negative length');
    return this.skip(length);
  }

  readByte(): number {
    const byte = this.bytes[this.position++];
    if (byte === undefined) throw this.invalid('is cut short');
    return byte;
  }

  readInt(): number {
    const start = this.position;
    const int = this.readLong();
    if (typeof int !== 'number' || (int | 0) !== int || this.position - start > 5)
      throw this.invalid('has more than the 32 bits of an int');
    return int;
  }

  readLong(): number | bigint {
    let byte = this.readByte();
    if (byte < 128) return (byte >> 1) ^ -(byte & 1);
    const isNegative = (byte & 1) === 1;
    let magnitude = (byte & 127) >> 1;
    for (let count = 1, weight = 64; count < MAX_SAFE_LONG_BYTES; count++, weight *= 128) {
      byte = this.readByte();
      magnitude += (byte & 127) * weight;
      if (byte < 128) return isNegative ? -magnitude - 1 : magnitude;
    }
    // The magnitude has 48 bits by now, and so 15 are left.
    let high = 0;
    for (let shift = 0; byte >= 128; shift += 7) {
      byte = this.readByte();
      if (shift === 14 && byte > 1) throw this.invalid('has more than the 64 bits of a long');
      high |= (byte & 127) << shift;
    }
    const whole = (BigInt(high) << 48n) + BigInt(magnitude);
    return isNegative ? ~whole : whole;
  }
}
