import { createHash } from 'node:crypto';
import { open, type RootDatabase } from 'lmdb';
import { StateError } from '../core/errors.ts';
import type { CommittedState } from '../core/plan.ts';

/** How far a store has been restored. It is stored with the entries, where Kafka Streams has a `.checkpoint` file. */
export interface Checkpoint {
  /** The next offset to read. The store holds the effect of every committed record before it, and of no other. */
  readonly offset: number;
  /**
   * The partition's tombstone horizon (the offset below which compaction may have removed tombstones) when the store
   * was last empty. The store never needed the tombstones below it.
   */
  readonly tombstoneHorizon: number;
  /** The leader epoch of the last read, which shows whether an unclean election has cut off records since. */
  readonly leaderEpoch?: number | undefined;
  /** For a table, whether the partition has had a key that the default partitioner puts elsewhere. */
  readonly hasStrays?: boolean | undefined;
}

/** A key given as text is the same as its UTF-8 bytes. */
export type Entry = readonly [key: string | Uint8Array, value: string | null];

/** LMDB limits a key's size, so a key of this many bytes is cut and hashed, and its text is kept with its value. */
const LONG_KEY_BYTES = 400;
/** The first byte of every entry's key, which keeps the entries apart from the checkpoint. */
const ENTRY = 'e';
const CHECKPOINT = Buffer.from('c');

/** One partition of a changelog or a table on the local disk. It uses LMDB where Kafka Streams uses RocksDB. */
export class LocalStore implements CommittedState {
  readonly path: string;
  readonly #db: RootDatabase<string, Buffer>;

  constructor(path: string) {
    this.path = path;
    this.#db = this.#guard(() =>
      open({ path, noSubdir: false, overlappingSync: false, keyEncoding: 'binary', encoding: 'string' }),
    );
  }

  /** The checkpoint is undefined until something has been written to the store. */
  get checkpoint(): Checkpoint | undefined {
    const json = this.#guard(() => this.#db.get(CHECKPOINT));
    return json === undefined ? undefined : JSON.parse(json);
  }

  get(key: string | Uint8Array): string | undefined {
    const stored = storedKey(key);
    const value = this.#guard(() => this.#db.get(stored));
    return value !== undefined && isLong(stored) ? JSON.parse(value)[1] : value;
  }

  /** Counts the entries, up to `limit`. */
  count(limit: number): number {
    return this.#guard(() => [...this.#db.getKeys({ start: Buffer.from(ENTRY), limit })].length);
  }

  *keys(from: string, to: string): Iterable<string> {
    try {
      for (const stored of this.#db.getKeys({ start: storedKey(from), end: storedKey(to) }))
        yield isLong(stored)
          ? JSON.parse(this.#db.get(stored) as string)[0]
          : stored.toString('utf8', ENTRY.length);
    } catch (cause) {
      throw new StateError(this.path, cause);
    }
  }

  /** Writes the entries and the checkpoint atomically. A value of null deletes its key. */
  async apply(entries: Iterable<Entry>, checkpoint: Checkpoint): Promise<void> {
    const write = (): void => {
      for (const [key, value] of entries) {
        const stored = storedKey(key);
        if (value === null) this.#db.removeSync(stored);
        else
          this.#db.putSync(
            stored,
            isLong(stored) ? JSON.stringify([Buffer.from(key).toString(), value]) : value,
          );
      }
      this.#db.putSync(CHECKPOINT, JSON.stringify(checkpoint));
    };
    await this.#db.childTransaction(write).catch((cause) => {
      throw new StateError(this.path, cause);
    });
  }

  clear(): void {
    this.#guard(() => this.#db.clearSync());
  }

  close(): Promise<void> {
    return this.#db.close();
  }

  #guard<T>(action: () => T): T {
    try {
      return action();
    } catch (cause) {
      throw new StateError(this.path, cause);
    }
  }
}

function storedKey(key: string | Uint8Array): Buffer {
  const bytes = typeof key === 'string' ? Buffer.from(ENTRY + key) : Buffer.concat([Buffer.from(ENTRY), key]);
  if (!isLong(bytes)) return bytes;
  return Buffer.concat([bytes.subarray(0, LONG_KEY_BYTES), createHash('sha256').update(bytes).digest()]);
}

function isLong(stored: Buffer): boolean {
  return stored.length >= LONG_KEY_BYTES;
}
