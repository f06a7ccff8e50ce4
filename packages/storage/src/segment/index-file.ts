import { crc32c } from '@node-rs/crc32';
import type { Disk } from '../disk/disk.ts';
import { readIfSound } from '../disk/read-if-sound.ts';
import type { IndexCache } from './index-cache.ts';

const NO_BYTES = Buffer.alloc(0);

/** What the start of an index file must be. Kafka's format has no checksum, so it is kept apart. */
export interface IndexDigest {
  readonly sizeBytes: number;
  readonly crc: number;
}

/** An index file does not match its digest. */
export class BadIndexError extends Error {}

/** An array of entries, whose older part is in a file and whose newer part is still in memory. */
export class IndexFile {
  readonly #disk: Disk;
  readonly #cache: IndexCache;
  readonly #path: string;
  #saved: IndexDigest;
  #buffer = NO_BYTES;
  #unsavedBytes = 0;
  /** The file may be missing, or go on with entries that are no longer true. */
  #stale: boolean;
  #unsynced = false;

  constructor(disk: Disk, cache: IndexCache, path: string, saved?: IndexDigest) {
    this.#disk = disk;
    this.#cache = cache;
    this.#path = path;
    this.#saved = saved ?? { sizeBytes: 0, crc: 0 };
    this.#stale = !saved;
  }

  get unsaved(): Buffer {
    return this.#buffer.subarray(0, this.#unsavedBytes);
  }

  /** Covers the unsaved entries too. */
  get digest(): IndexDigest {
    if (this.#unsavedBytes === 0) return this.#saved;
    return {
      sizeBytes: this.#saved.sizeBytes + this.#unsavedBytes,
      crc: crc32c(this.unsaved, this.#saved.crc),
    };
  }

  /** Returns the new bytes, for the caller to fill in. */
  extend(sizeBytes: number): Buffer {
    const start = this.#unsavedBytes;
    this.#unsavedBytes += sizeBytes;
    if (this.#unsavedBytes > this.#buffer.length) {
      const grown = Buffer.alloc(2 * this.#unsavedBytes);
      grown.set(this.#buffer);
      this.#buffer = grown;
    }
    return this.#buffer.subarray(start, this.#unsavedBytes);
  }

  /** The entries before `unsaved`, as of the call. */
  async loadSaved(): Promise<Buffer> {
    const saved = this.#saved;
    if (saved.sizeBytes === 0) return NO_BYTES;
    return this.#cache.get(saved, async () => {
      const content = await readIfSound(this.#disk, this.#path);
      const entries = content?.subarray(0, saved.sizeBytes);
      if (entries?.length === saved.sizeBytes && crc32c(entries) === saved.crc) return entries;
      throw new BadIndexError(`${this.#path} is ${content ? 'damaged' : 'missing'}`);
    });
  }

  async loadAll(): Promise<Buffer> {
    const { unsaved } = this;
    const saved = await this.loadSaved();
    return unsaved.length === 0 ? saved : Buffer.concat([saved, unsaved]);
  }

  markStale(): void {
    this.#stale = true;
  }

  needsSave(sync: boolean): boolean {
    return this.#unsavedBytes > 0 || this.#stale || (sync && this.#unsynced);
  }

  /** One call at a time. Entries may be added meanwhile. */
  async save(sync: boolean): Promise<void> {
    if (!this.needsSave(sync)) return;
    const { unsaved, digest } = this;
    await this.#disk.writeFile(this.#path, unsaved, { position: this.#saved.sizeBytes, sync });
    if (digest !== this.#saved) this.#cache.forget(this.#saved);
    const later = this.unsaved.subarray(unsaved.length);
    this.#buffer = NO_BYTES;
    this.#unsavedBytes = 0;
    this.extend(later.length).set(later);
    this.#saved = digest;
    this.#stale = false;
    this.#unsynced = !sync;
  }
}
