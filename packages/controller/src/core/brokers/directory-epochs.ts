import { type ClusterImage, type DirectoryRecord, epochOf, KEYS } from '@highwater/metadata';
import type { BrokerStatus } from '@highwater/rpc';
import type { Clock } from '@highwater/runtime';
import type { StoreTransaction } from '../store-transaction.ts';

/** Every write to the store costs each broker a sync, so the epochs alone cause a write no more often than this. */
const MIN_INTERVAL_MS = 1000;

/**
 * Copies the epochs of the brokers' log directories to the store. A directory that is restored from a backup then has
 * a lower epoch than the store, which exposes it as an old copy.
 */
export class DirectoryEpochs {
  readonly #clock: Clock;
  #dueMs = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  record(image: ClusterImage, statuses: readonly BrokerStatus[], txn: StoreTransaction): void {
    const nowMs = this.#clock.monotonicMs();
    if (txn.changes.length === 0 && nowMs < this.#dueMs) return;
    for (const { identity, directoryHistory: history } of statuses) {
      if (epochOf(history) <= image.directoryEpoch(identity.directory_id)) continue;
      const record: DirectoryRecord = { broker: identity.id, history, ...txn.stamp };
      txn.put(KEYS.directory(identity.directory_id), record);
      this.#dueMs = nowMs + MIN_INTERVAL_MS;
    }
  }
}
