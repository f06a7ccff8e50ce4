import { randomUUID } from 'node:crypto';
import { closeSync, constants, mkdirSync, openSync, realpathSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { type Database, type Key, open, type RootDatabase } from 'lmdb';
import { isSameCursor } from '../change-waiter.ts';
import { guardWrite } from './exit-guard.ts';
import { withOpenLock } from './open-lock.ts';
import { type Table, TableStore } from './tables.ts';

const WRITE_TIMEOUT_MS = 3000;

/** The time since the machine booted, which is the same in every process and ignores changes of the date. */
function machineMs(): number {
  return Number(process.hrtime.bigint() / 1_000_000n);
}

/** One process's handle on an embedded store's LMDB files. All the stores that the process opens there share it. */
export class LmdbFiles {
  // Opening LMDB takes its write lock on this thread, which would deadlock if another handle in this process were
  // writing.
  static readonly #open = new Map<string, LmdbFiles>();

  /** A file that is written after each change, so that other processes can watch it. */
  readonly signalPath: string;
  readonly #directory: string;
  readonly #root: RootDatabase;
  readonly #store: TableStore;
  readonly #signalFd: number;
  readonly #fileId: string | undefined;
  readonly #writes = new Set<Promise<unknown>>();
  #users = 0;
  #stuckWrites = 0;
  #closed = false;

  static async acquire(path: string): Promise<LmdbFiles> {
    // The store holds the cluster's secret.
    mkdirSync(path, { recursive: true, mode: 0o700 });
    const directory = realpathSync(path);
    return withOpenLock(directory, async () => {
      let files = LmdbFiles.#open.get(directory);
      if (files === undefined || !files.#isInPlace()) files = await LmdbFiles.#create(directory);
      LmdbFiles.#open.set(directory, files);
      files.#users++;
      return files;
    });
  }

  static async #create(directory: string): Promise<LmdbFiles> {
    const root = open({ path: directory, noSubdir: false, overlappingSync: false, encoding: 'json' });
    try {
      return new LmdbFiles(directory, root);
    } catch (error) {
      await root.close();
      throw error;
    }
  }

  private constructor(directory: string, root: RootDatabase) {
    this.#directory = directory;
    this.#root = root;
    // Every release that shares the directory must use this file name.
    this.signalPath = join(directory, 'bell');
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
    const file = { device: `${statSync(directory, { bigint: true }).dev}`, inode: `${this.#fileId}` };
    this.#root.transactionSync(() => this.#store.bindToFile(file, randomUUID()));
    this.#signalFd = openSync(this.signalPath, constants.O_WRONLY | constants.O_CREAT);
  }

  /** Runs `action` on one snapshot, which has everything that any process has committed. */
  read<T>(action: (store: TableStore) => T): T {
    this.#checkInPlace();
    this.#root.resetReadTxn();
    return action(this.#store);
  }

  /** Runs `action` as one transaction. Another thread waits for the lock and syncs the file. */
  write<T>(action: (store: TableStore) => T): Promise<T> {
    const write = this.#commit(action).finally(() => this.#writes.delete(write));
    this.#writes.add(write);
    return write;
  }

  async release(): Promise<void> {
    await Promise.allSettled(this.#writes);
    this.#users--;
    const close = async (): Promise<void> => {
      if (!this.#isUnused()) return;
      this.#closed = true;
      if (LmdbFiles.#open.get(this.#directory) === this) LmdbFiles.#open.delete(this.#directory);
      await this.#root.close();
      closeSync(this.#signalFd);
    };
    if (this.#isUnused()) await (this.#isInPlace() ? withOpenLock(this.#directory, close) : close());
  }

  /** The files stay open while a write is stuck, because closing them would wait for that write. */
  #isUnused(): boolean {
    return this.#users === 0 && this.#stuckWrites === 0 && !this.#closed;
  }

  #commit<T>(action: (store: TableStore) => T): Promise<T> {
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
      guardWrite(() =>
        this.#root.childTransaction(() => {
          if (late) return undefined as T;
          const before = this.#store.cursor;
          const result = action(this.#store);
          moved = !isSameCursor(before, this.#store.cursor);
          return result;
        }),
      )
        .then((result) => {
          if (moved) writeSync(this.#signalFd, '!', 0);
          return result;
        })
        .finally(() => {
          clearTimeout(timeout);
          if (late) this.#stuckWrites--;
        })
        .then(resolve, reject);
    });
  }

  #currentFileId(): string | undefined {
    return statSync(join(this.#directory, 'data.mdb'), {
      bigint: true,
      throwIfNoEntry: false,
    })?.ino.toString();
  }

  #isInPlace(): boolean {
    return this.#currentFileId() === this.#fileId;
  }

  /**
   * Throws if the file was deleted or replaced. Using the old file would split this process from those that start
   * later.
   */
  #checkInPlace(): void {
    if (this.#isInPlace()) return;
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
