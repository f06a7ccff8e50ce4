import {
  type Change,
  ClusterImage,
  COORDINATOR_TOPIC,
  changesToMerge,
  compareStamps,
  KEYS,
  nextStoreHeader,
  parseStampedKey,
  type Stamp,
  type StoreGenerationId,
  type StoreGenerationRecord,
  type StoreHeader,
  type StoreUpdate,
} from '@highwater/metadata';
import type { ImageReport } from '@highwater/rpc';
import { Notifier } from '@highwater/runtime';
import type { LogDirectory } from '@highwater/storage';
import type { BrokerContext } from '../context.ts';
import { DirectoryEpoch } from './directory-epoch.ts';
import { JournalKeeper } from './journal-keeper.ts';

const PROGRESS_KEY = 'progress';

interface Progress {
  /** The generation that this broker follows. It refuses all earlier ones. */
  readonly promise: StoreGenerationId | null;
  readonly revision: number;
  /** The first in which it copied a settled store. Until then its copy may lack topics. */
  readonly firstGeneration?: number | undefined;
}

const NO_PROGRESS: Progress = { promise: null, revision: 0 };

/** The broker's own copy of the metadata. A change is on its disk before it shows here, and is never undone. */
export class LocalMetadata {
  readonly image = new ClusterImage();
  readonly journal: JournalKeeper;
  readonly directoryEpoch: DirectoryEpoch;
  /** Notified after each change, once the listeners have run. */
  readonly changed: Notifier;
  /** As last read, whether or not the store is trusted. */
  header: StoreHeader = {};
  /** Since this start it has caught up with a settled store. Until then it may hold a user who was removed. */
  hasCaughtUp = false;
  readonly #context: BrokerContext;
  readonly #directory: LogDirectory;
  readonly #listeners = new Set<(changes: readonly Change[]) => void>();
  /** Read from the store, and held back until it can be trusted. */
  readonly #offered = new Map<string, string | null>();
  #progress: Progress;
  #storeWentBack = false;
  #caughtUpInGeneration: string | undefined;

  constructor(context: BrokerContext, directory: LogDirectory) {
    this.#context = context;
    this.#directory = directory;
    this.journal = new JournalKeeper(context, directory.journal);
    this.directoryEpoch = new DirectoryEpoch(context, directory, this.journal);
    this.changed = new Notifier(context.clock);
    const saved = directory.journal.entries.get(PROGRESS_KEY);
    this.#progress = saved === undefined ? NO_PROGRESS : JSON.parse(saved);
    this.image.apply(directory.journal.entries);
  }

  get promise(): StoreGenerationId | null {
    return this.#progress.promise;
  }

  get revision(): number {
    return this.#progress.revision;
  }

  /** For the lease. A store that went back must look behind for good, however far it is written on. */
  get claimedRevision(): number {
    return this.#storeWentBack ? Number.MAX_SAFE_INTEGER : this.revision;
  }

  /** A new disk that has so far copied only a store that is still being restored. */
  get mayLackTopics(): boolean {
    return this.#progress.firstGeneration === undefined;
  }

  get hasData(): boolean {
    return (
      this.image.hasUserData || this.#directory.partitions().some(({ topic }) => topic !== COORDINATOR_TOPIC)
    );
  }

  /** The store is that of another cluster than the one whose data this broker holds. */
  get isForeignStore(): boolean {
    const storeId = this.header.cluster?.id;
    return storeId !== undefined && storeId !== this.#directory.clusterId && this.hasData;
  }

  hasReached(stamp: Stamp): boolean {
    return compareStamps({ generation: this.promise?.number ?? -1, version: this.revision }, stamp) >= 0;
  }

