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
import type { StoreTransaction } from './store-transaction.ts';

const READ_BACK_TIMEOUT_MS = 2000;

/** The metadata store's content as last read. Even the controller's own writes appear here only once read back. */
export class StoreMirror {
  image = new ClusterImage();
  header: StoreHeader = {};
  position: StorePosition = { instance: '', revision: 0 };
  /** The leases of all brokers, even those of another cluster. See `memberLeases`. */
  brokerLeases: ReadonlyMap<number, BrokerLease> = new Map();
  /** Whether the store's revision fell while its instance stayed the same. A new store generation clears this. */
  wentBack = false;
  /** Whether the store has held topics or users at any time since this process started. */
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

  /** The brokers' leases, without those of brokers that hold another cluster's data. */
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

  /**
   * Commits the transaction, and waits to read it back. Rejects with `NOT_CONTROLLER` if it did not commit, or may
   * not have.
   */
  async commit(txn: StoreTransaction): Promise<void> {
    if (txn.changes.length === 0) return;
    const { store, logger } = this.#environment;
    const { instance, revision } = txn.position;
    const count = this.#counts?.prepare(this.image, txn.changes);
    const committed = await store.transact(txn.position, txn.changes).catch((error: unknown) => {
      throw new HighwaterError('NOT_CONTROLLER', `The metadata store cannot be reached: ${messageOf(error)}`);
    });
    if (committed) {
      count?.();
      for (const { level, fields, message } of txn.logLines) logger[level](fields, message);
    }
    const moved = (): boolean => this.position.instance !== instance || this.position.revision !== revision;
    await this.#updated.until(moved, READ_BACK_TIMEOUT_MS);
    if (!committed)
      throw new HighwaterError('NOT_CONTROLLER', 'The metadata changed while the controller decided.');
  }
}
