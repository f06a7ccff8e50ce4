import { HighwaterError, messageOf } from '@highwater/protocol';
import pLimit from 'p-limit';
import { DiskFullError, hasErrorCode, isOutOfSpace, LogDamagedError, LogFailedError } from '../errors.ts';
import { SharedTask } from '../tasks/shared-task.ts';
import type { Disk, DiskFile } from './disk.ts';

const MAX_READS_IN_FLIGHT = 8;

interface FileLimits {
  readonly maxOpenFiles: number;
  /** Past this many unsynced files, the one that has waited longest is synced in the background. */
  readonly maxUnsyncedFiles: number;
  /** Past this many unsynced or busy files, a write is followed by a blocking sync, to free its descriptor. */
  readonly maxDescriptors: number;
}

type FileState = 'closed' | 'idle' | 'unsynced' | 'busy';

/**
 * Keeps the number of open files within a limit by closing the least recently used. A file with unsynced writes is
 * synced first, since only the descriptor that wrote is sure to report their failure.
 */
export class FilePool {
  readonly disk: Disk;
  readonly limitReads = pLimit(MAX_READS_IN_FLIGHT);
  readonly #limits: FileLimits;
  #onNotice: ((message: string) => void) | undefined;
  readonly #open = {
    idle: new Set<PooledFile>(),
    unsynced: new Set<PooledFile>(),
    busy: new Set<PooledFile>(),
  };

  constructor(disk: Disk, limits: FileLimits, onNotice: (message: string) => void) {
    this.disk = disk;
    this.#limits = limits;
    this.#onNotice = onNotice;
  }

  /** Returns a handle on the file, which is not opened until it is used. */
  file(path: string): PooledFile {
    return new PooledFile(this, path);
  }

  /** Records a file's change of state, and closes or syncs files as the limits require. */
  move(file: PooledFile, from: FileState, to: FileState): void {
    if (from !== 'closed') this.#open[from].delete(file);
    if (to === 'closed') return;
    this.#open[to].add(file);
    const { idle, unsynced, busy } = this.#open;
    const { maxOpenFiles, maxUnsyncedFiles, maxDescriptors } = this.#limits;
    while (idle.size > 0 && idle.size + unsynced.size + busy.size > maxOpenFiles)
      idle.values().next().value?.closeDescriptor();
    if (to === 'unsynced' && unsynced.size + busy.size > maxDescriptors) {
      this.#onNotice?.(
        `More than ${maxDescriptors} log files are being written at once, which slows the broker. Raise its limit on open files (ulimit -Hn).`,
      );
      this.#onNotice = undefined;
      file.syncNowAndClose();
    }
    // The file remembers a failure, and reports it to its next user.
    if (unsynced.size > maxUnsyncedFiles) {
      const [oldest] = unsynced;
      oldest?.sync().catch(() => {});
    }
  }
}

/** A file that is opened when it is needed. After a failed write or sync, every later one fails. */
export class PooledFile {
  path: string;
  readonly #pool: FilePool;
  readonly #syncs = new SharedTask(() => this.#syncOnce());
  #descriptor: DiskFile | undefined;
  #state: FileState = 'closed';
  #inFlight = 0;
  #unsynced = false;
  #released = false;
  #failure: LogFailedError | undefined;

  constructor(pool: FilePool, path: string) {
    this.#pool = pool;
    this.path = path;
  }

