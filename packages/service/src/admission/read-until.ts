import { followStore, nextStoreHeader, type StoreHeader, type StoreUpdate } from '@highwater/metadata';
import { messageOf } from '@highwater/protocol';
import type { Environment } from '../environment.ts';

/** What one read of the metadata store showed. */
export interface StoreReading {
  readonly update: StoreUpdate;
  readonly header: StoreHeader;
  /** How long the same instance of the store has answered without an outage. */
  readonly watchedMs: number;
}

/** Follows the store, through its outages, until `isDone` returns true or throws. */
export function readUntil(
  { store, clock, logger }: Environment,
  leasePrefixes: readonly string[],
  isDone: (reading: StoreReading) => Promise<boolean>,
): Promise<void> {
  const done = new AbortController();
  let header: StoreHeader = {};
  let sinceMs: number | undefined;
  const follower = {
    leasePrefixes,
    async onUpdate(update: StoreUpdate): Promise<void> {
      header = nextStoreHeader(header, update);
      if (update.snapshot || sinceMs === undefined) sinceMs = clock.monotonicMs();
      if (await isDone({ update, header, watchedMs: clock.monotonicMs() - sinceMs })) done.abort();
    },
    onOutage(error: unknown): void {
      sinceMs = undefined;
      const fields = { store: store.description, cause: messageOf(error) };
      logger.warn(fields, 'the metadata store cannot be reached; waiting to start');
    },
  };
  return followStore(store, clock, follower, done.signal);
}
