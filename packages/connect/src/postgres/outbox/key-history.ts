import { needsSnapshot } from '../config.ts';
import type { Table } from '../inspect.ts';
import { parseLsn } from '../replication.ts';
import type { OutboxChange } from './moves.ts';
import { keyInChange } from './row-keys.ts';

/** A map of this many keys takes about 500 MB of memory. */
const MAX_ROWS = 5_000_000;
const NEWER = Symbol('newer');

/** The key under which the backlog lists a row, or `NEWER` for a row that was inserted after the slot was created. */
type Origin = string | typeof NEWER;

/**
 * What became of the table's keys since the slot was created. An interrupted backlog goes on from a later snapshot, in
 * which a listed row can have another key, and which also has newer rows. Those are left to the stream.
 */
export class KeyHistory {
  readonly #listLsn: bigint;
  /** By its present key, each row that is newer or has changed its key. */
  readonly #origins = new Map<string, Origin>();
  /** Those of them that the current transaction has deleted, since a move between partitions begins as a delete. */
  readonly #deleted = new Map<string, Origin>();
  #commitLsn = '';
  #olderRowsDeleted = 0;
  #wasTruncated = false;

  /** `listLsn` is the LSN of the snapshot from which the backlog's keys are listed. */
  constructor(listLsn: string) {
    this.#listLsn = parseLsn(listLsn);
  }

  /** Whether a row that is older than the slot has been deleted. */
  get hasOlderRowGone(): boolean {
    return this.#wasTruncated || this.#olderRowsDeleted > 0;
  }

  isNewer(key: string): boolean {
    return this.#origins.get(key) === NEWER;
  }

  /** Gives a function from a listed key to that row's present key, or to undefined if another row has taken it. */
  presentKeys(): (listed: string) => string | undefined {
    const changed = new Map<string, string>();
    for (const [key, origin] of this.#origins) if (origin !== NEWER) changed.set(origin, key);
    return (listed) => changed.get(listed) ?? (this.#origins.has(listed) ? undefined : listed);
  }

  note(table: Table, change: OutboxChange, commitLsn: string): void {
    if (commitLsn !== this.#commitLsn) this.#deleted.clear();
    this.#commitLsn = commitLsn;
    // An update comes with the old key only if it may have changed the key.
    const before = (change.tag !== 'insert' && (change.old ?? change.key)) || undefined;
    if (change.tag === 'insert') this.#place(keyInChange(table, change.new), NEWER);
    else if (change.tag === 'update' && change.movedFrom) {
      const origin = take(this.#deleted, change.movedFrom);
      if (origin !== NEWER) this.#olderRowsDeleted--;
      this.#place(keyInChange(table, change.new), origin);
    } else if (before) {
      const key = keyInChange(table, before);
      const origin = take(this.#origins, key);
      if (change.tag === 'update') this.#place(keyInChange(table, change.new, before), origin);
      else {
        if (origin !== NEWER) this.#olderRowsDeleted++;
        if (origin !== key && table.kind === 'p') this.#deleted.set(key, origin);
        // The row may come back in a table that is attached, which the stream does not show. It must not be listed then.
        if (origin === NEWER && table.kind === 'p' && parseLsn(commitLsn) < this.#listLsn)
          this.#origins.set(key, NEWER);
      }
    }
    if (this.#origins.size + this.#deleted.size > MAX_ROWS)
      throw needsSnapshot(
        `Over ${MAX_ROWS} rows of ${table.sqlName} were inserted or changed their keys before its existing rows were sent.`,
      );
  }

  noteTruncation(): void {
    this.#origins.clear();
    this.#wasTruncated = true;
  }

  #place(key: string, origin: Origin): void {
    // The list already has the new key of a row that changed before the list was made.
    const hasChanged = origin !== key && (origin === NEWER || parseLsn(this.#commitLsn) >= this.#listLsn);
    if (hasChanged) this.#origins.set(key, origin);
    // The entry of a row in a dropped partition may be left over.
    else this.#origins.delete(key);
  }
}

function take(origins: Map<string, Origin>, key: string): Origin {
  const origin = origins.get(key) ?? key;
  origins.delete(key);
  return origin;
}