  /** Returns a function that removes the listener. */
  listen(listener: (changes: readonly Change[]) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  report(): ImageReport {
    const records = Array.from(this.image.records, ([key, record]) => [key, JSON.stringify(record)] as const);
    return {
      promise: this.promise,
      directoryId: this.#directory.directoryId,
      directoryEpoch: this.directoryEpoch.value,
      isBlank: this.mayLackTopics || this.#progress.firstGeneration === this.promise?.number,
      ranOn: this.#caughtUpInGeneration !== undefined && this.#caughtUpInGeneration !== this.promise?.id,
      records,
    };
  }

  /**
   * Raises the directory's epoch if it is due. Until this broker has caught up with the store it may be on an old
   * copy, which must not count its way up to the epoch that would expose it.
   */
  async raiseDirectoryEpoch(): Promise<void> {
    if (this.hasCaughtUp && this.directoryEpoch.isDue) await this.directoryEpoch.raise();
  }

  /** It waits for as long as the disk takes no write, or until the broker stops. */
  async absorb(update: StoreUpdate): Promise<void> {
    try {
      await this.#absorb(update);
    } catch (error) {
      if (!this.journal.isStopped) throw error;
    }
  }

  async #absorb(update: StoreUpdate): Promise<void> {
    this.header = nextStoreHeader(this.header, update);
    if (update.snapshot) this.#offered.clear();
    for (const [key, value] of update.changes) this.#offered.set(key, value);

    const { cluster, generation, secret } = this.header;
    if (!cluster || !generation || this.isForeignStore) return;
    if (cluster.id !== this.#directory.clusterId) await this.#joinCluster(cluster.id);
    // Before it has the secret, an old copy cannot fetch, and so acknowledges nothing in the original's name.
    await this.#checkForOldCopy();
    const isTrusted = this.#trusts(generation, update);
    // The controller then stores the new epoch as it takes this broker in, which outdates a copy made while it was stopped.
    if (isTrusted && generation.settled && !this.hasCaughtUp) await this.directoryEpoch.raise();
    this.#context.transport.credential.secret = secret;
    if (!isTrusted) return;

    const isNewGeneration = generation.id !== this.promise?.id;
    if (isNewGeneration || update.cursor.revision !== this.revision) await this.#merge(generation, update);
    if (this.hasCaughtUp || !generation.settled) return;
    this.hasCaughtUp = true;
    this.#caughtUpInGeneration = generation.id;
    this.changed.notify();
  }

  async #checkForOldCopy(): Promise<void> {
    const key = KEYS.directory(this.#directory.directoryId);
    if (this.directoryEpoch.judge([[key, this.#offered.get(key) ?? null]]) === 'current') return;
    // Its copy of the metadata is old too, so it counts as blank in the restoring of a store.
    await this.#save([], { ...this.#progress, firstGeneration: undefined });
    await this.directoryEpoch.renewOldCopy();
  }

  async #merge(generation: StoreGenerationRecord, update: StoreUpdate): Promise<void> {
    const changes = changesToMerge(this.image, this.#offered, {
      minPartitionGeneration: generation.number,
      isBlank: this.mayLackTopics,
    });
    this.#offered.clear();
    this.#storeWentBack = false;
    await this.#save(changes, {
      promise: { number: generation.number, id: generation.id },
      revision: update.cursor.revision,
      firstGeneration: this.#progress.firstGeneration ?? (generation.settled ? generation.number : undefined),
    });
  }

  #trusts(generation: StoreGenerationRecord, { cursor }: StoreUpdate): boolean {
    if (generation.instance !== cursor.instance) return false;
    if (generation.id !== this.promise?.id) return generation.number > (this.promise?.number ?? -1);
    this.#storeWentBack ||= cursor.revision < this.revision;
    return !this.#storeWentBack;
  }

  /** Only a broker with no data gets here, so there is nothing to keep from its earlier cluster. */
  async #joinCluster(clusterId: string): Promise<void> {
    if (this.promise !== null) {
      await this.#save(
        Array.from(this.image.records.keys(), (key) => [key, null]),
        NO_PROGRESS,
      );
    }
    await this.journal.persist(() => this.#directory.setClusterId(clusterId));
  }

  async #save(changes: readonly Change[], progress: Progress): Promise<void> {
    await this.journal.write([...changes, [PROGRESS_KEY, JSON.stringify(progress)]]);
    // Directory epochs come every second under load. They concern no listener, and must not call for the next epoch.
    const news = changes.filter(([key]) => parseStampedKey(key)?.kind !== 'directory');
    const isNews = news.length > 0 || progress.promise?.id !== this.promise?.id;
    this.#progress = progress;
    this.image.apply(changes);
    this.directoryEpoch.isDue ||= isNews;
    if (isNews) for (const listener of [...this.#listeners]) listener(news);
    this.changed.notify();
  }
}
