import type { RowChange } from '../change-records.ts';
import { needsSnapshot } from '../config.ts';
import type { Table } from '../inspect.ts';
import { keyOf, type Row } from '../rows.ts';

/** A set of this many keys takes about 500 MB of memory. */
const MAX_ROWS = 5_000_000;

type Tuple = Record<string, string | null | undefined>;

/**
 * The rows that were inserted after the slot was created, and are still in the table. An interrupted backlog goes on
 * from a later snapshot, which has those rows too. They must be left to the stream, which has them in commit order.
 */
export class NewerRows {
  readonly #keys = new Set<string>();
  /** Whether a row of the backlog was deleted, and so may never be sent. */
  hasOlderRowGone = false;

  has(table: Table, row: Row): boolean {
    return this.#keys.has(keyOf(table, row));
  }

  note(table: Table, change: RowChange): void {
    const keyIn = (tuple: Tuple, before?: Tuple | null): string =>
      keyOf(table, new Map(table.keyColumns.map((name) => [name, tuple[name] ?? before?.[name] ?? 'null'])));
    if (change.tag === 'insert') this.#keys.add(keyIn(change.new));
    else {
      // An update comes with the old key only if it may have changed the key.
      const before = change.old ?? change.key;
      const wasNewer = before && this.#keys.delete(keyIn(before));
      if (change.tag === 'delete') this.hasOlderRowGone ||= !wasNewer;
      else if (wasNewer) this.#keys.add(keyIn(change.new, before));
    }
    if (this.#keys.size > MAX_ROWS)
      throw needsSnapshot(
        `${table.sqlName} gained over ${MAX_ROWS} rows before its existing rows were sent.`,
      );
  }

  noteTruncation(): void {
    this.#keys.clear();
    this.hasOlderRowGone = true;
  }
}
