// The _backlog_ is the rows that the outbox had when the slot was created. PostgreSQL keeps no record of the order in
// which they committed, and their order on the disk changes as deleted rows make room. So they are sorted.
import pg from 'pg';
import type { Table } from '../inspect.ts';
import type { BacklogCursor } from '../position.ts';
import { columnTextOf, type Row } from '../rows.ts';
import type { Session } from '../session.ts';
import { BYTEA_OID, lock, select } from '../snapshot.ts';

const { escapeIdentifier, escapeLiteral } = pg;

/** A row's transaction, its statement in that transaction, and its place on the disk. No table has such columns. */
const SYSTEM_COLUMNS = ['xmin', 'cmin', 'ctid'];

export interface BacklogPage {
  readonly rows: readonly Row[];
  readonly binaryColumns: ReadonlySet<string>;
}

/** Chooses the columns by which to sort the backlog, so that no two rows are equal in all of them. */
export async function backlogOrder(
  session: Session,
  table: Table,
  given: readonly string[] = [],
): Promise<string[]> {
  const sequenced = await session.query<{ name: string }>(
    `SELECT attname AS name FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
      WHERE attrelid = ${table.oid} AND NOT attisdropped
        AND (attidentity <> '' OR pg_get_expr(adbin, adrelid) LIKE 'nextval(%') ORDER BY attnum`,
  );
  const usual = sequenced[0] ?? table.columns.find(({ name }) => name === 'created_at');
  const order = given.length > 0 || !usual ? given : [usual.name];
  const hasNoTies =
    sequenced.some(({ name }) => order.includes(name)) ||
    table.keyColumns.every((name) => order.includes(name));
  return [...new Set([...order, ...(hasNoTies ? table.keyColumns : SYSTEM_COLUMNS)])];
}

export function isOrderedByTransaction(order: readonly string[]): boolean {
  return order[0] === 'xmin';
}

/** Reads the rows that come after the cursor, in its order, as the session's snapshot has them. */
export async function* readBacklog(
  session: Session,
  table: Table,
  cursor: BacklogCursor,
): AsyncGenerator<BacklogPage> {
  await lock(session, table);
  const names = table.columns.filter(({ isGenerated }) => !isGenerated).map(({ name }) => name);
  const list = [...new Set([...names, ...cursor.order])].map(escapeIdentifier).join();
  const order = cursor.order.map((name) => `${rankSql(name, escapeIdentifier(name))} NULLS FIRST`).join();
  const sql = `SELECT ${list} FROM ONLY ${table.sqlName} WHERE ${afterSql(cursor, table, 0)} ORDER BY ${order}`;
  for await (const { rows, fields } of select(session, sql)) {
    const binary = fields.filter(({ dataTypeID }) => dataTypeID === BYTEA_OID);
    yield { rows, binaryColumns: new Set(binary.map(({ name }) => name)) };
  }
}

export function cursorAfter({ order }: BacklogCursor, { file }: Table, row: Row): BacklogCursor {
  return { order, file, last: order.map((name) => columnTextOf(row, name)) };
}

/** Transaction ids wrap around, and PostgreSQL can sort neither them nor the numbers of statements. */
function rankSql(column: string, value: string): string {
  if (column === 'xmin') return `-age(${value}::xid)`;
  return column === 'cmin' ? `${value}::text::int8` : value;
}

/**
 * The condition for a row that comes after the cursor, given that the two are equal in the columns before `at`. Where
 * a row may have lost its place, the condition holds, since a repeat is better than a loss.
 */
function afterSql(cursor: BacklogCursor, table: Table, at: number): string {
  const [name, last] = [cursor.order[at], cursor.last?.[at]];
  if (name === undefined) return 'false';
  // A rewrite of the table renumbers its rows.
  if (last === undefined || (name === 'cmin' && cursor.file !== table.file)) return 'true';
  const column = rankSql(name, escapeIdentifier(name));
  const rest = afterSql(cursor, table, at + 1);
  if (last === null) return `(${column} IS NOT NULL OR ${rest})`;
  const value = rankSql(name, escapeLiteral(last));
  // A delete overwrites cmin, even if it is rolled back.
  const isMoved = name === 'cmin' ? "xmax <> '0' OR " : '';
  return `(${isMoved}${column} > ${value} OR ${column} = ${value} AND ${rest})`;
}
