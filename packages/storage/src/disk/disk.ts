import type { DiskSpace, FileLock } from '@highwater/os';

/** An open file. Methods that end in `Now` block. A read is short only at the end of the file. */
export interface DiskFile {
  writeNow(data: Buffer, position: number): void;
  write(data: Buffer, position: number): Promise<void>;
  /** If `into` is given, it must have room for the bytes, and the result is a view of its start. */
  readNow(position: number, length: number, into?: Buffer): Buffer;
  read(position: number, length: number, into?: Buffer): Promise<Buffer>;
  truncateNow(sizeBytes: number): void;
  truncate(sizeBytes: number): Promise<void>;
  /** Makes the file's bytes and size durable, but not its name. */
  sync(): Promise<void>;
  /** Like `sync`, but skips the limit on concurrent syncs. Only one caller at a time may use it. */
  syncUrgently(): Promise<void>;
  syncNow(): void;
  close(): void;
}

export interface WriteFileOptions {
  /** The file's bytes before this position are kept. */
  readonly position?: number;
  readonly sync?: boolean;
}

/** The file system as storage sees it, so that tests can replace it. Errors carry Node's codes, such as `ENOSPC`. */
export interface Disk {
  /** The mode `empty` creates the file, or empties it. */
  open(path: string, mode: 'existing' | 'empty'): DiskFile;
  /** Resolves to undefined if the file is missing. */
  sizeOf(path: string): Promise<number | undefined>;
  /** Resolves to undefined if the file is missing. */
  readFile(path: string): Promise<Buffer | undefined>;
  /** Creates the file if need be. The file ends where `data` does. */
  writeFile(path: string, data: Buffer, options?: WriteFileOptions): Promise<void>;
  /** The sorted names in a folder, or none when there is no such folder. */
  list(path: string): Promise<string[]>;
  /** Creates the folder, and its parents too. */
  makeFolder(path: string): Promise<void>;
  /** Makes the creations, renames and removals in a folder durable. */
  syncFolder(path: string): Promise<void>;
  rename(from: string, to: string): Promise<void>;
  /** Removes a file or a whole folder, if it is there. */
  remove(path: string): Promise<void>;
  /** Measures the file system that holds the path. */
  spaceNow(path: string): DiskSpace;
  /** Resolves to undefined if the lock is already held. A lock ends with its process at the latest. */
  lock(path: string): Promise<FileLock | undefined>;
}
