import { dirname, join, normalize } from 'node:path';
import type { Disk, DiskFile } from '../disk/disk.ts';
import { type EndSync, MemoryFile } from './memory-file.ts';
import { MemoryFolder, MemoryTree, systemError } from './memory-tree.ts';

export interface MemoryDiskOptions {
  /** Returns a number from 0 up to 1. It decides what a power cut loses. */
  readonly random: () => number;
  /** Every asynchronous operation awaits this function before it takes effect. */
  readonly delay?: () => Promise<void>;
}

export type DiskFault = 'ENOSPC' | 'EIO';

interface Fault {
  readonly code: DiskFault;
  readonly pathPart: string;
}

/** One run of the simulated process. Once it has ended, its disk operations have no effect and never finish. */
interface Process {
  ended: boolean;
}

const UNLIMITED_BYTES = 2 ** 50;

const never = (): Promise<never> => new Promise(() => {});

/** A deterministic disk in memory, for tests and the simulation. It models crashes, power cuts and I/O errors. */
export class MemoryDisk {
  /** A write that would take the files' total size past this fails with `ENOSPC`. */
  capacityBytes = UNLIMITED_BYTES;
  readonly #options: MemoryDiskOptions;
  readonly #tree = new MemoryTree();
  readonly #locks = new Set<string>();
  #process: Process = { ended: false };
  #writeFault: Fault | undefined;
  #syncFault: Fault | undefined;
  readonly #syncHolds = new Set<{ readonly pathPart: string; readonly ended: Promise<void> }>();

  constructor(options: MemoryDiskOptions) {
    this.#options = options;
  }

