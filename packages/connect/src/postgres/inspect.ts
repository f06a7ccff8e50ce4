import pg from 'pg';
import { ConnectError } from '../errors.ts';
import { type Session, sqlStateOf } from './session.ts';

const { escapeIdentifier } = pg;
const MIN_VERSION = 130_000;

export interface Table {
  readonly oid: number;
  /** Quoted as need be, for SQL and for messages. */
  readonly sqlName: string;
  readonly keyColumns: string[];
  /** Another type can spell the same key another way, as 7 and "7". Every kind of varchar counts as text. */
  readonly keyTypes: string[];
  readonly topic: string;
  /** The name of the connector that captures it. */
  readonly connector: string;
}

interface ServerRow {
  version: number;
  walLevel: string;
  slots: number;
  senders: number;
  role: string;
  canReplicate: boolean;
}

// Amazon RDS grants a role in place of the attribute.
const SERVER = `SELECT current_setting('server_version_num')::int AS version, current_setting('wal_level') AS "walLevel",
    current_setting('max_replication_slots')::int AS slots, current_setting('max_wal_senders')::int AS senders,
    quote_ident(rolname) AS role,
    rolreplication OR rolsuper OR coalesce(pg_has_role(to_regrole('rds_replication'), 'member'), false) AS "canReplicate"
  FROM pg_roles WHERE rolname = current_user`;

interface TableRow extends Omit<Table, 'topic' | 'connector'> {
  schema: string;
  name: string;
  kind: string;
  isLogged: boolean;
  identity: string;
  hasToast: boolean;
  canSelect: boolean;
  isKeyImmediate: boolean | null;
  isKeyGenerated: boolean;
}

const TABLE = `SELECT c.oid, format('%I.%I', nspname, relname) AS "sqlName", nspname AS schema, relname AS name,
    relkind AS kind, relpersistence = 'p' AS "isLogged", relreplident AS identity, reltoastrelid <> 0 AS "hasToast",
    has_table_privilege(c.oid, 'SELECT') AS "canSelect", NOT condeferrable AS "isKeyImmediate",
    ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (conkey)
      ORDER BY array_position(conkey, attnum)) AS "keyColumns",
    ARRAY(SELECT CASE atttypid WHEN 'varchar'::regtype THEN 'text'::regtype::oid || '/-1' ELSE atttypid || '/' || atttypmod END
      FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (conkey) ORDER BY attnum) AS "keyTypes",
    EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (conkey) AND attgenerated <> '')
      AS "isKeyGenerated"
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    LEFT JOIN pg_constraint ON conrelid = c.oid AND contype = 'p'
  WHERE c.oid = to_regclass($1)`;

/** Finds the tables, or throws with all that must be set before they can be captured exactly. */
export async function inspect(
  session: Session,
  {
    tables: names,
    topic: pattern,
    connector,
  }: { tables: readonly string[]; topic: string; connector: string },
): Promise<Table[]> {
  const [server] = (await session.query<ServerRow>(SERVER)) as [ServerRow];
  if (server.version < MIN_VERSION)
    throw new ConnectError('The PostgreSQL source needs version 13 or later.');
  const faults = serverFaults(server);
  const tables: Table[] = [];
  for (const name of names) {
    const [row] = await session.query<TableRow>(TABLE, [name]).catch((error) => {
      if (/^(42602|42601|0A)/.test(sqlStateOf(error))) return [];
      throw error;
    });
    if (!row) {
      faults.push(
        `There is no table ${name}. A name with capitals or spaces needs double quotes, as in SQL.`,
      );
      continue;
    }
    faults.push(...tableFaults(row, server.role));
    const { oid, sqlName, keyColumns, keyTypes } = row;
    const topic = pattern.replace(/\{(schema|table)\}/g, (_, part) =>
      (part === 'schema' ? row.schema : row.name).replace(/[^\w.-]/gu, '_'),
    );
    const rival = tables.find((table) => table.topic === topic);
    if (rival)
      faults.push(`${rival.sqlName} and ${sqlName} would share the topic ${topic}. Each needs its own.`);
    tables.push({ oid, sqlName, keyColumns, keyTypes, topic, connector });
  }
  refuse(faults);
  return tables;
}

