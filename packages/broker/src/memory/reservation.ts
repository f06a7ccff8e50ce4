import type { MemoryShare } from './pool.ts';

/** Counts the memory of work that grows in steps. It never waits, so its holders cannot wait for each other. */
export class Reservation {
  readonly #shareFor: (sizeBytes: number) => MemoryShare;
  #share: MemoryShare | undefined;
  #sizeBytes = 0;

  constructor(shareFor: (sizeBytes: number) => MemoryShare) {
    this.#shareFor = shareFor;
  }

  /** Reserves `sizeBytes` in place of what it had. If there is no room, it is left with nothing. */
  tryResize(sizeBytes: number): boolean {
    // Releasing first lets work that is alone in its share grow to any size.
    this.release();
    if (sizeBytes <= 0) return true;
    const share = this.#shareFor(sizeBytes);
    if (!share.tryReserve(sizeBytes)) {
      share.refusalCount++;
      return false;
    }
    this.#share = share;
    this.#sizeBytes = sizeBytes;
    return true;
  }

  /** Releasing twice is harmless. */
  release(): void {
    this.#share?.release(this.#sizeBytes);
    this.#share = undefined;
  }
}
