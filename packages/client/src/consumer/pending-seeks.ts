import { keyOf, type PositionWithTopicId } from './source.ts';
import type { WireRecord } from './wire-record.ts';

export interface Seek extends PositionWithTopicId {
  /** A rewind only undoes a fetch, so it is dropped with its partition. A user's seek waits for the partition. */
  readonly isRewind: boolean;
}

/** The seeks that a group's member has yet to send with a poll, and the partitions whose cursor they make unsafe. */
export class PendingSeeks {
  readonly #seeks = new Map<string, Seek>();
  /** A partition stays here from its seek until a poll returns records from the new position. */
  readonly #moved = new Set<string>();

  get all(): Seek[] {
    return [...this.#seeks.values()];
  }

  /** Whether the cursor may be past records that were not handled, in which case it must not be committed. */
  get isCursorUnsafe(): boolean {
    return this.#moved.size > 0;
  }

  add(seek: Seek): void {
    this.#seeks.set(keyOf(seek), seek);
    this.#moved.add(keyOf(seek));
  }

  /** Takes a poll's reply. Returns its records, except those of partitions that were sought while the poll was out. */
  accept(records: WireRecord[], sent: readonly Seek[], owned: ReadonlySet<string>): WireRecord[] {
    for (const seek of sent)
      if (owned.has(keyOf(seek)) && this.#seeks.get(keyOf(seek)) === seek) this.#seeks.delete(keyOf(seek));
    if (this.#moved.size === 0) return records;
    const wanted = records.filter((record) => !this.#seeks.has(keyOf(record)));
    for (const record of wanted) this.#moved.delete(keyOf(record));
    return wanted;
  }

  /** Drops what a new assignment has made meaningless. */
  prune(owned: ReadonlySet<string>, wasRecreated: (seek: Seek) => boolean): void {
    for (const [key, seek] of this.#seeks)
      if ((seek.isRewind && !owned.has(key)) || wasRecreated(seek)) this.#seeks.delete(key);
    for (const key of this.#moved) if (!owned.has(key) && !this.#seeks.has(key)) this.#moved.delete(key);
  }
}