function serverFaults({ walLevel, slots, senders, role, canReplicate }: ServerRow): string[] {
  const needsRestart = (key: string, is: string | number, wanted: string | number): string =>
    `${key} is ${is}. Run this, and restart PostgreSQL: ALTER SYSTEM SET ${key} = ${wanted};`;
  return [
    walLevel !== 'logical' && needsRestart('wal_level', walLevel, 'logical'),
    slots === 0 && needsRestart('max_replication_slots', slots, 10),
    senders === 0 && needsRestart('max_wal_senders', senders, 10),
    !canReplicate && `The role ${role} may not replicate. Run: ALTER ROLE ${role} REPLICATION;`,
  ].filter((fault) => fault !== false);
}

function tableFaults(table: TableRow, role: string): string[] {
  const { sqlName, identity } = table;
  if (table.kind === 'p')
    return [
      `${sqlName} is partitioned, and PostgreSQL does not report a dropped partition's rows. Name its partitions.`,
    ];
  if (table.kind !== 'r') return [`${sqlName} is not a table.`];
  return [
    !table.isLogged && `${sqlName} is not logged. Run: ALTER TABLE ${sqlName} SET LOGGED;`,
    !table.canSelect &&
      `The role ${role} may not read ${sqlName}. Run: GRANT SELECT ON ${sqlName} TO ${role};`,
    table.keyColumns.length === 0 &&
      `${sqlName} has no primary key, which its records need for their keys. Add one.`,
    table.isKeyImmediate === false &&
      `${sqlName} has a deferrable primary key, so two rows can briefly share a key.`,
    table.isKeyGenerated &&
      `${sqlName} has a generated column in its primary key, which PostgreSQL does not send.`,
    identity !== 'f' &&
      (table.hasToast || identity !== 'd') &&
      `An update of ${sqlName} may come without its key or its large values. Run: ${fullIdentitySql(sqlName)}`,
  ].filter((fault) => fault !== false);
}

export function fullIdentitySql(sqlName: string): string {
  return `ALTER TABLE ${sqlName} REPLICA IDENTITY FULL;`;
}

/** Creates the publication if there is none. */
export async function publish(
  session: Session,
  publication: string,
  tables: readonly Table[],
): Promise<void> {
  if ((await session.query('SELECT FROM pg_publication WHERE pubname = $1', [publication])).length > 0)
    return;
  const list = tables.map(({ sqlName }) => `ONLY ${sqlName}`).join(', ');
  const sql = `CREATE PUBLICATION ${escapeIdentifier(publication)} FOR TABLE ${list};`;
  await session.query(sql).catch((error) => {
    if (sqlStateOf(error) !== '42501') throw error;
    refuse([`This role may not create the publication. As the tables' owner, run: ${sql}`]);
  });
}

// Through JSON, since the columns for filters came with version 15.
const MEMBERSHIP = `SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate AS "hasAllChanges",
    to_jsonb(r) ->> 'prqual' IS NULL AND to_jsonb(r) ->> 'prattrs' IS NULL AS "isWhole", coalesce(r.oid, p.oid) AS since
  FROM pg_publication p JOIN pg_publication_tables t USING (pubname)
    LEFT JOIN pg_publication_rel r ON prpubid = p.oid AND prrelid = $2
  WHERE pubname = $1 AND format('%I.%I', schemaname, tablename) = $3`;

/**
 * Checks that all of each table is published. Resolves to a text for each that stays the same for as long as its
 * stream of changes has no gap.
 */
export async function fingerprintsOf(
  session: Session,
  publication: string,
  tables: readonly Table[],
): Promise<string[]> {
  const alter = `ALTER PUBLICATION ${escapeIdentifier(publication)}`;
  const faults = new Set<string>();
  const fingerprints: string[] = [];
  for (const { oid, sqlName, keyColumns, keyTypes, topic } of tables) {
    const [row] = await session.query<{ hasAllChanges: boolean; isWhole: boolean; since: number }>(
      MEMBERSHIP,
      [publication, oid, sqlName],
    );
    if (!row) faults.add(`${sqlName} is not published. Run: ${alter} ADD TABLE ONLY ${sqlName};`);
    else if (!row.hasAllChanges)
      faults.add(
        `Some changes are not published. Run: ${alter} SET (publish = 'insert, update, delete, truncate');`,
      );
    else if (!row.isWhole)
      faults.add(`${sqlName} is published with a row filter or a column list. Remove it.`);
    fingerprints.push(JSON.stringify([oid, row?.since, keyColumns, keyTypes, topic]));
  }
  refuse([...faults]);
  return fingerprints;
}

function refuse(faults: readonly string[]): void {
  if (faults.length > 0)
    throw new ConnectError(['The database is not set up for this source.', ...faults].join('\n  - '));
}
