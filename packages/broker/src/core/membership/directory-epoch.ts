import { Notifier } from '@highwater/protocol';
import type { LogDirectory } from '@highwater/storage';
import type { BrokerContext } from '../context.ts';
import type { JournalKeeper } from './journal-keeper.ts';

const EPOCH_KEY = 'directory-epoch';

/**
 * Tells a log directory from an old copy of it, which has the same id. The broker raises the epoch in its journal as
 * the directory changes, and the controller keeps the highest that it has seen in the metadata.
 */
export class DirectoryEpoch {
  /** Notified when the epoch has risen on disk. */
  readonly raised: Notifier;
  /** Notified when the directory has taken a new id. */
  readonly renewed: Notifier;
  value: number;
  /** The directory has changed since the epoch last rose. */
  isDue = false;
  readonly #context: BrokerContext;
  readonly #directory: LogDirectory;
  readonly #journal: JournalKeeper;
  #raising: Promise<void> | undefined;

  constructor(context: BrokerContext, directory: LogDirectory, journal: JournalKeeper) {
    this.#context = context;
    this.#directory = directory;
    this.#journal = journal;
    this.value = Number(journal.entries.get(EPOCH_KEY) ?? 0);
    this.raised = new Notifier(context.clock);
    this.renewed = new Notifier(context.clock);
  }

  /** Resolves once the new epoch is on disk, or has failed to get there and is due again. */
  raise(): Promise<void> {
    this.#raising ??= this.#saveNext();
    return this.#raising;
  }

  /** An old copy goes on as a new directory, which has no claims and vouches for nothing. Its logs catch up. */
  async renewOldCopy(knownEpoch: number): Promise<void> {
    const { path, directoryId } = this.#directory;
    this.#context.logger.error(
      { path, directoryId, epoch: this.value, knownEpoch },
      'the log directory is an old copy; its replicas are out of sync until they have caught up',
    );
    await this.#journal.persist(() => this.#directory.renewId());
    this.renewed.notify();
  }

  /** It bypasses the keeper, since a full or failing disk is no reason to stop serving just for this. */
  async #saveNext(): Promise<void> {
    const next = this.value + 1;
    this.isDue = false;
    try {
      await this.#directory.journal.write([[EPOCH_KEY, String(next)]]);
      this.value = next;
    } catch {
      this.isDue = true;
      return;
    } finally {
      this.#raising = undefined;
    }
    this.raised.notify();
  }
}
