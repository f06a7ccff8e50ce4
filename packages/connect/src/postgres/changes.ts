import type {
  MessageDelete,
  MessageInsert,
  MessageRelation,
  MessageUpdate,
} from 'pg-logical-replication/dist/output-plugins/pgoutput/pgoutput.types.js';
import { ConnectError } from '../errors.ts';
import type { SourceBatch, SourceContext, SourceRecord } from '../types.ts';
import { fullIdentitySql, type Table } from './inspect.ts';
import type { PostgresPosition } from './postgres-source.ts';
import { formatLsn, parseLsn, type WalEvent } from './replication.ts';
import { keyOf, type Row, recordOf } from './rows.ts';
import { keysIn } from './snapshot.ts';

/** How often a position is stored when no captured table changes, so that the server can free its log. */
const IDLE_PROGRESS_MS = 1_000;
/** Rows with many null columns are far larger as JSON than they are in the log. */
const MAX_BATCH_BYTES = 1024 * 1024;

export const NEW_SNAPSHOT_ADVICE =
  'To go on, give snapshot.id a new value: a new snapshot then makes the topics equal to the tables again.';

export type StreamPosition = Omit<NonNullable<PostgresPosition['stream']>, 'tables' | 'topicIds'>;

type RowChange = MessageInsert | MessageUpdate | MessageDelete;

/** Turns a slot's events into batches. One can end inside a transaction, so that a huge one needs no more memory. */
export async function* changes(
  events: AsyncIterable<WalEvent[]>,
  tables: readonly Table[],
  start: StreamPosition,
  replay: SourceContext<unknown>['replay'],
): AsyncGenerator<SourceBatch<StreamPosition>> {
  const byOid = new Map(tables.map((table) => [table.oid, table]));
  const tableOf = ({ relationOid }: MessageRelation): Table | undefined => byOid.get(relationOid >>> 0);
  let lsn = parseLsn(start.lsn);
  let { partial } = start;
  let open: StreamPosition['partial'];
  const records: SourceRecord[] = [];
  let bytes = 0;
  let last = { lsn, atMs: 0 };
  function batchOf(taken: SourceRecord[]): SourceBatch<StreamPosition> {
    last = { lsn, atMs: performance.now() };
    bytes = 0;
    return { records: taken, position: { lsn: formatLsn(lsn), partial } };
  }

  for await (const batch of events) {
    for (const event of batch) {
      switch (event.tag) {
        case 'keepalive':
          if (!open && event.lsn > lsn) lsn = event.lsn;
          break;
        case 'begin':
          open = { commitLsn: formatLsn(parseLsn(event.commitLsn)), changes: 0 };
          break;
        case 'commit':
          [lsn, open, partial] = [parseLsn(event.commitEndLsn), undefined, undefined];
          break;
        case 'insert':
        case 'update':
        case 'delete':
        case 'truncate': {
          if (!open) throw new Error('PostgreSQL sent a change outside a transaction.');
          open = { ...open, changes: open.changes + 1 };
          // The server sends a transaction from its start, in the same order each time.
          if (partial?.commitLsn === open.commitLsn && open.changes <= partial.changes) break;
          if (event.tag === 'truncate') {
            if (records.length > 0) yield batchOf(records.splice(0));
            for (const table of event.relations.flatMap((relation) => tableOf(relation) ?? [])) {
              for await (const keys of keysIn(table, replay))
                yield batchOf(keys.map((key) => recordOf(table, 'truncate', key)));
            }
          } else {
            const table = tableOf(event.relation);
            for (const record of table ? recordsOf(table, event) : []) {
              records.push(record);
              bytes += (record.value as Uint8Array | null)?.length ?? 0;
            }
          }
          partial = open;
          if (bytes >= MAX_BATCH_BYTES) yield batchOf(records.splice(0));
        }
      }
    }
    if (records.length > 0 || (lsn > last.lsn && performance.now() - last.atMs >= IDLE_PROGRESS_MS))
      yield batchOf(records.splice(0));
  }
}

function recordsOf(table: Table, change: RowChange): SourceRecord[] {
  const { relation } = change;
  if (change.tag !== 'insert' && !table.keyColumns.every((name) => relation.keyColumns.includes(name)))
    throw incomplete(table, 'its old primary key');
  const before = change.tag === 'insert' ? null : (change.old ?? change.key);
  const oldKey = before && keyOf(table, rowOf(table, before, table.keyColumns));
  if (change.tag === 'delete') return [recordOf(table, 'delete', oldKey as string)];

  const names = relation.columns.map(({ name }) => name);
  if (!table.keyColumns.every((name) => names.includes(name))) throw incomplete(table, 'its primary key');
  const row = rowOf(table, change.new, names);
  const key = keyOf(table, row);
  if (!oldKey || oldKey === key) return [recordOf(table, change.tag, key, row)];
  return [recordOf(table, 'delete', oldKey), recordOf(table, 'insert', key, row)];
}

function rowOf(table: Table, tuple: Record<string, string | null>, names: readonly string[]): Row {
  return new Map(
    names.map((name) => {
      if (tuple[name] === undefined) throw incomplete(table, `the column ${name}`);
      return [name, tuple[name] ?? 'null'];
    }),
  );
}

function incomplete({ sqlName }: Table, what: string): ConnectError {
  return new ConnectError(
    `A change of ${sqlName} came without ${what}, as the table was altered. Run: ${fullIdentitySql(sqlName)} ${NEW_SNAPSHOT_ADVICE}`,
  );
}
