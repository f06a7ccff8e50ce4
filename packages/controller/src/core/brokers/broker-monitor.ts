import { type BrokerLease, type ClusterImage, epochOf, type StoreGenerationId } from '@highwater/metadata';
import { type BrokerStatus, type Peer, PeerWatch, WatchBroker } from '@highwater/rpc';
import type { Environment } from '@highwater/service';
import type { BrokerView, BrokerViews } from '../views.ts';

/**
 * Decides which brokers are alive, from their leases and from a long poll to each. The poll also brings each broker's
 * status. Kafka's counterpart is `BrokerHeartbeatManager`.
 */
export class BrokerMonitor {
  readonly #environment: Environment;
  readonly #sessionTimeoutMs: number;
  readonly #onChange: () => void;
  readonly #watches = new Map<number, PeerWatch<BrokerStatus>>();
  #graceEndsMs = 0;

  constructor(environment: Environment, sessionTimeoutMs: number, onChange: () => void) {
    this.#environment = environment;
    this.#sessionTimeoutMs = sessionTimeoutMs;
    this.#onChange = onChange;
  }

  get inGracePeriod(): boolean {
    return this.#environment.clock.monotonicMs() < this.#graceEndsMs;
  }

  /**
   * Starts a grace period of one lease, in which a missing lease means nothing. No broker could renew its lease while
   * the store was away.
   */
  noteStoreReturned(atMs: number): void {
    this.#graceEndsMs = atMs + this.#sessionTimeoutMs;
  }

  /** Starts and stops the long polls after an update from the store. A broker that is not polled counts as dead. */
  observe(image: ClusterImage, leases: ReadonlyMap<number, BrokerLease>): void {
    const peers = new Map<number, Peer>();
    if (this.inGracePeriod) {
      for (const [id, record] of image.brokers)
        if (record.live) peers.set(id, this.#watches.get(id)?.peer ?? record);
    }
    for (const [id, lease] of leases) peers.set(id, lease);

    for (const [id, watch] of this.#watches) {
      if (peers.get(id)?.incarnation === watch.peer.incarnation) continue;
      watch.stop();
      this.#watches.delete(id);
    }
    for (const [id, peer] of peers) {
      if (!this.#watches.has(id))
        this.#watches.set(id, new PeerWatch(this.#environment, WatchBroker, peer, this.#onChange));
    }
  }

  /**
   * Returns what is known of each broker that is not dead.
   *
   * Two halves of a split store can each start a store generation with the same number. If `storeGeneration` is
   * given, a broker that follows the other half's is shown as having saved nothing.
   */
  views(image: ClusterImage, storeGeneration?: StoreGenerationId): BrokerViews {
    const views = new Map<number, BrokerView>();
    for (const [id, watch] of this.#watches) {
      const { status } = watch;
      if (watch.isSuspected(this.#sessionTimeoutMs) || status?.stopping) continue;
      // A lower epoch shows an old copy of the directory. Such a broker takes a new directory id as soon as it reads
      // the store, and is not alive until then.
      if (status && epochOf(status.directoryHistory) >= image.directoryEpoch(status.identity.directory_id)) {
        const troubles = new Map(status.troubles.map((trouble) => [trouble.key, trouble]));
        const followsOtherHalf =
          status.promise?.number === storeGeneration?.number && status.promise?.id !== storeGeneration?.id;
        views.set(id, {
          liveness: 'alive',
          status: followsOtherHalf ? { ...status, revision: -1 } : status,
          troubles,
        });
      } else if (image.isLive(id) && image.brokers.get(id)?.incarnation === watch.peer.incarnation) {
        views.set(id, { liveness: 'unknown' });
      }
    }
    return views;
  }

  /** Each broker's last status, even if the broker has since died or begun to stop. */
  lastStatuses(): BrokerStatus[] {
    return [...this.#watches.values()].flatMap(({ status }) => status ?? []);
  }

  stop(): void {
    for (const watch of this.#watches.values()) watch.stop();
    this.#watches.clear();
  }
}
