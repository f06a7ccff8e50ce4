import { type Clock, sleep } from '@highwater/runtime';
import type { MetadataStore, StoreCursor, StoreUpdate } from './store/contract.ts';

/** The store does not wake readers when a lease runs out, so this is how late that can be noticed. */
const READ_WAIT_MS = 250;
const RETRY_DELAY_MS = 100;

export interface StoreFollower {
  readonly leasePrefixes: readonly string[];
  /** Called at least every `READ_WAIT_MS` while the store answers, and awaited. */
  onUpdate(update: StoreUpdate): void | Promise<void>;
  /** Called once at the start of each outage. */
  onOutage(error: unknown): void;
}

/**
 * Passes each update from the store to `follower`, through any outage, until the signal aborts or `onUpdate` throws.
 */
export async function followStore(
  store: MetadataStore,
  clock: Clock,
  follower: StoreFollower,
  signal: AbortSignal,
): Promise<void> {
  let after: StoreCursor | undefined;
  let reachable = true;
  while (!signal.aborted) {
    let update: StoreUpdate;
    try {
      update = await store.read({ after, waitMs: READ_WAIT_MS, leasePrefixes: follower.leasePrefixes });
    } catch (error) {
      if (reachable && !signal.aborted) follower.onOutage(error);
      reachable = false;
      await sleep(clock, RETRY_DELAY_MS, signal);
      continue;
    }
    reachable = true;
    after = update.cursor;
    if (!signal.aborted) await follower.onUpdate(update);
  }
}
