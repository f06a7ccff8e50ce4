import type { DiskFile } from './disk.ts';
import { isOutOfDescriptors, withSpareDescriptor } from './spare-descriptors.ts';

/**
 * A file that was opened while the process had no descriptor left. Until the file gets one, each operation borrows a
 * spare descriptor and blocks. A write is synced before the spare goes back, since only the descriptor that wrote is
 * sure to report the write's failure.
 */
export class DeferredFile implements DiskFile {
  /** The files that have no descriptor yet. They are opened by path, so a rename must update them. */
  static readonly waiting = new Set<DeferredFile>();

  path: string;
  readonly #open: (path: string) => DiskFile;
  #file: DiskFile | undefined;

  constructor(path: string, open: (path: string) => DiskFile) {
    this.path = path;
    this.#open = open;
    DeferredFile.waiting.add(this);
  }

  writeNow(data: Buffer, position: number): void {
    this.#changeNow((file) => file.writeNow(data, position));
  }

  async write(data: Buffer, position: number): Promise<void> {
    return this.#file ? this.#file.write(data, position) : this.writeNow(data, position);
  }

  readNow(position: number, length: number, into?: Buffer): Buffer {
    return this.#useNow((file) => file.readNow(position, length, into));
  }

  async read(position: number, length: number, into?: Buffer): Promise<Buffer> {
    return this.#file ? this.#file.read(position, length, into) : this.readNow(position, length, into);
  }

  truncateNow(sizeBytes: number): void {
    this.#changeNow((file) => file.truncateNow(sizeBytes));
  }

  async truncate(sizeBytes: number): Promise<void> {
    return this.#file ? this.#file.truncate(sizeBytes) : this.truncateNow(sizeBytes);
  }

  async sync(): Promise<void> {
    return this.#file ? this.#file.sync() : this.syncNow();
  }

  async syncUrgently(): Promise<void> {
    return this.#file ? this.#file.syncUrgently() : this.syncNow();
  }

  syncNow(): void {
    this.#useNow((file) => file.syncNow());
  }

  close(): void {
    DeferredFile.waiting.delete(this);
    this.#file?.close();
  }

  #changeNow(change: (file: DiskFile) => void): void {
    this.#useNow((file) => {
      change(file);
      if (file !== this.#file) file.syncNow();
    });
  }

  #useNow<T>(use: (file: DiskFile) => T): T {
    try {
      this.#file ??= this.#open(this.path);
    } catch (error) {
      if (!isOutOfDescriptors(error)) throw error;
      return withSpareDescriptor(() => useAndClose(this.#open(this.path), use));
    }
    DeferredFile.waiting.delete(this);
    return use(this.#file);
  }
}

export function useAndClose<T>(file: DiskFile, use: (file: DiskFile) => T): T {
  try {
    return use(file);
  } finally {
    file.close();
  }
}