  /** After a failed sync, the page cache may no longer show what was written. */
  throwIfFailed(): void {
    if (this.#failure) throw this.#failure;
  }

  /** Creates the file, or empties it. */
  create(): void {
    this.#write(() => {
      this.closeDescriptor();
      this.#descriptor = this.#pool.disk.open(this.path, 'empty');
    });
  }

  writeNow(data: Buffer, position: number): void {
    this.#unsynced = true;
    this.writeLazily(data, position);
  }

  /** Writes at the file's end. On a full disk it throws `DiskFullError`, and leaves the file as it was. */
  appendNow(data: Buffer, sizeBytes: number): void {
    this.#unsynced = true;
    let refusal: DiskFullError | undefined;
    this.#write(() => {
      try {
        this.#opened().writeNow(data, sizeBytes);
      } catch (error) {
        if (!isOutOfSpace(error)) throw error;
        this.#opened().truncateNow(sizeBytes);
        refusal = new DiskFullError(this.path, error);
      }
    });
    if (refusal) throw refusal;
  }

  /** Writes bytes that a power cut may lose, and that `sync` need not cover. */
  writeLazily(data: Buffer, position: number): void {
    this.#write(() => this.#opened().writeNow(data, position));
  }

  write(data: Buffer, position: number): Promise<void> {
    return this.#writeAsync(async () => {
      await this.#opened().write(data, position);
      this.#unsynced = true;
    });
  }

  /** Renames the file. Reads go on meanwhile, through a descriptor that stays open. */
  rename(path: string): Promise<void> {
    return this.#writeAsync(async () => {
      this.#opened();
      await this.#pool.disk.rename(this.path, path);
      this.path = path;
    });
  }

  async truncate(sizeBytes: number): Promise<void> {
    await this.#writeAsync(async () => {
      await this.#opened().truncate(sizeBytes);
      this.#unsynced = true;
    });
  }

  sync(): Promise<void> {
    return this.#keepOpenDuring(() => this.#syncs.run());
  }

  /** Reads exactly `length` bytes, or throws. */
  readNow(position: number, length: number, into?: Buffer): Buffer {
    try {
      return this.#checkLength(this.#opened().readNow(position, length, into), position, length);
    } catch (error) {
      throw this.#readError(error);
    } finally {
      this.#reportState();
    }
  }

  /** Reads exactly `length` bytes, or throws. */
  async read(position: number, length: number, into?: Buffer): Promise<Buffer> {
    try {
      const bytes = await this.#pool.limitReads(() =>
        this.#keepOpenDuring(() => this.#opened().read(position, length, into)),
      );
      return this.#checkLength(bytes, position, length);
    } catch (error) {
      throw this.#readError(error);
    }
  }

  /** Closes the file for good, once what is in flight has ended. */
  release(): void {
    this.#released = true;
    this.#reportState();
  }

  /** The file must have no operation in flight. A failure is kept for the file's next user. */
  syncNowAndClose(): void {
    this.#unsynced = false;
    try {
      this.#opened().syncNow();
    } catch (error) {
      this.#failure ??= new LogFailedError(this.path, error);
    }
    this.closeDescriptor();
  }

  closeDescriptor(): void {
    const descriptor = this.#descriptor;
    this.#descriptor = undefined;
    this.#pool.move(this, this.#state, 'closed');
    this.#state = 'closed';
    try {
      descriptor?.close();
    } catch (error) {
      this.#failure ??= new LogFailedError(this.path, error);
    }
  }

  #syncOnce(): Promise<void> {
    return this.#writeAsync(async () => {
      if (!this.#unsynced) return;
      this.#unsynced = false;
      await this.#opened().sync();
    });
  }

  #opened(): DiskFile {
    if (this.#released) throw new Error('it is closed');
    this.#descriptor ??= this.#pool.disk.open(this.path, 'existing');
    return this.#descriptor;
  }

  #write(action: () => void): void {
    this.throwIfFailed();
    try {
      action();
    } catch (error) {
      this.#failure = new LogFailedError(this.path, error);
      throw this.#failure;
    } finally {
      this.#reportState();
    }
  }

  async #writeAsync(action: () => Promise<void>): Promise<void> {
    this.throwIfFailed();
    try {
      await this.#keepOpenDuring(action);
    } catch (error) {
      this.#failure ??= new LogFailedError(this.path, error);
      throw this.#failure;
    }
  }

  async #keepOpenDuring<T>(action: () => Promise<T>): Promise<T> {
    this.#inFlight++;
    try {
      const result = action();
      this.#reportState();
      return await result;
    } finally {
      this.#inFlight--;
      this.#reportState();
    }
  }

  /** Tells the pool whether the descriptor may be closed. */
  #reportState(): void {
    if (!this.#descriptor) return;
    if (this.#released && this.#inFlight === 0) {
      this.closeDescriptor();
      return;
    }
    const from = this.#state;
    if (this.#inFlight > 0) this.#state = 'busy';
    else this.#state = this.#unsynced && !this.#failure ? 'unsynced' : 'idle';
    if (from !== this.#state || from === 'idle') this.#pool.move(this, from, this.#state);
  }

  #checkLength(bytes: Buffer, position: number, length: number): Buffer {
    if (bytes.length === length) return bytes;
    throw new LogDamagedError(this.path, `it ends before byte ${position + length}`);
  }

  #readError(error: unknown): HighwaterError {
    if (error instanceof LogDamagedError) return error;
    if (hasErrorCode(error, 'ENOENT', 'EIO'))
      return new LogDamagedError(this.path, messageOf(error), { cause: error });
    return new HighwaterError('KAFKA_STORAGE_ERROR', `Could not read ${this.path}: ${messageOf(error)}.`);
  }
}
