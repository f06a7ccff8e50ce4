import { join } from 'node:path';
import { crc32c } from '@node-rs/crc32';
import type { Disk } from '../disk/disk.ts';
import { tryReadFile } from '../disk/try-read-file.ts';
import { GrowableBuffer, NO_BYTES } from '../growable-buffer.ts';
import { type SegmentExtension, segmentFileName } from './file-names.ts';
import type { IndexCache } from './index-cache.ts';

export interface IndexContext {
  readonly disk: Disk;
  readonly indexCache: IndexCache;
  readonly path: string;
}

/**
 * The size and CRC of an index file's valid entries. Kafka's index formats have no checksum, so the snapshot stores
 * this.
 */
export interface IndexDigest {
  readonly sizeBytes: number;
  readonly crc: number;
}

/** An index file does not match its digest. */
export class BadIndexError extends Error {}

/** The entries of one index. The older ones are in its file, and the newer ones are in memory until `save`. */
export class IndexFile {
  readonly #context: IndexContext;
  readonly #path: string;
  #saved: IndexDigest;
  #unsaved = new GrowableBuffer();
  /** Set if the file may be missing, or may end with entries that are no longer true. */
  #stale: boolean;
  #unsynced = false;

  constructor(context: IndexContext, baseOffset: number, extension: SegmentExtension, saved?: IndexDigest) {
    this.#context = context;
    this.#path = join(context.path, segmentFileName(baseOffset, extension));
    this.#saved = saved ?? { sizeBytes: 0, crc: 0 };
    this.#stale = !saved;
  }

  get unsaved(): Buffer {
    return this.#unsaved.bytes;
  }

  /** The digest of all entries, the unsaved ones included. */
  get digest(): IndexDigest {
    if (this.#unsaved.sizeBytes === 0) return this.#saved;
    return {
      sizeBytes: this.#saved.sizeBytes + this.#unsaved.sizeBytes,
      crc: crc32c(this.unsaved, this.#saved.crc),
    };
  }

  /** Adds room for entries, and returns the new bytes for the caller to fill in. */
  extend(sizeBytes: number): Buffer {
    return this.#unsaved.extend(sizeBytes);
  }

  /** The entries before `unsaved`, as of the call. */
  async loadSaved(): Promise<Buffer> {
    const saved = this.#saved;
    if (saved.sizeBytes === 0) return NO_BYTES;
    return this.#context.indexCache.get(saved, async () => {
      const content = await tryReadFile(this.#context.disk, this.#path);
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
    return this.#unsaved.sizeBytes > 0 || this.#stale || (sync && this.#unsynced);
  }

  /** Writes the unsaved entries. Calls must not overlap, but entries may be added meanwhile. */
  async save(sync: boolean): Promise<void> {
    if (!this.needsSave(sync)) return;
    const { unsaved, digest } = this;
    await this.#context.disk.writeFile(this.#path, unsaved, { position: this.#saved.sizeBytes, sync });
    if (digest !== this.#saved) this.#context.indexCache.forget(this.#saved);
    const later = this.unsaved.subarray(unsaved.length);
    this.#unsaved = new GrowableBuffer();
    this.extend(later.length).set(later);
    this.#saved = digest;
    this.#stale = false;
    this.#unsynced = !sync;
  }
}
