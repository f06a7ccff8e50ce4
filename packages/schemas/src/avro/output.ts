import { writeVarint } from '@highwater/protocol/portable';
import { InvalidValue } from '../format.ts';
import { SCHEMA_LIMITS } from '../source.ts';

const FIRST_BYTES = 256;
const MAX_KEPT_BYTES = 256 * 1024;
const MAX_LONG_BYTES = 10;
/** Below this length, a loop is quicker than a call into Node's native code. */
export const SHORT_BYTES = 48;

/** A growing buffer for one value at a time, in Avro's binary encoding or in JSON. */
export class Output {
  length = 0;
  #buffer = Buffer.allocUnsafeSlow(FIRST_BYTES);

  /** Returns a copy of what `write` adds. */
  collect(write: () => void): Buffer {
    try {
      write();
      if (this.length > SCHEMA_LIMITS.maxValueBytes) throw tooLarge();
      const bytes = Buffer.allocUnsafe(this.length);
      this.#buffer.copy(bytes, 0, 0, this.length);
      return bytes;
    } finally {
      this.length = 0;
      if (this.#buffer.length > MAX_KEPT_BYTES) this.#buffer = Buffer.allocUnsafeSlow(FIRST_BYTES);
    }
  }

  addByte(byte: number): void {
    this.#reserve(1)[this.length++] = byte;
  }

  addBytes(bytes: Buffer, start = 0, end = bytes.length): void {
    const buffer = this.#reserve(end - start);
    if (end - start >= SHORT_BYTES) bytes.copy(buffer, this.length, start, end);
    else for (let from = start, to = this.length; from < end; ) buffer[to++] = bytes[from++] as number;
    this.length += end - start;
  }

  addRepeated(byte: number, count: number): void {
    this.#reserve(count).fill(byte, this.length, this.length + count);
    this.length += count;
  }

  addAscii(text: string): void {
    const buffer = this.#reserve(text.length);
    if (text.length >= SHORT_BYTES) buffer.write(text, this.length, 'latin1');
    else for (let from = 0, to = this.length; from < text.length; ) buffer[to++] = text.charCodeAt(from++);
    this.length += text.length;
  }

  addText(text: string, byteLength = Buffer.byteLength(text)): void {
    this.length += this.#reserve(byteLength).write(text, this.length);
  }

  /** Adds an Avro `string`, which begins with its length. */
  addString(text: string): void {
    if (isShortAscii(text)) {
      this.addLong(text.length);
      this.addAscii(text);
    } else {
      const byteLength = Buffer.byteLength(text);
      this.addLong(byteLength);
      this.addText(text, byteLength);
    }
  }

  /** Adds an Avro `bytes`, which begins with its length. */
  addSized(bytes: Buffer): void {
    this.addLong(bytes.length);
    this.addBytes(bytes);
  }

  /** Adds a safe integer as an `int` or a `long`, which are encoded alike. */
  addLong(integer: number): void {
    this.length = writeVarint(this.#reserve(MAX_LONG_BYTES), this.length, integer);
  }

  addBigLong(integer: bigint): void {
    let rest = (integer << 1n) ^ (integer >> 63n);
    for (; rest >= 128n; rest >>= 7n) this.addByte(Number(rest & 127n) | 128);
    this.addByte(Number(rest));
  }

  addFloat(float: number, bits: 32 | 64): void {
    const buffer = this.#reserve(bits / 8);
    this.length =
      bits === 32 ? buffer.writeFloatLE(float, this.length) : buffer.writeDoubleLE(float, this.length);
  }

  #reserve(bytes: number): Buffer {
    const needed = this.length + bytes;
    if (needed <= this.#buffer.length) return this.#buffer;
    const most = SCHEMA_LIMITS.maxValueBytes + MAX_LONG_BYTES;
    if (needed > most) throw tooLarge();
    const larger = Buffer.allocUnsafeSlow(Math.min(2 * needed, most));
    this.#buffer.copy(larger, 0, 0, this.length);
    this.#buffer = larger;
    return larger;
  }
}

function isShortAscii(text: string): boolean {
  if (text.length >= SHORT_BYTES) return false;
  for (let at = 0; at < text.length; at++) if (text.charCodeAt(at) > 127) return false;
  return true;
}

function tooLarge(): InvalidValue {
  return new InvalidValue([], `would take more than ${SCHEMA_LIMITS.maxValueBytes} bytes`);
}
