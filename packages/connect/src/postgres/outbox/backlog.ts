// The _backlog_ is the rows that the outbox had when the slot was created. PostgreSQL keeps no record of the order in
// which they committed, and their order on the disk changes as deleted rows make room. So they are sorted.
import pg from 'pg';
import type { Table } from '../inspect.ts';
import type { Session } from '../session.ts';
import { BYTEA_OID, fromSql, select } from '../snapshot.ts';
import type { OutboxRow } from './router.ts';
import { keyInRow } from './row-keys.ts';

const { escapeIdentifier, escapeLiteral } = pg;

/**
 * A row's transaction, its statement in that transaction, and its place on the disk. Transaction ids wrap around, and
 * PostgreSQL can sort neither them nor the numbers of statements as they are.
 */
const TIE_BREAKERS = ['-age(xmin)', 'cmin::text::int8', 'ctid'];
/** The name under which a query gives a row's index among the keys. No table can have a column of this name. */
const INDEX_COLUMN = 'ctid';

/** A column of the primary key, with the type and the operator by which to compare it. */
type KeyComparison = Record<'name' | 'type' | 'equals', string>;

export interface FoundRow extends Omit<OutboxRow, 'timestampMs'> {
  /** The index of the key by which the row was found. */
  readonly index: number;
}

/** Chooses the columns by which to sort the backlog. With none, it is sorted by the rows' transactions alone. */
export function backlogOrder({ columns }: Table, given: readonly string[] = []): readonly string[] {
  const usual =
    columns.find(({ isSequenced }) => isSequenced) ?? columns.find(({ name }) => name === 'created_at');
  return given.length > 0 || !usual ? given : [usual.name];
}

/** Reads the keys of the rows that the session's snapshot has, in order, a page at a time. */
export async function* sortedKeys(
  session: Session,
  table: Table,
  order: readonly string[],
): AsyncGenerator<string[]> {
  const list = table.keyColumns.map(escapeIdentifier).join();
  const ranks = [...order.map((name) => `${escapeIdentifier(name)} NULLS FIRST`), ...TIE_BREAKERS].join();
  for await (const { rows } of select(session, `SELECT ${list} FROM ${fromSql(table)} ORDER BY ${ranks}`))
    yield rows.map((row) => keyInRow(table, row));
}

/**
 * Says how the primary key's index compares each column. An extension's operator may be outside the search path, and
 * a domain's base type is used since old rows may break a check that was added later.
 */
export function comparisonsOf(session: Session, { oid }: Table): Promise<KeyComparison[]> {
  return session.query(`SELECT attname AS name,
      (WITH RECURSIVE chain (id) AS (SELECT atttypid UNION ALL SELECT typbasetype FROM pg_type JOIN chain ON oid = id)
        SELECT format_type(id, -1) FROM chain JOIN pg_type ON oid = id WHERE typtype <> 'd') AS type,
      (SELECT format('OPERATOR(%s.=)', oprnamespace::regnamespace) FROM pg_amop JOIN pg_operator o ON o.oid = amopopr
        WHERE amopfamily = opcfamily AND amoplefttype = opcintype AND oprname = '=' LIMIT 1) AS equals
    FROM pg_index, unnest(indkey::int2[], indclass::oid[]) part (number, class), pg_attribute, pg_opclass c
    WHERE indrelid = ${oid} AND indisprimary AND attrelid = indrelid AND attnum = number AND c.oid = class`);
}

/** Reads the rows that have these keys, in the keys' order. */
export async function* rowsByKey(
  session: Session,
  table: Table,
  comparisons: readonly KeyComparison[],
  keys: readonly (string | undefined)[],
): AsyncGenerator<FoundRow[]> {
  const matches = comparisons.map(
    ({ name, type, equals }) =>
      `t.${escapeIdentifier(name)}::${type} ${equals} (given.key ->> ${table.keyColumns.indexOf(name)})::${type}`,
  );
  const list = table.columns.flatMap(({ name, isGenerated }) =>
    isGenerated ? [] : `t.${escapeIdentifier(name)}`,
  );
  const json = escapeLiteral(`[${keys.map((key) => key ?? '[]').join()}]`);
  // The limit makes the planner look each key up in the index, and so never scan the table for a page.
  const sql = `SELECT given.place::int - 1 AS ${INDEX_COLUMN}, found.*
    FROM json_array_elements(${json}) WITH ORDINALITY given (key, place),
      LATERAL (SELECT ${list.join()} FROM ${fromSql(table)} t
        WHERE json_array_length(given.key) > 0 AND ${matches.join(' AND ')} LIMIT 1) found
    ORDER BY given.place`;
  for await (const { rows, fields } of select(session, sql)) {
    const binary = fields.filter(({ dataTypeID }) => dataTypeID === BYTEA_OID);
    const binaryColumns = new Set(binary.map(({ name }) => name));
    yield rows.map((values) => {
      const index = Number(values.get(INDEX_COLUMN));
      values.delete(INDEX_COLUMN);
      return { index, values, binaryColumns };
    });
  }
}
