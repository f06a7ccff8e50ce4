import type { Span } from './recent-batches.ts';

const MAX_POSITIONS = 16;

/**
 * Remembers, by offset, the batches at which a segment's latest reads stopped. A reader that goes on from there needs
 * no index lookup.
 */
export class ReadPositionCache {
  #batches: Map<number, Span> | undefined;

  put(offset: number, batch: Span): void {
    this.#batches ??= new Map();
    this.#batches.set(offset, batch);
    if (this.#batches.size > MAX_POSITIONS) this.#batches.delete(this.#batches.keys().next().value as number);
  }

  take(offset: number): Span | undefined {
    const batch = this.#batches?.get(offset);
    this.#batches?.delete(offset);
    if (this.#batches?.size === 0) this.#batches = undefined;
    return batch;
  }
}
