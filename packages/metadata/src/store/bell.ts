import type { ReadRequest, StoreCursor, StoreUpdate } from './contract.ts';

/** A waiting read looks again this often, which finds a missed ring and a store that has gone silent. */
const RECHECK_MS = 1000;

export function isSameCursor(left: StoreCursor, right: StoreCursor | undefined): boolean {
  return (
    left.instance === right?.instance &&
    left.revision === right.revision &&
    left.leaseRevision === right.leaseRevision
  );
}

/** Wakes a store's waiting read when the store may have changed. */
export class Bell {
  recheckMs = RECHECK_MS;
  #rings = 0;
  #wake: (() => void) | undefined;

  ring(): void {
    this.#rings++;
    this.#wake?.();
  }

  /** Looks until the store has moved from `after`, or `waitMs` is over. */
  async read(
    { after, waitMs }: ReadRequest,
    look: () => StoreUpdate | Promise<StoreUpdate>,
  ): Promise<StoreUpdate> {
    const deadlineMs = performance.now() + waitMs;
    for (;;) {
      const rings = this.#rings;
      const update = await look();
      const leftMs = deadlineMs - performance.now();
      if (leftMs <= 0 || !isSameCursor(update.cursor, after)) return update;
      if (rings !== this.#rings) continue;
      await new Promise<void>((resolve) => {
        const timeout = setTimeout(resolve, Math.ceil(Math.min(leftMs, this.recheckMs)));
        this.#wake = () => {
          clearTimeout(timeout);
          resolve();
        };
      });
    }
  }
}
