/** Node cuts smaller buffers from shared slabs, which is as cheap. */
const MIN_POOLED_BYTES = 4096;
const MAX_FREE_BYTES = 8 << 20;

/**
 * Reuses the buffers for the records of replies. A new one for each read would cost page faults and garbage
 * collections.
 */
export class BufferPool {
  /** Free buffers by size, a power of two. The latest is reused first, since it may be in the processor's cache. */
  readonly #free = new Map<number, Buffer[]>();
  #freeBytes = 0;

  /** Returns a buffer of at least that size, which still holds its old bytes. */
  take(sizeBytes: number): Buffer {
    if (sizeBytes < MIN_POOLED_BYTES || sizeBytes > MAX_FREE_BYTES) return Buffer.allocUnsafe(sizeBytes);
    const pooledBytes = 2 ** (32 - Math.clz32(sizeBytes - 1));
    const buffer = this.#free.get(pooledBytes)?.pop();
    if (!buffer) return Buffer.allocUnsafeSlow(pooledBytes);
    this.#freeBytes -= pooledBytes;
    return buffer;
  }

  /** Accepts a buffer that came from `take`, once nothing refers to it. */
  giveBack(buffer: Buffer): void {
    const { length } = buffer;
    if (length < MIN_POOLED_BYTES || length > MAX_FREE_BYTES) return;
    // The sizes in demand change, so a full pool starts afresh.
    if (this.#freeBytes + length > MAX_FREE_BYTES) this.clear();
    const free = this.#free.get(length) ?? [];
    this.#free.set(length, free);
    free.push(buffer);
    this.#freeBytes += length;
  }

  clear(): void {
    this.#free.clear();
    this.#freeBytes = 0;
  }
}
