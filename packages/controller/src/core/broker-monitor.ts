import { type BrokerLease, type ClusterImage, epochOf, type StoreGenerationId } from '@highwater/metadata';
import {
  type BrokerStatus,
  type PartitionKey,
  type Peer,
  PeerWatch,
  type ReplicaTrouble,
  WatchBroker,
} from '@highwater/rpc';
import type { Environment } from '@highwater/service';
import type { ReplicaViews } from './decisions/replica-view.ts';

export type BrokerView =
  | { readonly liveness: 'dead' | 'unknown' }
  | {
      readonly liveness: 'alive';
      readonly status: BrokerStatus;
      readonly troubles: ReadonlyMap<PartitionKey, ReplicaTrouble>;
    };

export type BrokerViews = ReadonlyMap<number, BrokerView>;

const DEAD = { liveness: 'dead' } as const;

export function replicaViews(brokers: BrokerViews, key: PartitionKey): ReplicaViews {
  return (id) => {
    const view = brokers.get(id) ?? DEAD;
    if (view.liveness !== 'alive') return view;
    return { liveness: 'alive', status: view.status, trouble: view.troubles.get(key) };
  };
}

/** Decides which brokers are alive, from their leases and a standing connection to each. */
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

  get inGrace(): boolean {
    return this.#environment.clock.monotonicMs() < this.#graceEndsMs;
  }

  /** For one lease period after the store's return a missing lease means nothing, as nobody could renew one. */
  noteStoreReturned(atMs: number): void {
    this.#graceEndsMs = atMs + this.#sessionTimeoutMs;
  }

  /** With each update from the store. A broker that is not watched counts as dead. */
  observe(image: ClusterImage, leases: ReadonlyMap<number, BrokerLease>): void {
    const peers = new Map<number, Peer>();
    if (this.inGrace) {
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

  /** A broker that follows a twin of `generation`, on the other half of a split store, has heard nothing of it. */
  views(image: ClusterImage, generation?: StoreGenerationId): BrokerViews {
    const views = new Map<number, BrokerView>();
    for (const [id, watch] of this.#watches) {
      const { status } = watch;
      if (watch.isSuspected(this.#sessionTimeoutMs) || status?.stopping) continue;
      // A broker on an old copy of its directory takes a new directory id as soon as it reads the store.
      if (status && epochOf(status.directoryHistory) >= image.directoryEpoch(status.identity.directory_id)) {
        const troubles = new Map(status.troubles.map((trouble) => [trouble.key, trouble]));
        const isAstray =
          status.promise?.number === generation?.number && status.promise?.id !== generation?.id;
        views.set(id, {
          liveness: 'alive',
          status: isAstray ? { ...status, revision: -1 } : status,
          troubles,
        });
      } else if (image.isLive(id) && image.brokers.get(id)?.incarnation === watch.peer.incarnation) {
        views.set(id, { liveness: 'unknown' });
      }
    }
    return views;
  }

  /** What each broker last said, even one that has since begun to stop, or died. */
  lastStatuses(): BrokerStatus[] {
    return [...this.#watches.values()].flatMap(({ status }) => status ?? []);
  }

  stop(): void {
    for (const watch of this.#watches.values()) watch.stop();
    this.#watches.clear();
  }
}
