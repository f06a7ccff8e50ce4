import { type ClusterImage, type DirectoryRecord, epochOf, KEYS } from '@highwater/metadata';
import type { BrokerStatus } from '@highwater/rpc';
import type { Clock } from '@highwater/runtime';
import type { Draft } from './draft.ts';

/** Every write to the store costs each broker a sync, so epochs alone cause one no more often than this. */
const MIN_INTERVAL_MS = 1000;

/** Keeps the epochs of the brokers' log directories in the store, where restoring a directory cannot turn them back. */
export class DirectoryEpochs {
  readonly #clock: Clock;
  #dueMs = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  record(image: ClusterImage, statuses: readonly BrokerStatus[], draft: Draft): void {
    const nowMs = this.#clock.monotonicMs();
    if (draft.changes.length === 0 && nowMs < this.#dueMs) return;
    for (const { identity, directoryHistory: history } of statuses) {
      if (epochOf(history) <= image.directoryEpoch(identity.directory_id)) continue;
      const record: DirectoryRecord = { broker: identity.id, history, ...draft.stamp };
      draft.put(KEYS.directory(identity.directory_id), record);
      this.#dueMs = nowMs + MIN_INTERVAL_MS;
    }
  }
}
