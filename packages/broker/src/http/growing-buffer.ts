/** Gathers bytes in one buffer, so that memory follows their total and not the number of pieces. */
export class GrowingBuffer {
  #buffer: Buffer;
  #length = 0;

  constructor(expectedBytes: number) {
    this.#buffer = Buffer.allocUnsafe(expectedBytes);
  }

  get length(): number {
    return this.#length;
  }

  add(bytes: Uint8Array): void {
    this.#makeRoom(bytes.length);
    this.#buffer.set(bytes, this.#length);
    this.#length += bytes.length;
  }

  /** Adds a few ASCII characters, which a loop copies faster than a native call does. */
  addAscii(text: string): void {
    this.#makeRoom(text.length);
    const buffer = this.#buffer;
    const at = this.#length;
    for (let index = 0; index < text.length; index++) buffer[at + index] = text.charCodeAt(index);
    this.#length += text.length;
  }

  /**
   * Adds the digits of a safe integer. A string would fill V8's cache of number strings, which the collector must
   * copy.
   */
  addInteger(value: number): void {
    if (value < 0) this.addAscii('-');
    let rest = Math.abs(value);
    let digitCount = 1;
    for (let limit = 10; limit <= rest; limit *= 10) digitCount++;
    this.#makeRoom(digitCount);
    const buffer = this.#buffer;
    for (let at = this.#length + digitCount - 1; at >= this.#length; at--) {
      const tens = Math.floor(rest / 10);
      buffer[at] = 0x30 + (rest - tens * 10);
      rest = tens;
    }
    this.#length += digitCount;
  }

  addText(text: string): void {
    this.#makeRoom(Buffer.byteLength(text));
    this.#length += this.#buffer.write(text, this.#length);
  }

  bytes(): Buffer {
    return this.#buffer.subarray(0, this.#length);
  }

  /** Returns a copy of what has been gathered. The buffer then starts again, in the same memory. */
  take(): Buffer {
    const taken = Buffer.from(this.bytes());
    this.#length = 0;
    return taken;
  }

  #makeRoom(moreBytes: number): void {
    const neededBytes = this.#length + moreBytes;
    if (neededBytes <= this.#buffer.length) return;
    const larger = Buffer.allocUnsafe(Math.max(neededBytes, 2 * this.#buffer.length));
    this.#buffer.copy(larger, 0, 0, this.#length);
    this.#buffer = larger;
  }
}
