import fs from 'node:fs';
import fsp, { type FileHandle } from 'node:fs/promises';
import { promisify } from 'node:util';
import { diskSpace, tryLockFile } from '@highwater/os';
import pLimit from 'p-limit';
import { hasErrorCode } from '../errors.ts';
import { DeferredFile, useAndClose } from './deferred-file.ts';
import type { Disk, DiskFile } from './disk.ts';
import { isOutOfDescriptors, keepSpareDescriptors, withSpareDescriptor } from './spare-descriptors.ts';

const read = promisify(fs.read);
const write = promisify(fs.write);
const ftruncate = promisify(fs.ftruncate);
const fdatasync = promisify(fs.fdatasync);

const CREATE_OR_KEEP = fs.constants.O_RDWR | fs.constants.O_CREAT;
const WHOLE_TREE = { recursive: true, force: true };

// Slow work may take only a share of the broker's 32 threads, so that an urgent sync never waits for one.
// The limit on brief opens also keeps thousands of partitions from each taking a descriptor at once.
const limitBriefOpens = pLimit(8);
const limitSyncs = pLimit(8);

/** Receives events of open files, for the broker's metrics and log. */
export interface DiskMeter {
  /** Called before each read that needs a new buffer. */
  onAllocate(sizeBytes: number): void;
  /** Called after each sync that succeeded. */
  onSync(durationMs: number): void;
  /** Called when a file has to be opened while the process has no descriptor left. */
  onOutOfDescriptors(): void;
}

class NodeFile implements DiskFile {
  readonly #fd: number;
  readonly #meter: DiskMeter | undefined;

  constructor(fd: number, meter?: DiskMeter) {
    this.#fd = fd;
    this.#meter = meter;
  }

  writeNow(data: Buffer, position: number): void {
    for (let done = 0; done < data.length; )
      done += fs.writeSync(this.#fd, data, done, data.length - done, position + done);
  }

  async write(data: Buffer, position: number): Promise<void> {
    for (let done = 0; done < data.length; )
      done += (await write(this.#fd, data, done, data.length - done, position + done)).bytesWritten;
  }

  readNow(position: number, length: number, into?: Buffer): Buffer {
    const buffer = this.#bufferFor(length, into);
    for (let done = 0; done < length; ) {
      const bytesRead = fs.readSync(this.#fd, buffer, done, length - done, position + done);
      if (bytesRead === 0) return buffer.subarray(0, done);
      done += bytesRead;
    }
    return buffer;
  }

  async read(position: number, length: number, into?: Buffer): Promise<Buffer> {
    const buffer = this.#bufferFor(length, into);
    for (let done = 0; done < length; ) {
      const { bytesRead } = await read(this.#fd, buffer, done, length - done, position + done);
      if (bytesRead === 0) return buffer.subarray(0, done);
      done += bytesRead;
    }
    return buffer;
  }

  truncateNow(sizeBytes: number): void {
    fs.ftruncateSync(this.#fd, sizeBytes);
  }

  truncate(sizeBytes: number): Promise<void> {
    return ftruncate(this.#fd, sizeBytes);
  }

  sync(): Promise<void> {
    return limitSyncs(() => this.syncUrgently());
  }

  async syncUrgently(): Promise<void> {
    const startMs = performance.now();
    await fdatasync(this.#fd);
    this.#meter?.onSync(performance.now() - startMs);
  }

  syncNow(): void {
    const startMs = performance.now();
    fs.fdatasyncSync(this.#fd);
    this.#meter?.onSync(performance.now() - startMs);
  }

  close(): void {
    fs.closeSync(this.#fd);
  }

  #bufferFor(length: number, into: Buffer | undefined): Buffer {
    if (into) return into.subarray(0, length);
    this.#meter?.onAllocate(length);
    return Buffer.allocUnsafe(length);
  }
}

export function openNodeFile(path: string, flags: string | number, meter?: DiskMeter): DiskFile {
  return new NodeFile(fs.openSync(path, flags), meter);
}

const opener =
  (meter?: DiskMeter): Disk['open'] =>
  (path, mode) => {
    const open = (): DiskFile => openNodeFile(path, mode === 'empty' ? 'w+' : 'r+', meter);
    keepSpareDescriptors();
    try {
      return open();
    } catch (error) {
      if (!isOutOfDescriptors(error)) throw error;
    }
    meter?.onOutOfDescriptors();
    withSpareDescriptor(() => open().close());
    return new DeferredFile(path, (current) => openNodeFile(current, 'r+', meter));
  };

/** If the task fails for lack of a descriptor, `blockingTwin` does the same work on a spare one. */
function orOnSpare<T>(task: Promise<T>, blockingTwin: () => T): Promise<T> {
  return task.catch((error) =>
    isOutOfDescriptors(error) ? withSpareDescriptor(blockingTwin) : Promise.reject(error),
  );
}

function withHandle(path: string, flags: number, use: (handle: FileHandle) => Promise<void>): Promise<void> {
  return limitBriefOpens(async () => {
    const handle = await fsp.open(path, flags);
    try {
      await use(handle);
    } finally {
      await handle.close();
    }
  });
}

function syncFolderNow(path: string): void {
  const fd = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

function unlessMissing(error: unknown): undefined {
  if (hasErrorCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
  throw error;
}

/** The real file system. */
export const nodeDisk: Disk = {
  open: opener(),

  sizeOf: (path) => fsp.stat(path).then(({ size }) => size, unlessMissing),

  readFile: (path) =>
    orOnSpare(
      limitBriefOpens(() => fsp.readFile(path)),
      () => fs.readFileSync(path),
    ).catch(unlessMissing),

  writeFile: (path, data, { position = 0, sync = false } = {}) =>
    orOnSpare(
      withHandle(path, CREATE_OR_KEEP, async (handle) => {
        await new NodeFile(handle.fd).write(data, position);
        await handle.truncate(position + data.length);
        if (sync) await handle.datasync();
      }),
      () =>
        useAndClose(openNodeFile(path, CREATE_OR_KEEP), (file) => {
          file.writeNow(data, position);
          file.truncateNow(position + data.length);
          if (sync) file.syncNow();
        }),
    ),

  list: async (path) =>
    (await orOnSpare(fsp.readdir(path), () => fs.readdirSync(path)).catch(unlessMissing))?.sort() ?? [],

  async makeFolder(path) {
    await fsp.mkdir(path, { recursive: true });
  },

  async syncFolder(path) {
    // Windows cannot sync a folder that is open for reading.
    if (process.platform === 'win32') return;
    await orOnSpare(
      withHandle(path, fs.constants.O_RDONLY, (handle) => handle.sync()),
      () => syncFolderNow(path),
    );
  },

  async rename(from, to) {
    const deferred = [...DeferredFile.waiting].filter(({ path }) => path === from);
    if (deferred.length === 0) return fsp.rename(from, to);
    // These files are opened by name for each use, so no use may come between the rename and their new path.
    fs.renameSync(from, to);
    for (const file of deferred) file.path = to;
  },

  remove: (path) => orOnSpare(fsp.rm(path, WHOLE_TREE), () => fs.rmSync(path, WHOLE_TREE)),

  spaceNow: diskSpace,

  async lock(path) {
    keepSpareDescriptors();
    return tryLockFile(path);
  },
};

export function meteredNodeDisk(meter: DiskMeter): Disk {
  return { ...nodeDisk, open: opener(meter) };
}
