import {
  type Change,
  compareHistories,
  type DirectoryHistory,
  type DirectoryRecord,
  epochOf,
  KEYS,
  withNextEpoch,
} from '@highwater/metadata';
import { Notifier } from '@highwater/runtime';
import type { LogDirectory } from '@highwater/storage';
import type { BrokerContext } from '../context.ts';
import type { RetryingJournal } from './retrying-journal.ts';

const HISTORY_KEY = 'directory-history';

/**
 * Tells a log directory from an old copy of it, which has the same id. The broker raises the epoch in its journal as
 * the directory changes, and the controller keeps the highest that it has seen in the metadata.
 */
export class DirectoryEpoch {
  /** Notified when the epoch has risen on disk. */
  readonly raised: Notifier;
  /** Notified when the directory has taken a new id. */
  readonly renewed: Notifier;
  history: DirectoryHistory;
  /** Whether the directory has changed since the epoch last rose. */
  isDue = false;
  readonly #context: BrokerContext;
  readonly #directory: LogDirectory;
  readonly #journal: RetryingJournal;
  #raising: Promise<void> | undefined;

  constructor(context: BrokerContext, directory: LogDirectory, journal: RetryingJournal) {
    this.#context = context;
    this.#directory = directory;
    this.#journal = journal;
    this.history = JSON.parse(journal.entries.get(HISTORY_KEY) ?? '[]');
    this.raised = new Notifier(context.clock);
    this.renewed = new Notifier(context.clock);
  }

  get value(): number {
    return epochOf(this.history);
  }

  /**
   * Says whether this directory is current, an old copy or a fork, going by the store's record of it among these
   * changes.
   */
  compareWithStore(changes: readonly Change[]): ReturnType<typeof compareHistories> {
    const ownKey = KEYS.directory(this.#directory.directoryId);
    const value = changes.findLast(([key]) => key === ownKey)?.[1];
    return value ? compareHistories(this.history, (JSON.parse(value) as DirectoryRecord).history) : 'current';
  }

  /** Resolves once the new epoch is on disk, or has failed to get there and is due again. */
  raise(): Promise<void> {
    this.#raising ??= this.#saveNext();
    return this.#raising;
  }

  /**
   * Gives an old copy a new directory id. Its replicas are then incomplete until they have caught up, and its metadata
   * vouches for nothing.
   */
  async renewOldCopy(): Promise<void> {
    const { path, directoryId } = this.#directory;
    this.#context.logger.error(
      { path, directoryId, epoch: this.value },
      'the log directory is an old copy; its replicas are out of sync until they have caught up',
    );
    await this.#journal.persist(() => this.#directory.renewId());
    this.renewed.notify();
  }

  /** Writes past the `RetryingJournal`, since failing to save an epoch is no reason to report the broker as stalled. */
  async #saveNext(): Promise<void> {
    const next = withNextEpoch(this.history, this.#context.incarnation);
    this.isDue = false;
    try {
      await this.#directory.journal.write([[HISTORY_KEY, JSON.stringify(next)]]);
      this.history = next;
    } catch {
      this.isDue = true;
      return;
    } finally {
      this.#raising = undefined;
    }
    this.raised.notify();
  }
}
