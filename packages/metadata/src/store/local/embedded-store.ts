import { type FSWatcher, watch } from 'node:fs';
import { messageOf, StartupError } from '@highwater/protocol';
import { ChangeWaiter } from '../change-waiter.ts';
import type {
  Change,
  Lease,
  LeaseRequest,
  MetadataStore,
  ReadRequest,
  StorePosition,
  StoreUpdate,
} from '../contract.ts';
import { LmdbFiles } from './lmdb-files.ts';

const UNWATCHED_RECHECK_MS = 25;

export async function openEmbeddedStore(directory: string): Promise<MetadataStore> {
  const description = `file:${directory}`;
  try {
    return new EmbeddedStore(description, await LmdbFiles.acquire(directory));
  } catch (cause) {
    throw new StartupError(
      `Cannot open the metadata store ${description} (metadata.url): ${messageOf(cause)}`,
      { cause },
    );
  }
}

/** The store behind a `file:` URL, which the processes of one machine share through an LMDB directory. */
class EmbeddedStore implements MetadataStore {
  readonly description: string;
  readonly #waiter = new ChangeWaiter();
  readonly #watcher: FSWatcher | undefined;
  #files: LmdbFiles | undefined;

  constructor(description: string, files: LmdbFiles) {
    this.description = description;
    this.#files = files;
    // A developer's machine easily runs out of file watchers, and the store then polls instead.
    const poll = (): void => {
      this.#waiter.recheckMs = UNWATCHED_RECHECK_MS;
    };
    try {
      this.#watcher = watch(files.signalPath, { persistent: false }, () => this.#waiter.notify()).on(
        'error',
        poll,
      );
    } catch {
      poll();
    }
  }

  read(request: ReadRequest): Promise<StoreUpdate> {
    return this.#waiter.read(request, () => this.#open().read((store) => store.readNow(request)));
  }

  async transact(expected: StorePosition, changes: readonly Change[]): Promise<boolean> {
    return this.#open().write((store) => store.transact(expected, changes));
  }

  async acquireLease(request: LeaseRequest): Promise<Lease> {
    return this.#open().write((store) => store.acquireLease(request));
  }

  async releaseLease(name: string, holder: string): Promise<void> {
    return this.#open().write((store) => store.releaseLease(name, holder));
  }

  async close(): Promise<void> {
    const files = this.#files;
    this.#files = undefined;
    this.#watcher?.close();
    this.#waiter.notify();
    await files?.release();
  }

  #open(): LmdbFiles {
    if (!this.#files) throw new Error('The metadata store is closed.');
    return this.#files;
  }
}
