// The stream gives an UPDATE that moves a row to another partition as a delete and then an insert, with no mark on
// either. A tool that empties the default partition deletes many rows, and inserts them again. So in a partitioned
// outbox, an insert is no new event if its transaction has deleted a row with the same id.
import type { RowChange } from '../change-records.ts';
import type { Config } from '../config.ts';
import type { Table } from '../inspect.ts';
import type { WalEvent } from '../replication.ts';
import type { Setup } from '../slot-sync.ts';
import { idColumnOf, layoutOf } from './layout.ts';
import { keyInChange, type Tuple } from './row-keys.ts';

/** The most deletes of one transaction that are remembered. They take about 100 MB of memory. */
const MAX_DELETES = 500_000;
/** As JSON, a UUID, a ULID and a snowflake id are at least this long, and a count of one key's events is not. */
const MIN_UNIQUE_ID_LENGTH = 18;

/** `movedFrom` is the key that the row of a move was deleted under. */
export type OutboxChange = RowChange & { movedFrom?: string };

/**
 * Turns the insert of each move into an update. A stream always begins at a transaction's start, so this sees the
 * delete even if an earlier worker stopped between the two.
 */
export async function* withMoves(
  events: AsyncIterable<WalEvent[]>,
  table: Table,
  { config, context }: Setup,
): AsyncGenerator<WalEvent[]> {
  if (table.kind !== 'p') return yield* events;
  const eventOf = eventNamer(table, config);
  /** By event, the keys of the rows that the open transaction has deleted. */
  const deleted = new Map<string, string>();
  let mustWarn = false;

  function translate(event: WalEvent): WalEvent | OutboxChange {
    if (event.tag === 'commit') {
      deleted.clear();
      mustWarn = false;
    }
    if (event.tag !== 'insert' && event.tag !== 'delete') return event;
    if (event.relation.relationOid >>> 0 !== table.oid) return event;
    if (event.tag === 'delete') {
      if (deleted.size === MAX_DELETES) {
        deleted.clear();
        mustWarn = true;
      }
      const before = event.old ?? event.key;
      if (before) deleted.set(eventOf(before), keyInChange(table, before));
      return event;
    }
    const name = eventOf(event.new);
    const movedFrom = deleted.get(name);
    if (deleted.delete(name)) return { ...event, tag: 'update', key: null, old: null, movedFrom };
    if (mustWarn)
      context.log(
        'warning',
        `A transaction deleted over ${MAX_DELETES} rows of ${table.sqlName}. Any that it inserted again may be sent again.`,
      );
    mustWarn = false;
    return event;
  }

  for await (const batch of events) yield batch.map(translate);
}

/**
 * Gives a function that names a row's event. Taking a new event for a move would lose it, so an id that two events may
 * share is not enough, and the whole primary key names the event.
 */
function eventNamer(table: Table, config: Config): (row: Tuple) => string {
  const column = idColumnOf(table, config) as string;
  const isRecordKey = column === layoutOf(config).key;
  const isSequenced = table.columns.some(({ name, isSequenced }) => isSequenced && name === column);
  return (row) => {
    const id = row[column];
    const isUnique = id && !isRecordKey && (isSequenced || id.length >= MIN_UNIQUE_ID_LENGTH);
    return isUnique ? id : keyInChange(table, row);
  };
}
