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
import { HighwaterError } from '@highwater/protocol';
import type { ImageReport } from '@highwater/rpc';
import { Notifier } from '@highwater/runtime';
import type { LogDirectory } from '@highwater/storage';
import type { BrokerContext } from '../context.ts';
import { DirectoryEpoch } from './directory-epoch.ts';
import { RetryingJournal } from './retrying-journal.ts';

const PROGRESS_KEY = 'progress';

/**
 * How far this copy has followed the store. This is stored as JSON in the journal, so the fields' names must not
 * change.
 */
interface Progress {
  /** The store generation that this broker follows. The broker has promised to refuse all earlier ones. */
  readonly promise: StoreGenerationId | null;
  readonly revision: number;
  /** The first store generation in which this broker copied a settled store. Until then its copy may lack topics. */
  readonly firstGeneration?: number | undefined;
}

export interface AwaitChangeOptions {
  /** The default is `request.timeout.ms`. */
  readonly timeoutMs?: number;
  /** A further condition on the metadata to wait for. */
  readonly until?: () => boolean;
  /** With a message, a timeout throws `REQUEST_TIMED_OUT`. Without one, the wait simply ends. */
  readonly timeoutMessage?: string;
}

const NO_PROGRESS: Progress = { promise: null, revision: 0 };

/**
 * The broker's own copy of the metadata, like Kafka's `MetadataCache`. A change is synced to the journal before it
 * shows here, and is never undone. A store that has lost changes is restored from these copies.
 */
export class LocalMetadata {
  readonly image = new ClusterImage();
  readonly journal: RetryingJournal;
  readonly directoryEpoch: DirectoryEpoch;
  /** Notified after each change, once the listeners have run. */
  readonly changed: Notifier;
  /** The store's header as last read, whether or not the store is trusted. */
  header: StoreHeader = {};
  /**
   * Whether this process has caught up with a settled store, which is one that is not being restored. Until then the
   * copy may be stale, and may for example hold a user who was removed.
   */
  hasCaughtUp = false;
  readonly #context: BrokerContext;
  readonly #directory: LogDirectory;
  readonly #listeners = new Set<(changes: readonly Change[]) => void>();
  /** The changes that were read from the store, and are held back until the store can be trusted. */
  readonly #unmerged = new Map<string, string | null>();
  #progress: Progress;
  #storeWentBack = false;
  #firstSettledStoreGenerationId: string | undefined;

