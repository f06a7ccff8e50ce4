export const NO_BYTES = Buffer.alloc(0);

/** Bytes that grow at their end, in one buffer that doubles when it is full. */
export class GrowableBuffer {
  sizeBytes = 0;
  #buffer = NO_BYTES;

  get bytes(): Buffer {
    return this.#buffer.subarray(0, this.sizeBytes);
  }

  /** Adds bytes at the end, and returns them for the caller to fill in. They are zeros unless the buffer has shrunk. */
  extend(sizeBytes: number): Buffer {
    const start = this.sizeBytes;
    this.sizeBytes += sizeBytes;
    if (this.sizeBytes > this.#buffer.length) {
      const grown = Buffer.alloc(2 * this.sizeBytes);
      grown.set(this.#buffer);
      this.#buffer = grown;
    }
    return this.#buffer.subarray(start, this.sizeBytes);
  }

  /** Empties the buffer and returns what it held, as a view that is valid until the next `extend`. */
  take(): Buffer {
    const { bytes } = this;
    this.sizeBytes = 0;
    return bytes;
  }
}
