import { type FSWatcher, watch } from 'node:fs';
import { messageOf, StartupError } from '@highwater/protocol';
import { Bell } from '../bell.ts';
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

/** A store that the processes of one machine share through a directory. */
class EmbeddedStore implements MetadataStore {
  readonly description: string;
  readonly #bell = new Bell();
  readonly #watcher: FSWatcher | undefined;
  #files: LmdbFiles | undefined;

  constructor(description: string, files: LmdbFiles) {
    this.description = description;
    this.#files = files;
    // A developer's machine easily runs out of watchers.
    const poll = (): void => {
      this.#bell.recheckMs = UNWATCHED_RECHECK_MS;
    };
    try {
      this.#watcher = watch(files.bellPath, { persistent: false }, () => this.#bell.ring()).on('error', poll);
    } catch {
      poll();
    }
  }

  read(request: ReadRequest): Promise<StoreUpdate> {
    return this.#bell.read(request, () => this.#open().read((store) => store.look(request)));
  }

  async transact(expected: StorePosition, changes: readonly Change[]): Promise<boolean> {
    return this.#open().write((store) => store.transact(expected, changes));
  }

  async acquireLease(claim: LeaseRequest): Promise<Lease> {
    return this.#open().write((store) => store.acquireLease(claim));
  }

  async releaseLease(name: string, holder: string): Promise<void> {
    return this.#open().write((store) => store.releaseLease(name, holder));
  }

  async close(): Promise<void> {
    const files = this.#files;
    this.#files = undefined;
    this.#watcher?.close();
    this.#bell.ring();
    await files?.release();
  }

  #open(): LmdbFiles {
    if (!this.#files) throw new Error('The metadata store is closed.');
    return this.#files;
  }
}