  constructor(context: BrokerContext, directory: LogDirectory) {
    this.#context = context;
    this.#directory = directory;
    this.journal = new RetryingJournal(context, directory.journal);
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

  /**
   * The revision that the broker's lease shows the controller. A store that has gone back must keep looking behind this
   * broker, however many more writes it takes.
   */
  get leaseRevision(): number {
    return this.#storeWentBack ? Number.MAX_SAFE_INTEGER : this.revision;
  }

  /** Whether the disk is new, and has so far copied only a store that is still being restored. */
  get mayLackTopics(): boolean {
    return this.#progress.firstGeneration === undefined;
  }

  get hasData(): boolean {
    return (
      this.image.hasUserData || this.#directory.partitions().some(({ topic }) => topic !== COORDINATOR_TOPIC)
    );
  }

  /** Whether the store belongs to another cluster than the one whose data this broker holds. */
  get isForeignStore(): boolean {
    const storeId = this.header.cluster?.id;
    return storeId !== undefined && storeId !== this.#directory.clusterId && this.hasData;
  }

  hasReached(stamp: Stamp): boolean {
    return compareStamps({ generation: this.promise?.number ?? -1, version: this.revision }, stamp) >= 0;
  }

  /** Waits until this copy has the change that the controller answered with `stamp`, so that a client reads its own write. */
  async awaitChange(stamp: Stamp, options: AwaitChangeOptions): Promise<void> {
    const { timeoutMs = this.#context.config['request.timeout.ms'], until, timeoutMessage } = options;
    const isInTime = await this.changed.until(() => this.hasReached(stamp) && (until?.() ?? true), timeoutMs);
    if (!isInTime && timeoutMessage) throw new HighwaterError('REQUEST_TIMED_OUT', timeoutMessage);
  }

  /** Calls the listener with each batch of changes. Returns a function that removes the listener. */
  listen(listener: (changes: readonly Change[]) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** The whole copy, from which the controller restores the store. */
  report(): ImageReport {
    const records = Array.from(this.image.records, ([key, record]) => [key, JSON.stringify(record)] as const);
    return {
      promise: this.promise,
      directoryId: this.#directory.directoryId,
      directoryEpoch: this.directoryEpoch.value,
      isBlank: this.mayLackTopics || this.#progress.firstGeneration === this.promise?.number,
      ranOn:
        this.#firstSettledStoreGenerationId !== undefined &&
        this.#firstSettledStoreGenerationId !== this.promise?.id,
      records,
    };
  }

  /**
   * Raises the directory epoch if that is due. Until this broker has caught up with the store it may be on an old copy,
   * which must not count its way up to the epoch that would expose it.
   */
  async raiseDirectoryEpoch(): Promise<void> {
    if (this.hasCaughtUp && this.directoryEpoch.isDue) await this.directoryEpoch.raise();
  }

  /**
   * Saves and applies what was read from the store. The call waits for as long as the disk takes no write, or until the
   * broker stops.
   */
  async applyUpdate(update: StoreUpdate): Promise<void> {
    try {
      await this.#applyUpdate(update);
    } catch (error) {
      if (!this.journal.isStopped) throw error;
    }
  }

  async #applyUpdate(update: StoreUpdate): Promise<void> {
    this.header = nextStoreHeader(this.header, update);
    if (update.snapshot) this.#unmerged.clear();
    for (const [key, value] of update.changes) this.#unmerged.set(key, value);

    const { cluster, generation: storeGeneration, secret } = this.header;
    if (!cluster || !storeGeneration || this.isForeignStore) return;
    if (cluster.id !== this.#directory.clusterId) await this.#joinCluster(cluster.id);
    // This check comes before the secret is set. An old copy thus cannot fetch, and acknowledges nothing in the
    // original's name.
    await this.#checkForOldCopy();
    const isTrusted = this.#trusts(storeGeneration, update);
    // The controller stores the raised epoch as it registers this broker, which outdates any copy made while the broker
    // was stopped.
    if (isTrusted && storeGeneration.settled && !this.hasCaughtUp) await this.directoryEpoch.raise();
    this.#context.transport.credential.secret = secret;
    if (!isTrusted) return;

    const isNewStoreGeneration = storeGeneration.id !== this.promise?.id;
    if (isNewStoreGeneration || update.cursor.revision !== this.revision)
      await this.#merge(storeGeneration, update);
    if (this.hasCaughtUp || !storeGeneration.settled) return;
    this.hasCaughtUp = true;
    this.#firstSettledStoreGenerationId = storeGeneration.id;
    this.changed.notify();
  }

  async #checkForOldCopy(): Promise<void> {
    const key = KEYS.directory(this.#directory.directoryId);
    if (this.directoryEpoch.compareWithStore([[key, this.#unmerged.get(key) ?? null]]) === 'current') return;
    // The directory's copy of the metadata is old too, so it must count as blank when a store is restored.
    await this.#save([], { ...this.#progress, firstGeneration: undefined });
    await this.directoryEpoch.renewOldCopy();
  }

  async #merge(storeGeneration: StoreGenerationRecord, update: StoreUpdate): Promise<void> {
    const changes = changesToMerge(this.image, this.#unmerged, {
      minPartitionGeneration: storeGeneration.number,
      isBlank: this.mayLackTopics,
    });
    this.#unmerged.clear();
    this.#storeWentBack = false;
    await this.#save(changes, {
      promise: { number: storeGeneration.number, id: storeGeneration.id },
      revision: update.cursor.revision,
      firstGeneration:
        this.#progress.firstGeneration ?? (storeGeneration.settled ? storeGeneration.number : undefined),
    });
  }

  /**
   * A store is trusted if its store generation was opened on this very instance, and is either newer than the promised
   * one or the same with no change lost.
   */
  #trusts(storeGeneration: StoreGenerationRecord, { cursor }: StoreUpdate): boolean {
    if (storeGeneration.instance !== cursor.instance) return false;
    if (storeGeneration.id !== this.promise?.id) return storeGeneration.number > (this.promise?.number ?? -1);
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
    // Directory epochs change every second under load. They concern no listener, and must not make the next epoch due.
    const news = changes.filter(([key]) => parseStampedKey(key)?.kind !== 'directory');
    const isNews = news.length > 0 || progress.promise?.id !== this.promise?.id;
    this.#progress = progress;
    this.image.apply(changes);
    this.directoryEpoch.isDue ||= isNews;
    if (isNews) for (const listener of [...this.#listeners]) listener(news);
    this.changed.notify();
  }
}
