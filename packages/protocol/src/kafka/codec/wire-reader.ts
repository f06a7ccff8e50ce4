import { LONG_MAX, readInt64 } from '../../records/integers.ts';
import { KafkaWireError } from './wire-error.ts';

export const MAX_STRING_BYTES = 2 ** 15 - 1;
/** The largest JavaScript number below `LONG_MAX`. */
const NEARLY_LONG_MAX = LONG_MAX - 1024;

/** Reads Kafka's primitive types from one frame, and throws rather than read past its end. */
export class WireReader {
  readonly #frame: Buffer;
  readonly #maxElements: number;
  #elements = 0;
  at = 0;

  constructor(frame: Buffer, maxElements = Number.POSITIVE_INFINITY) {
    this.#frame = frame;
    this.#maxElements = maxElements;
  }

  /** Steps over `sizeBytes`, and returns where they start. */
  take(sizeBytes: number): number {
    const start = this.at;
    if (sizeBytes > this.#frame.length - start)
      throw new KafkaWireError(`The frame ends inside a field of ${sizeBytes} bytes at byte ${start}.`);
    this.at = start + sizeBytes;
    return start;
  }

  /** Checks a declared element count before anything is allocated for it. Each element takes at least one byte. */
  count(count: number): number {
    if (count > this.#frame.length - this.at)
      throw new KafkaWireError(`The frame is too short for the ${count} elements that it declares.`);
    this.#elements += count;
    if (this.#elements > this.#maxElements)
      throw new KafkaWireError(`The frame has more than ${this.#maxElements} array elements and tags.`);
    return count;
  }

  int8(): number {
    return this.#frame.readInt8(this.take(1));
  }

  int16(): number {
    return this.#frame.readInt16BE(this.take(2));
  }

  int32(): number {
    return this.#frame.readInt32BE(this.take(4));
  }

  int64(): number {
    const at = this.take(8);
    const value = readInt64(this.#frame, at);
    if (Math.abs(value) !== LONG_MAX) return value;
    // Values near the largest and the smallest int64 round to the same number, and must not be mistaken for them.
    const exact = this.#frame.readBigInt64BE(at);
    return exact === 2n ** 63n - 1n || exact === -(2n ** 63n) ? value : Math.sign(value) * NEARLY_LONG_MAX;
  }

  uvarint(): number {
    let value = 0;
    for (let scale = 1; scale <= 2 ** 28; scale *= 128) {
      const byte = this.#frame[this.take(1)] as number;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw new KafkaWireError(`The varint before byte ${this.at} is longer than 5 bytes.`);
  }

  uuid(): string {
    return this.#frame.toString('base64url', this.take(16), this.at);
  }

  text(sizeBytes: number): string {
    if (sizeBytes > MAX_STRING_BYTES)
      throw new KafkaWireError(`A string has ${sizeBytes} bytes, and the limit is ${MAX_STRING_BYTES}.`);
    return this.#frame.toString('utf8', this.take(sizeBytes), this.at);
  }

  view(sizeBytes: number): Buffer {
    return this.#frame.subarray(this.take(sizeBytes), this.at);
  }

  skipTags(): void {
    for (let left = this.count(this.uvarint()); left > 0; left--) {
      this.uvarint();
      this.take(this.uvarint());
    }
  }
}
