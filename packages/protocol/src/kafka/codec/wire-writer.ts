import { LONG_MAX, writeInt64 } from '../../records/integers.ts';
import { KafkaWireError } from './wire-error.ts';

const FIRST_BLOCK_BYTES = 256;
const MAX_BLOCK_BYTES = 64 * 1024;

/** Writes Kafka's primitive types into a list of buffers. A full block is followed by a new one, and never copied. */
export class WireWriter {
  readonly #parts: Buffer[] = [];
  #block = Buffer.allocUnsafe(FIRST_BLOCK_BYTES);
  #start = 0;
  #at = 0;

  int8(value: number): void {
    const at = this.#reserve(1);
    this.#block.writeInt8(value, at);
  }

  int16(value: number): void {
    const at = this.#reserve(2);
    this.#block.writeInt16BE(value, at);
  }

  int32(value: number): void {
    const at = this.#reserve(4);
    this.#block.writeInt32BE(value, at);
  }

  int64(value: number): void {
    const at = this.#reserve(8);
    if (value === LONG_MAX) this.#block.writeBigInt64BE(2n ** 63n - 1n, at);
    else writeInt64(this.#block, at, value);
  }

  uvarint(value: number): void {
    let rest = value;
    for (; rest >= 128; rest >>>= 7) this.int8((rest & 127) - 128);
    this.int8(rest);
  }

  uuid(value: string): void {
    const at = this.#reserve(16);
    if (value.length !== 22 || this.#block.write(value, at, 16, 'base64url') !== 16)
      throw new KafkaWireError(`"${value}" is not a UUID of 22 base64url characters.`);
  }

  text(value: string, sizeBytes: number): void {
    const at = this.#reserve(sizeBytes);
    this.#block.write(value, at, sizeBytes);
  }

  copy(bytes: Buffer): void {
    const at = this.#reserve(bytes.length);
    this.#block.set(bytes, at);
  }

  /** Adds `bytes` to the output by reference, without a copy. */
  link(bytes: Buffer): void {
    if (bytes.length === 0) return;
    this.#cut();
    this.#parts.push(bytes);
  }

  finish(): Buffer[] {
    this.#cut();
    return this.#parts;
  }

  #cut(): void {
    if (this.#at > this.#start) this.#parts.push(this.#block.subarray(this.#start, this.#at));
    this.#start = this.#at;
  }

  /** Returns the position at which to write. This may replace `#block`, so call it before reading that field. */
  #reserve(sizeBytes: number): number {
    if (sizeBytes > this.#block.length - this.#at) {
      this.#cut();
      const blockBytes = Math.min(4 * this.#block.length, MAX_BLOCK_BYTES);
      this.#block = Buffer.allocUnsafe(Math.max(sizeBytes, blockBytes));
      this.#start = this.#at = 0;
    }
    this.#at += sizeBytes;
    return this.#at - sizeBytes;
  }
}

export function totalBytes(parts: readonly Buffer[]): number {
  let sizeBytes = 0;
  for (const part of parts) sizeBytes += part.length;
  return sizeBytes;
}
