import pg from 'pg';
import type { SourceContext, SourceRecord } from '../types.ts';
import { IS_DETACHING } from './catalog.ts';
import { descendantsSql } from './guard.ts';
import type { Table } from './inspect.ts';
import { encoderOf, isOwnRecord, keyOf, recordOf, textOf } from './rows.ts';
import { type Session, sqlStateOf } from './session.ts';

const { escapeIdentifier, escapeLiteral } = pg;
const KEYS_PER_QUERY = 500;
export const BYTEA_OID = 17;

type Replay = SourceContext<unknown>['replay'];

/** Makes a topic equal to its table as the session's snapshot has it, whatever earlier attempts left there. */
export async function* snapshot(
  session: Session,
  table: Table,
  replay: Replay,
): AsyncGenerator<SourceRecord[]> {
  await lock(session, table);
  for await (const keys of keysIn(table, replay)) {
    const gone = await missingKeys(session, table, keys);
    if (gone.length > 0) yield gone.map((key) => recordOf(table, 'delete', key));
  }
  // Before version 18, the stream of changes has no generated columns.
  const columns = table.columns.filter(({ isGenerated }) => !isGenerated);
  const list = columns.map(({ name }) => escapeIdentifier(name)).join();
  for await (const { rows } of select(session, `SELECT ${list} FROM ONLY ${table.sqlName}`))
    yield rows.map((row) => recordOf(table, 'snapshot', keyOf(table, row), row));
  // The rollback releases the table's lock, and keeps the snapshot.
  await session.query('ROLLBACK TO unlocked; RELEASE unlocked');
}

/** Names a table in a query, with its partitions but without any tables that inherit from it. */
export function fromSql({ kind, sqlName }: Table): string {
  return kind === 'p' ? sqlName : `ONLY ${sqlName}`;
}

/**
 * Locks the table against DDL. Fails if the table was altered since the catalog was read, or was rewritten, which would
 * make it look empty to the snapshot. So would a partition that was rewritten, detached or dropped.
 */
export async function lock(session: Session, table: Table): Promise<void> {
  const { sqlName, oid, columns, kind } = table;
  const altered = new Error(`${sqlName} was altered as its snapshot began.`);
  try {
    await session.query(`SAVEPOINT unlocked; LOCK TABLE ${fromSql(table)} IN ACCESS SHARE MODE`);
    await session.query(
      `SELECT ${columns.map(({ name }) => escapeIdentifier(name)).join()} FROM ONLY ${sqlName} LIMIT 0`,
    );
  } catch (error) {
    // The table, its schema or a column is gone.
    throw /^(42P01|3F000|42703)/.test(sqlStateOf(error)) ? altered : error;
  }
  const enums = new Map(columns.map(({ typeOid, labels }) => [typeOid, labels?.length ?? 0]));
  const labelCount = [...enums.values()].reduce((sum, count) => sum + count, 0);
  // The catalog's rows are those of the snapshot, and the functions give the present state.
  const hasSameFiles =
    kind === 'p'
      ? `NOT EXISTS (SELECT FROM pg_class l JOIN pg_inherits i ON inhrelid = l.oid
          WHERE l.oid IN (${descendantsSql(String(oid))}) AND NOT ${IS_DETACHING}
            AND (l.relfilenode <> coalesce(pg_relation_filenode(l.oid), 0)
              OR pg_partition_root(l.oid) IS DISTINCT FROM pg_partition_root(inhparent)))`
      : 'relfilenode = pg_relation_filenode(oid)';
  const isUnchanged = await session.hasRows(
    `SELECT FROM pg_class WHERE oid = ${oid} AND oid = to_regclass(${escapeLiteral(sqlName)})
      AND ${hasSameFiles}
      AND (SELECT count(*) FROM pg_enum WHERE enumtypid IN (${[...enums.keys()].join()})) = ${labelCount}`,
  );
  if (!isUnchanged) throw altered;
}

/** Lists the keys under which this source has written rows, a page at a time. A key can come in several pages. */
export async function* keysIn(table: Table, replay: Replay): AsyncGenerator<string[]> {
  for await (const page of replay(table.topic)) {
    const rows = page.filter((record) => record.value && isOwnRecord(table, record));
    const keys = [...new Set(rows.map(({ key }) => textOf(key as Uint8Array)))];
    while (keys.length > 0) yield keys.splice(0, KEYS_PER_QUERY);
  }
}

/** Finds which of a topic's keys have no row in the table. */
async function missingKeys(session: Session, table: Table, keys: readonly string[]): Promise<string[]> {
  const tuples = keys.flatMap((key) => {
    // No digit is lost: only 32-bit integers and floats are written as numbers.
    const members = new Map(Object.entries(JSON.parse(key)));
    // A key from before the primary key was changed is missing, whatever its values.
    if (!table.keyColumns.every((name) => members.has(name))) return [];
    return `(${table.keyColumns.map((name) => escapeLiteral(String(members.get(name)))).join()})`;
  });
  const missing = new Set(keys);
  if (tuples.length === 0) return [...missing];
  const list = table.keyColumns.map(escapeIdentifier).join();
  // The rows' keys are compared again as text, since 1.0 equals 1.00 in SQL but is another key in the topic.
  const sql = `SELECT ${list} FROM ONLY ${table.sqlName} WHERE (${list}) IN (${tuples.join()})`;
  // Keys of an earlier type may be invalid for this one. All then count as missing, and the snapshot restores any that
  // exist.
  if (!(await hasValidLiterals(session, sql))) return [...missing];
  for await (const { rows } of select(session, sql))
    for (const row of rows) missing.delete(keyOf(table, row));
  return [...missing];
}

/** Whether the query's literals are valid for their types. The snapshot's transaction stays usable either way. */
async function hasValidLiterals(session: Session, sql: string): Promise<boolean> {
  try {
    await session.query(`SAVEPOINT probe; ${sql} LIMIT 0; RELEASE probe`);
    return true;
  } catch (error) {
    if (!sqlStateOf(error).startsWith('22')) throw error;
    await session.query('ROLLBACK TO probe; RELEASE probe');
    return false;
  }
}

export async function* select(
  session: Session,
  sql: string,
): AsyncGenerator<{ rows: Map<string, string>[]; fields: pg.FieldDef[] }> {
  for await (const items of session.rows(sql)) {
    const fields = items[0]?.fields ?? [];
    const columns = fields.map(({ name, dataTypeID }) => ({ name, encode: encoderOf(dataTypeID) }));
    const rows = items.map(
      ({ row }) =>
        new Map(
          columns.map(({ name, encode }, index) => [name, row[index] == null ? 'null' : encode(row[index])]),
        ),
    );
    yield { rows, fields };
  }
}