  /** Returns a `Disk` that works until the next `killProcess` or `cutPower`. */
  mount(): Disk {
    const owner = this.#process;
    const tree = this.#tree;
    const later = <T>(action: () => T): Promise<T> => this.#later(owner, action);
    return {
      open: (path, mode) => this.#open(owner, path, mode === 'empty'),
      sizeOf: (path) => later(() => tree.find(path) && tree.file(path).sizeBytes),
      readFile: (path) => later(() => tree.find(path) && tree.file(path).read()),
      writeFile: async (path, data, { position = 0, sync = false } = {}) => {
        const file = await later(() => {
          const file = this.#ensureFile(path);
          this.#write(file, path, data, position);
          file.resize(position + data.length);
          return file;
        });
        if (sync) await this.#sync(owner, path, file.prepareSync());
      },
      list: (path) => later(() => this.#namesIn(path)),
      makeFolder: (path) =>
        later(() => {
          if (!tree.find(path)) throwIfFaulty(this.#writeFault, path);
          tree.makeFolder(path);
        }),
      syncFolder: async (path) => {
        if (owner.ended) return never();
        return this.#sync(owner, path, tree.prepareSync(path));
      },
      rename: (from, to) => later(() => tree.rename(from, to)),
      remove: (path) => later(() => tree.remove(path)),
      spaceNow: () => ({ freeBytes: this.#freeBytes(), totalBytes: this.capacityBytes }),
      lock: (path) =>
        later(() => {
          this.#ensureFile(path);
          const key = normalize(path);
          if (this.#locks.has(key)) return undefined;
          this.#locks.add(key);
          return { release: () => void (owner.ended || this.#locks.delete(key)) };
        }),
    };
  }

  /** Like `kill -9`: the page cache stays, and what was mounted never does anything again. */
  killProcess(): void {
    this.#process.ended = true;
    this.#process = { ended: false };
    this.#locks.clear();
  }

  /** Kills the process, and loses a random part of the bytes and names that were not synced. */
  cutPower(): void {
    this.killProcess();
    this.#tree.cutPower(this.#options.random);
  }

  readFile(path: string): Buffer {
    return this.#tree.file(path).read();
  }

  /** Durably sets a file's bytes, creating it and its folders if need be. */
  replaceFile(path: string, bytes: Buffer): void {
    const isNew = !this.#tree.find(path);
    this.#tree.makeFolder(dirname(path));
    const file = this.#tree.ensureFile(path);
    file.resize(0);
    file.write(bytes, 0);
    file.prepareSync()(true);
    for (let at = path; isNew && at !== dirname(at); at = dirname(at))
      this.#tree.prepareSync(dirname(at))(true);
  }

  /** Durably removes a file or a whole folder. */
  removePath(path: string): void {
    if (!this.#tree.find(path)) return;
    this.#tree.remove(path);
    this.#tree.prepareSync(dirname(path))(true);
  }

  /** The sorted paths of all files under a folder. */
  listFiles(path = '/'): string[] {
    if (this.#tree.find(path) instanceof MemoryFile) return [path];
    return this.#namesIn(path).flatMap((name) => this.listFiles(join(path, name)));
  }

  get usedBytes(): number {
    return this.listFiles().reduce((sum, path) => sum + this.#tree.file(path).sizeBytes, 0);
  }

  /** Fails writes to paths that contain `pathPart`, until `heal`. With `ENOSPC`, overwriting still works. */
  failWrites(code: DiskFault, pathPart = ''): void {
    this.#writeFault = { code, pathPart };
  }

  /** Fails syncs until `heal`. What a failed sync covered stays readable, but never reaches the disk. */
  failSyncs(code: DiskFault, pathPart = ''): void {
    this.#syncFault = { code, pathPart };
  }

  heal(): void {
    this.#writeFault = undefined;
    this.#syncFault = undefined;
  }

  /** No sync of a path that contains `pathPart` completes until the returned function is called. */
  holdSyncs(pathPart = ''): () => void {
    let release = (): void => {};
    const ended = new Promise<void>((resolve) => {
      release = resolve;
    });
    const hold = { pathPart, ended };
    this.#syncHolds.add(hold);
    return () => {
      this.#syncHolds.delete(hold);
      release();
    };
  }

  #open(owner: Process, path: string, empty: boolean): DiskFile {
    let file = new MemoryFile();
    if (!owner.ended) file = empty ? this.#ensureFile(path) : this.#tree.file(path);
    if (empty && file.sizeBytes > 0) file.resize(0);
    let closed = false;
    const opened = (): MemoryFile => {
      if (closed) throw systemError('EBADF', path);
      return file;
    };
    const sync = async (): Promise<void> => {
      await this.#sync(owner, path, opened().prepareSync());
      opened();
    };
    return {
      writeNow: (data, position) => void (owner.ended || this.#write(opened(), path, data, position)),
      write: (data, position) => this.#later(owner, () => this.#write(opened(), path, data, position)),
      readNow: (position, length, into) => opened().read(position, length, into),
      read: (position, length, into) => this.#later(owner, () => opened().read(position, length, into)),
      truncateNow: (sizeBytes) => void (owner.ended || opened().resize(sizeBytes)),
      truncate: (sizeBytes) => this.#later(owner, () => opened().resize(sizeBytes)),
      sync,
      syncUrgently: sync,
      syncNow: () => void (owner.ended || this.#endSync(path, opened().prepareSync())),
      close: () => {
        opened();
        closed = true;
      },
    };
  }

  #freeBytes(): number {
    if (this.#writeFault?.code === 'ENOSPC' && this.#writeFault.pathPart === '') return 0;
    if (this.capacityBytes === UNLIMITED_BYTES) return UNLIMITED_BYTES;
    return Math.max(0, this.capacityBytes - this.usedBytes);
  }

  #namesIn(path: string): string[] {
    const folder = this.#tree.find(path);
    return folder instanceof MemoryFolder ? [...folder.entries.keys()].sort() : [];
  }

  #ensureFile(path: string): MemoryFile {
    if (!this.#tree.find(path)) throwIfFaulty(this.#writeFault, path);
    return this.#tree.ensureFile(path);
  }

  #write(file: MemoryFile, path: string, data: Buffer, position: number): void {
    const fault = this.#writeFault;
    const grows = position + data.length > file.sizeBytes;
    if (fault && appliesTo(fault, path) && (grows || fault.code === 'EIO')) {
      if (grows) file.write(data.subarray(0, Math.floor(this.#options.random() * data.length)), position);
      throw systemError(fault.code, path);
    }
    const fittingBytes = grows ? Math.max(0, file.sizeBytes + this.#freeBytes() - position) : data.length;
    file.write(data.subarray(0, fittingBytes), position);
    if (fittingBytes < data.length) throw systemError('ENOSPC', path);
  }

  async #sync(owner: Process, path: string, end: EndSync): Promise<void> {
    await this.#later(owner, () => {});
    for (const { pathPart, ended } of [...this.#syncHolds]) if (path.includes(pathPart)) await ended;
    if (owner.ended) return never();
    this.#endSync(path, end);
  }

  #endSync(path: string, end: EndSync): void {
    end(!appliesTo(this.#syncFault, path));
    throwIfFaulty(this.#syncFault, path);
  }

  async #later<T>(owner: Process, action: () => T): Promise<T> {
    if (!owner.ended) await this.#options.delay?.();
    return owner.ended ? never() : action();
  }
}

function appliesTo(fault: Fault | undefined, path: string): boolean {
  return fault !== undefined && path.includes(fault.pathPart);
}

function throwIfFaulty(fault: Fault | undefined, path: string): void {
  if (fault && appliesTo(fault, path)) throw systemError(fault.code, path);
}
