// Protobuf's primitives. Unlike the libraries' readers, this one never cuts a number or reads past a message's end.

import { SCHEMA_LIMITS } from '../../source.ts';
import { Fault, tooLarge } from './fault.ts';

export const WIRE = { varint: 0, fixed64: 1, delimited: 2, startGroup: 3, endGroup: 4, fixed32: 5 } as const;

export class WireReader {
  readonly bytes: Buffer;
  offset = 0;
  /** Where the innermost message or packed list ends. */
  end: number;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.end = bytes.length;
  }

  /** Reads an unsigned varint, which is a number only if it is short enough to be exact as one. */
  varint(): number | bigint {
    let value = 0;
    for (let factor = 1; factor < 2 ** 49; factor *= 128) {
      const byte = this.bytes[this.skip(1)] as number;
      value += (byte & 127) * factor;
      if (byte < 128) return value;
    }
    let rest = 0;
    for (let shift = 0; shift <= 14; shift += 7) {
      const byte = this.bytes[this.skip(1)] as number;
      rest |= (byte & 127) << shift;
      if (byte < 128 && rest < 2 ** 15) return rest === 0 ? value : (BigInt(rest) << 49n) + BigInt(value);
      if (byte < 128) break;
    }
    throw new Fault('has a varint of more than 64 bits');
  }

  /** Reads a length, and checks that as many bytes follow. */
  length(): number {
    const length = this.varint();
    if (length > this.end - this.offset) throw new Fault('is cut short');
    return length as number;
  }

  /** Moves past `count` bytes, and returns where they start. */
  skip(count: number): number {
    const start = this.offset;
    if (start + count > this.end) throw new Fault('is cut short');
    this.offset = start + count;
    return start;
  }
}

const START_BYTES = 16 * 1024;
/** A varint is first given room for its longest form, so the limit itself is checked at the end. */
const MAX_BYTES = SCHEMA_LIMITS.maxValueBytes + 16;

/** One writer serves many values in turn. */
export class WireWriter {
  bytes = Buffer.allocUnsafe(START_BYTES);
  length = 0;

  /** Returns a copy of what was written. */
  finish(): Buffer {
    if (this.length > SCHEMA_LIMITS.maxValueBytes) throw tooLarge();
    const written = Buffer.allocUnsafe(this.length);
    this.bytes.copy(written, 0, 0, this.length);
    return written;
  }

  reset(): void {
    this.length = 0;
    if (this.bytes.length > 16 * START_BYTES) this.bytes = Buffer.allocUnsafe(START_BYTES);
  }

  /** Adds room for `count` bytes, and returns where it starts. It may replace `bytes`. */
  reserve(count: number): number {
    const start = this.length;
    this.length += count;
    if (this.length > this.bytes.length) {
      if (this.length > MAX_BYTES) throw tooLarge();
      const larger = Buffer.allocUnsafe(Math.min(2 * this.length, MAX_BYTES));
      this.bytes.copy(larger, 0, 0, start);
      this.bytes = larger;
    }
    return start;
  }

  /** A negative number is written in two's complement, in 64 bits. */
  varint(value: number | bigint): void {
    let offset = this.reserve(10);
    let rest = value;
    if (typeof rest === 'bigint' || rest < 0) {
      let wide = BigInt.asUintN(64, BigInt(rest));
      for (; wide > Number.MAX_SAFE_INTEGER; wide >>= 7n) this.bytes[offset++] = Number(wide & 127n) | 128;
      rest = Number(wide);
    }
    this.length = this.#putVarint(rest, offset);
  }

  text(value: string): void {
    const { length } = value;
    // A call into Buffer costs more than a loop over a short ASCII string.
    if (length < 32) {
      const start = this.reserve(length + 1);
      let index = 0;
      for (; index < length && value.charCodeAt(index) < 128; index++) {
        this.bytes[start + 1 + index] = value.charCodeAt(index);
      }
      this.bytes[start] = length;
      if (index === length) return;
      this.length = start;
    }
    const byteLength = Buffer.byteLength(value);
    this.varint(byteLength);
    const start = this.reserve(byteLength);
    this.bytes.write(value, start);
  }

  /** Starts something that follows its own length. The result is for `close`. */
  open(): number {
    return this.reserve(1);
  }

  close(start: number): void {
    const length = this.length - start - 1;
    if (length > 127) {
      const extra = length < 2 ** 14 ? 1 : length < 2 ** 21 ? 2 : 3;
      const end = this.reserve(extra);
      this.bytes.copyWithin(start + 1 + extra, start + 1, end);
    }
    this.#putVarint(length, start);
  }

  #putVarint(value: number, start: number): number {
    let offset = start;
    let rest = value;
    for (; rest > 127; rest = Math.floor(rest / 128)) this.bytes[offset++] = (rest & 127) | 128;
    this.bytes[offset] = rest;
    return offset + 1;
  }
}
