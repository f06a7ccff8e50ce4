import type { Journal } from '../contract.ts';
import type { FilePool, PooledFile } from '../disk/file-pool.ts';
import { replaceFile } from '../disk/replace-file.ts';
import { tryReadFile } from '../disk/try-read-file.ts';
import { asStorageError, LogDamagedError, LogFailedError } from '../errors.ts';
import { FRAME_HEADER_BYTES, frameJson, frameTwice, unframe, unframeEither } from '../frames.ts';
import { SharedTask } from '../tasks/shared-task.ts';

type Change = readonly [key: string, value: string | null];

/** The header holds two copies of the size of the file's synced part. A frame for each group of writes follows. */
const HEADER_BYTES = 2 * (FRAME_HEADER_BYTES + 8);
const MIN_BYTES_TO_COMPACT = 64 << 10;
/** The file is rewritten when it is this many times its size after the last rewrite. */
const MAX_GROWTH = 3;

function encodeHeader(syncedBytes: number): Buffer {
  const payload = Buffer.alloc(8);
  payload.writeDoubleBE(syncedBytes);
  return frameTwice(payload);
}

function applyChanges(entries: Map<string, string>, changes: readonly Change[]): Map<string, string> {
  for (const [key, value] of changes) {
    if (value === null) entries.delete(key);
    else entries.set(key, value);
  }
  return entries;
}

/** The file `metadata.journal`. Changes are appended to it, and it is rewritten when it has grown too large. */
export class JournalFile implements Journal {
  readonly entries = new Map<string, string>();
  readonly #files: FilePool;
  readonly #path: string;
  readonly #flushes = new SharedTask(() => this.#flush());
  #queued: Change[][] = [];
  /** The file is undefined while its end is in doubt. The next write then replaces the whole file. */
  #file: PooledFile | undefined;
  #sizeBytes = 0;
  #compactedBytes = 0;
  #closed = false;

  constructor(files: FilePool, path: string) {
    this.#files = files;
    this.#path = path;
  }

  /** Reads the file. If any synced part is missing or bad, it throws `LogDamagedError` and leaves `entries` empty. */
  async load(): Promise<void> {
    const bytes = await tryReadFile(this.#files.disk, this.#path);
    if (!bytes) throw new LogDamagedError(this.#path, 'it is missing');
    const syncedBytes = unframeEither(bytes.subarray(0, HEADER_BYTES))?.readDoubleBE();
    if (syncedBytes === undefined) throw new LogDamagedError(this.#path, 'its header fails its checksum');
    const groups: Buffer[] = [];
    let at = HEADER_BYTES;
    for (let group = unframe(bytes, at); group; group = unframe(bytes, at)) {
      groups.push(group);
      at += FRAME_HEADER_BYTES + group.length;
    }
    if (at < syncedBytes)
      throw new LogDamagedError(
        this.#path,
        `it is unreadable from byte ${at}, but ${syncedBytes} were synced`,
      );

    for (const group of groups) applyChanges(this.entries, JSON.parse(group.toString()) as Change[]);
    if (at > syncedBytes) return this.#rewrite(this.entries);
    // A torn tail stays until the next write replaces the file, so that a broker can start on a full disk.
    if (bytes.length > at) return;
    this.#file = this.#files.file(this.#path);
    this.#sizeBytes = at;
    this.#compactedBytes = HEADER_BYTES + FRAME_HEADER_BYTES + (groups[0]?.length ?? 0);
  }

  create(): Promise<void> {
    return this.#rewrite(this.entries);
  }

  async write(changes: Iterable<Change>): Promise<void> {
    if (this.#closed) throw new LogFailedError(this.#path, 'it is closed');
    this.#queued.push(Array.from(changes));
    await this.#flushes.run().catch((error: unknown) => {
      throw asStorageError(this.#path, error);
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    // A write that is still queued reports its own failure.
    await this.#flushes.run().catch(() => {});
    this.#dropFile();
  }

  async #flush(): Promise<void> {
    const changes = this.#queued.flat();
    this.#queued = [];
    if (changes.length === 0) return;
    const file = this.#file;
    if (file && this.#sizeBytes < Math.max(MIN_BYTES_TO_COMPACT, MAX_GROWTH * this.#compactedBytes))
      await this.#append(file, frameJson(changes));
    else await this.#rewrite(applyChanges(new Map(this.entries), changes));
    applyChanges(this.entries, changes);
  }

  async #append(file: PooledFile, group: Buffer): Promise<void> {
    try {
      file.writeNow(group, this.#sizeBytes);
      await file.sync();
      this.#sizeBytes += group.length;
      file.writeLazily(encodeHeader(this.#sizeBytes), 0);
    } catch (error) {
      this.#dropFile();
      throw error;
    }
  }

  async #rewrite(entries: Map<string, string>): Promise<void> {
    this.#dropFile();
    const group = frameJson([...entries]);
    const sizeBytes = HEADER_BYTES + group.length;
    await replaceFile(this.#files.disk, this.#path, Buffer.concat([encodeHeader(sizeBytes), group]));
    this.#file = this.#files.file(this.#path);
    this.#sizeBytes = sizeBytes;
    this.#compactedBytes = sizeBytes;
  }

  #dropFile(): void {
    this.#file?.release();
    this.#file = undefined;
  }
}
