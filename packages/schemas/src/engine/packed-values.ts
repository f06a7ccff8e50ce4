// Values cross between threads in one buffer, since sending each by itself would cost more than checking it. Each value
// is its length, as an int32 that is -1 for null, and then its bytes.

const LENGTH_BYTES = 4;

/** The buffer is never part of Node's pool, so it can be moved to another thread. */
export class ValuePacker {
  #bytes: Buffer<ArrayBuffer>;
  length = 0;

  constructor(valueCount: number, expectedBytes: number) {
    this.#bytes = Buffer.allocUnsafeSlow(valueCount * LENGTH_BYTES + expectedBytes);
  }

  add(value: Buffer | string, prefix?: Buffer): void {
    const isText = typeof value === 'string';
    const prefixBytes = prefix?.length ?? 0;
    const at = this.#open(prefixBytes + (isText ? Buffer.byteLength(value) : value.length));
    if (prefix) this.#bytes.set(prefix, at);
    if (isText) this.#bytes.write(value, at + prefixBytes);
    else this.#bytes.set(value, at + prefixBytes);
  }

  addNull(): void {
    this.#open(-1);
  }

  finish(): ArrayBuffer {
    return this.#bytes.buffer;
  }

  /** Writes a value's length, and returns where its bytes go. */
  #open(valueBytes: number): number {
    const end = this.length + LENGTH_BYTES + Math.max(0, valueBytes);
    if (end > this.#bytes.length) {
      const larger = Buffer.allocUnsafeSlow(Math.max(end, 2 * this.#bytes.length));
      this.#bytes.copy(larger, 0, 0, this.length);
      this.#bytes = larger;
    }
    const at = this.#bytes.writeInt32LE(valueBytes, this.length);
    this.length = end;
    return at;
  }
}

export class ValueUnpacker {
  readonly #bytes: Buffer;
  #at = 0;

  constructor(packed: ArrayBuffer) {
    this.#bytes = Buffer.from(packed);
  }

  /** Returns the next values, as views of the buffer. */
  take(count: number): (Buffer | null)[] {
    const bytes = this.#bytes;
    const values: (Buffer | null)[] = [];
    let at = this.#at;
    while (values.length < count) {
      const valueBytes = bytes.readInt32LE(at);
      at += LENGTH_BYTES + Math.max(0, valueBytes);
      values.push(valueBytes < 0 ? null : bytes.subarray(at - valueBytes, at));
    }
    this.#at = at;
    return values;
  }
}
