const DEFAULT_CAPACITY_BYTES = 4 << 20;

/** The address of a batch that the cache never held. */
export const NOT_CACHED = -1;

/**
 * Keeps copies of the batches that were appended last, for all the logs of a directory, so that readers at the end of
 * a log need no file. It is a ring, in which each batch overwrites the oldest. A batch's address counts all the bytes
 * that came before it, so no address is used twice.
 */
export class TailCache {
  readonly #capacityBytes: number;
  #ring: Buffer | undefined;
  #nextAddress = 0;

  constructor(capacityBytes = DEFAULT_CAPACITY_BYTES) {
    this.#capacityBytes = capacityBytes;
  }

  /** Returns the copy's address. A batch that would push out most of the others is left out. */
  add(batch: Buffer): number {
    const capacityBytes = this.#capacityBytes;
    if (batch.length > capacityBytes / 2) return NOT_CACHED;
    const bytesToEnd = capacityBytes - (this.#nextAddress % capacityBytes);
    const address = this.#nextAddress + (batch.length > bytesToEnd ? bytesToEnd : 0);
    this.#ring ??= Buffer.allocUnsafeSlow(capacityBytes);
    this.#ring.set(batch, address % capacityBytes);
    this.#nextAddress = address + batch.length;
    return address;
  }

  /** Returns undefined once the batch has been overwritten. The view is valid only until the next `add`. */
  view(address: number, sizeBytes: number): Buffer | undefined {
    if (address === NOT_CACHED || address < this.#nextAddress - this.#capacityBytes) return undefined;
    const start = address % this.#capacityBytes;
    return this.#ring?.subarray(start, start + sizeBytes);
  }
}
