import { randomUUID } from 'node:crypto';
import { closeSync, constants, mkdirSync, openSync, realpathSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { type Database, type Key, open, type RootDatabase } from 'lmdb';
import { isSameCursor } from '../bell.ts';
import { type Table, TableStore } from './tables.ts';

const WRITE_TIMEOUT_MS = 3000;

/** The machine's clock since boot: the same in every process, and deaf to changes of the date. */
function machineMs(): number {
  return Number(process.hrtime.bigint() / 1_000_000n);
}

/** An embedded store's directory, as one process has it open. */
export class LmdbFiles {
  // Opening takes the write lock on this thread, which deadlocks if another handle here is writing.
  static readonly #open = new Map<string, LmdbFiles>();

  /** Written to after each change, for other processes to watch. */
  readonly bellPath: string;
  readonly #directory: string;
  readonly #root: RootDatabase;
  readonly #store: TableStore;
  readonly #bell: number;
  readonly #fileId: string | undefined;
  #users = 0;
  #closing: Promise<void> | undefined;
  #stuckWrites = 0;

  static async acquire(path: string): Promise<LmdbFiles> {
    // The store holds the cluster's secret.
    mkdirSync(path, { recursive: true, mode: 0o700 });
    const directory = realpathSync(path);
    const closing = LmdbFiles.#open.get(directory);
    if (closing) await closing.#closing;
    const files = LmdbFiles.#open.get(directory) ?? new LmdbFiles(directory);
    LmdbFiles.#open.set(directory, files);
    files.#users++;
    return files;
  }

  private constructor(directory: string) {
    this.#directory = directory;
    this.bellPath = join(directory, 'bell');
    this.#root = open({ path: directory, noSubdir: false, overlappingSync: false, encoding: 'json' });
    this.#bell = openSync(this.bellPath, constants.O_WRONLY | constants.O_CREAT);
    this.#fileId = this.#currentFileId();
    this.#store = new TableStore(
      {
        head: tableOf(this.#root.openDB({ name: 'head' })),
        values: tableOf(this.#root.openDB({ name: 'values' })),
        history: tableOf(this.#root.openDB({ name: 'history', encoding: 'string' })),
        leases: tableOf(this.#root.openDB({ name: 'leases' })),
      },
      machineMs,
    );
    // A copy, such as a restored backup, is another file, and may lack what the original went on to store.
    this.#root.transactionSync(() => {
      const suffix = `:${this.#fileId}`;
      if (!this.#store.cursor.instance.endsWith(suffix)) this.#store.becomeInstance(randomUUID() + suffix);
    });
  }

  /** The action sees one snapshot, with all that any process has committed. */
  read<T>(action: (store: TableStore) => T): T {
    this.#checkInPlace();
    this.#root.resetReadTxn();
    return action(this.#store);
  }

  /** Waiting for the lock and syncing happen on another thread. */
  write<T>(action: (store: TableStore) => T): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#checkInPlace();
      if (this.#stuckWrites > 0) throw this.#stuck();
      let late = false;
      let moved = false;
      const timeout = setTimeout(() => {
        late = true;
        this.#stuckWrites++;
        reject(this.#stuck());
      }, WRITE_TIMEOUT_MS);
      this.#root
        .childTransaction(() => {
          if (late) return undefined as T;
          const before = this.#store.cursor;
          const result = action(this.#store);
          moved = !isSameCursor(before, this.#store.cursor);
          return result;
        })
        .then((result) => {
          if (moved) writeSync(this.#bell, '!', 0);
          return result;
        })
        .finally(() => {
          clearTimeout(timeout);
          if (late) this.#stuckWrites--;
        })
        .then(resolve, reject);
    });
  }

  async release(): Promise<void> {
    if (--this.#users > 0) return;
    this.#closing = this.#root.close().finally(() => {
      closeSync(this.#bell);
      LmdbFiles.#open.delete(this.#directory);
    });
    // Closing waits for the writes, and a stuck one may never end.
    if (this.#stuckWrites === 0) await this.#closing;
  }

  #currentFileId(): string | undefined {
    return statSync(join(this.#directory, 'data.mdb'), {
      bigint: true,
      throwIfNoEntry: false,
    })?.ino.toString();
  }

  /** Going on with a deleted file would split the cluster from the processes that start later. */
  #checkInPlace(): void {
    if (this.#currentFileId() === this.#fileId) return;
    throw new Error(
      `The metadata store in ${this.#directory} was deleted or replaced. Restart this service.`,
    );
  }

  #stuck(): Error {
    return new Error(
      `The metadata store in ${this.#directory} has taken no write for ${WRITE_TIMEOUT_MS} ms: its disk is stalled, or a frozen process holds its lock.`,
    );
  }
}

function tableOf<K extends Key, Value>(database: Database<Value, K>): Table<K, Value> {
  return {
    get: (key) => database.get(key),
    set: (key, value) => database.putSync(key, value),
    delete: (key) => database.removeSync(key),
    entries: () => database.getRange().map(({ key, value }) => [key, value] as const),
  };
}
