import {
  type BrokerLease,
  ClusterImage,
  LEASES,
  nextStoreHeader,
  type StoreHeader,
  type StorePosition,
  type StoreUpdate,
} from '@highwater/metadata';
import { HighwaterError, messageOf } from '@highwater/protocol';
import { Notifier } from '@highwater/runtime';
import type { Environment } from '@highwater/service';
import { ChangeCounts } from './change-counts.ts';
import type { Draft } from './draft.ts';

const READ_BACK_TIMEOUT_MS = 2000;

/** The store's content as last read. Even the controller's own writes reach it only by being read back. */
export class StoreMirror {
  image = new ClusterImage();
  header: StoreHeader = {};
  position: StorePosition = { instance: '', revision: 0 };
  /** Of any cluster: see `memberLeases`. */
  brokerLeases: ReadonlyMap<number, BrokerLease> = new Map();
  /** The store went back while claiming to be the same instance. Cleared by a new generation. */
  wentBack = false;
  /** It has held topics or users since this process started, whatever it holds now. */
  hadUserData = false;
  readonly #environment: Environment;
  readonly #updated: Notifier;
  readonly #counts: ChangeCounts | undefined;

  constructor(environment: Environment) {
    this.#environment = environment;
    this.#updated = new Notifier(environment.clock);
    if (!environment.metrics) return;
    const counts = new ChangeCounts();
    environment.metrics.add(() => counts.collect());
    this.#counts = counts;
  }

  /** Leaves out brokers that hold another cluster's data. */
  get memberLeases(): Map<number, BrokerLease> {
    const clusterId = this.header.cluster?.id;
    return new Map(
      [...this.brokerLeases].filter(([, lease]) => !lease.has_data || lease.cluster_id === clusterId),
    );
  }

  apply(update: StoreUpdate): void {
    const { cursor } = update;
    const header = nextStoreHeader(this.header, update);
    if (header.generation?.id !== this.header.generation?.id) this.wentBack = false;
    if (cursor.instance === this.position.instance && cursor.revision < this.position.revision)
      this.wentBack = true;
    this.header = header;
    this.position = { instance: cursor.instance, revision: cursor.revision };
    if (update.snapshot) this.image = new ClusterImage();
    this.image.apply(update.changes);
    this.hadUserData ||= this.image.hasUserData;
    this.brokerLeases = new Map(
      [...update.leases]
        .filter(([name]) => name.startsWith(LEASES.brokerPrefix))
        .map(([name, { value }]) => [Number(name.slice(LEASES.brokerPrefix.length)), JSON.parse(value)]),
    );
    this.#updated.notify();
  }

  /** Rejects with `NOT_CONTROLLER` when the draft did not commit, or may not have. */
  async commit(draft: Draft): Promise<void> {
    if (draft.changes.length === 0) return;
    const { store, logger } = this.#environment;
    const { instance, revision } = draft.position;
    const count = this.#counts?.prepare(this.image, draft.changes);
    const committed = await store.transact(draft.position, draft.changes).catch((error: unknown) => {
      throw new HighwaterError('NOT_CONTROLLER', `The metadata store cannot be reached: ${messageOf(error)}`);
    });
    if (committed) count?.();
    if (committed) for (const { level, fields, message } of draft.notices) logger[level](fields, message);
    const moved = (): boolean => this.position.instance !== instance || this.position.revision !== revision;
    await this.#updated.until(moved, READ_BACK_TIMEOUT_MS);
    if (!committed)
      throw new HighwaterError('NOT_CONTROLLER', 'The metadata changed while the controller decided.');
  }
}
