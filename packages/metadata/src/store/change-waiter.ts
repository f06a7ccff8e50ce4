import { Notifier } from '@highwater/runtime';
import { systemClock } from '@highwater/runtime/system';
import type { ReadRequest, StoreCursor, StoreUpdate } from './contract.ts';

/** A waiting read asks the store again this often, in case a notification was lost or the store has gone silent. */
const RECHECK_MS = 1000;

export function isSameCursor(left: StoreCursor, right: StoreCursor | undefined): boolean {
  return (
    left.instance === right?.instance &&
    left.revision === right.revision &&
    left.leaseRevision === right.leaseRevision
  );
}

/** Makes a store's `read` a long poll, which wakes when the store may have changed. */
export class ChangeWaiter {
  recheckMs = RECHECK_MS;
  #notifications = 0;
  readonly #changed = new Notifier(systemClock);

  notify(): void {
    this.#notifications++;
    this.#changed.notify();
  }

  /** Calls `readNow` until the store has moved on from `after`, or `waitMs` is over. */
  async read(
    { after, waitMs }: ReadRequest,
    readNow: () => StoreUpdate | Promise<StoreUpdate>,
  ): Promise<StoreUpdate> {
    const deadlineMs = performance.now() + waitMs;
    for (;;) {
      const notifications = this.#notifications;
      const update = await readNow();
      const leftMs = deadlineMs - performance.now();
      if (leftMs <= 0 || !isSameCursor(update.cursor, after)) return update;
      if (notifications !== this.#notifications) continue;
      await this.#changed.wait(Math.min(leftMs, this.recheckMs));
    }
  }
}
