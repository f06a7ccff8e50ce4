// The queries of PostgreSQL's system catalog, and the shapes of their rows.
import { BLOCKS_WRITES, descendantsSql, identityColumnsSql } from './guard.ts';
import { type Session, sqlStateOf } from './session.ts';

export interface Server {
  version: number;
  walLevel: string;
  slots: number;
  senders: number;
  role: string;
  canReplicate: boolean;
  isStandby: boolean;
  synchronousStandbys: string;
  applicationName: string;
  hasWalLimit: boolean;
}

export interface Column {
  name: string;
  number: number;
  typeOid: number;
  isGenerated: boolean;
  /** Whether a sequence fills the column, as in an identity or a `serial` column. */
  isSequenced: boolean;
  /** The labels of the column's type, if that is an enum. */
  labels: string[] | null;
  /** The id of the transaction that last altered the column. */
  xmin: string;
}

/** A partition of a table, at any level. */
export interface Partition
  extends Pick<
    TableEntry,
    'oid' | 'sqlName' | 'kind' | 'isLogged' | 'identity' | 'identityColumns' | 'hasVirtualColumn'
  > {
  /** The id of the transaction that attached the partition, and the number of that statement. */
  xmin: string;
  cmin: string;
  /** Whether that transaction also created it. */
  isCreatedAttached: boolean;
  isDetaching: boolean;
}

/** How the connector's publication includes a table. */
export interface Membership {
  /** Whether inserts, updates, deletes and truncations are all published. */
  hasAllChanges: boolean;
  /** Whether the table has neither a row filter nor a column list. */
  isWhole: boolean;
  /** Whether partitions are published under the name of their topmost published parent. */
  isViaRoot: boolean;
  blocksWrites: boolean;
  /** The oid of the table's entry or, if it has none, of the publication. */
  since: number;
  /** A text that changes whenever the table may have been published differently, however briefly. */
  history: string;
  /** Whether the table is listed by name, and neither it nor the publication was altered after that. */
  isUntouched: boolean;
}

/** What the catalog says of a table at one moment. */
export interface TableEntry {
  oid: number;
  /** The schema and name, quoted where necessary, for SQL and for messages. */
  sqlName: string;
  schema: string;
  name: string;
  kind: string;
  isPartition: boolean;
  partitions: Partition[];
  isLogged: boolean;
  canSelect: boolean;
  /** The replica identity, as in `pg_class.relreplident`: `d` is the default, and `f` is `FULL`. */
  identity: string;
  identityColumns: string[];
  keyOid: number | null;
  keyColumns: string[];
  /**
   * The key's types matter because another type can spell the same key another way, as 7 and "7". Every kind of varchar
   * counts as text.
   */
  keyTypes: string[];
  isKeyImmediate: boolean | null;
  hasVirtualColumn: boolean;
  columns: Column[];
  /** The table's `relfilenode`, which changes whenever the table is rewritten. */
  file: number;
  /** What else decides the text of the values: composite types' fields, nested enums' labels, and the currency. */
  formats: string[];
  /** By transaction id, how many labels of the table's enum types that transaction was the last to write. */
  labels: Record<string, number>;
  membership: Membership | null;
}

// Amazon RDS grants the role `rds_replication` in place of the attribute `REPLICATION`.
const SERVER = `SELECT current_setting('server_version_num')::int AS version, current_setting('wal_level') AS "walLevel",
    current_setting('max_replication_slots')::int AS slots, current_setting('max_wal_senders')::int AS senders,
    quote_ident(rolname) AS role, pg_is_in_recovery() AS "isStandby",
    current_setting('synchronous_standby_names') AS "synchronousStandbys",
    current_setting('application_name') AS "applicationName",
    current_setting('max_slot_wal_keep_size') <> '-1' AS "hasWalLimit",
    rolreplication OR rolsuper OR coalesce(pg_has_role(to_regrole('rds_replication'), 'member'), false) AS "canReplicate"
  FROM pg_roles WHERE rolname = current_user`;

/** The types of the table `c`, with those inside its domains, arrays, composites and ranges. */
const USED_TYPES = `WITH RECURSIVE used (oid, is_nested) AS (
    SELECT atttypid, false FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND attgenerated = ''
    UNION
    SELECT unnest((SELECT ARRAY[typbasetype, typelem]
      || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0)
      || ARRAY(SELECT rngsubtype FROM pg_range g
        WHERE typtype IN ('r', 'm') AND t.oid IN (rngtypid, (to_jsonb(g) ->> 'rngmultitypid')::oid))
      FROM pg_type t WHERE t.oid = used.oid)), true FROM used)
  SELECT array_agg(oid) AS oids, array_agg(oid) FILTER (WHERE is_nested) AS nested FROM used`;

const SCHEMA_ENTRY =
  '(SELECT oid FROM pg_publication_namespace WHERE pnpubid = p.oid AND pnnspid = l.relnamespace)';

/**
 * Selects the `Membership` of the table `c`. The view pg_publication_tables is no use here, since it waits for a lock
 * on every published table. Columns that older versions of PostgreSQL lack are read through JSON.
 */
const membershipSql = (version: number): string => `SELECT
    pubinsert AND pubupdate AND pubdelete AND pubtruncate AS "hasAllChanges",
    to_jsonb(r) ->> 'prqual' IS NULL AND to_jsonb(r) ->> 'prattrs' IS NULL AS "isWhole",
    pubviaroot AS "isViaRoot", ${BLOCKS_WRITES} AS "blocksWrites",
    coalesce(r.oid, p.oid)::int8 AS since,
    concat_ws(' ', p.oid, p.xmin, r.oid,
      CASE WHEN r.oid IS NULL OR pubviaroot AND c.relkind <> 'p' THEN lineage.history END) AS history,
    r.oid IS NOT NULL AND age(r.xmin) >= 0 AND age(r.xmin) <= ALL (
      SELECT age(p.xmin) UNION ALL SELECT age(xmin) FROM pg_constraint WHERE oid = k.oid
      UNION ALL SELECT age(xmin) FROM pg_enum WHERE enumtypid = ANY (types.oids)
      UNION ALL SELECT age(xmin) FROM pg_attribute WHERE attnum > 0 AND attrelid = ANY (c.oid || composites.oids)
    ) AS "isUntouched"
  FROM pg_publication p LEFT JOIN pg_publication_rel r ON prpubid = p.oid AND prrelid = c.oid,
    LATERAL (SELECT string_agg(concat_ws('/', xmin, own_entry, schema_entry), ',' ORDER BY oid) AS history,
        bool_or(coalesce(own_entry, schema_entry) IS NOT NULL) AS is_listed
      FROM (SELECT l.oid, l.xmin, ${version >= 150_000 ? SCHEMA_ENTRY : 'NULL::oid'} AS schema_entry,
          (SELECT oid FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = l.oid) AS own_entry
        FROM pg_class l WHERE l.oid = ANY (c.oid || ARRAY(SELECT relid::oid FROM pg_partition_ancestors(c.oid)))
      ) ancestors) lineage
  WHERE pubname = $2 AND (puballtables OR lineage.is_listed)`;

/** Whether the row `i` of pg_inherits is in the middle of a `DETACH CONCURRENTLY`, which version 13 lacks. */
export const IS_DETACHING = "coalesce((to_jsonb(i) ->> 'inhdetachpending')::bool, false)";

/** Selects each `Partition` of the table `c`. A table's row type is as old as the table. */
const PARTITIONS = `SELECT l.oid::int8, format('%I.%I', s.nspname, l.relname) AS "sqlName", l.relkind AS kind,
    l.relpersistence = 'p' AS "isLogged", l.relreplident AS identity,
    ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = l.oid AND attnum IN (${identityColumnsSql('l')}))
      AS "identityColumns",
    EXISTS (SELECT FROM pg_attribute WHERE attrelid = l.oid AND attgenerated = 'v') AS "hasVirtualColumn",
    i.xmin::text, i.cmin::text, ${IS_DETACHING} AS "isDetaching",
    EXISTS (SELECT FROM pg_depend d WHERE classid = 'pg_type'::regclass AND objid = l.reltype AND d.xmin = i.xmin)
      AS "isCreatedAttached"
  FROM pg_class l JOIN pg_namespace s ON s.oid = l.relnamespace JOIN pg_inherits i ON inhrelid = l.oid
  WHERE c.relkind = 'p' AND l.oid = ANY (ARRAY(${descendantsSql('c.oid')}))`;

const tablesSql = (version: number): string => `SELECT ordinal::int, c.oid,
    format('%I.%I', nspname, relname) AS "sqlName", nspname AS schema, relname AS name, relkind AS kind,
    relpersistence = 'p' AS "isLogged", has_table_privilege(c.oid, 'SELECT') AS "canSelect", relfilenode AS file,
    relispartition AS "isPartition", to_json(ARRAY(SELECT to_json(part) FROM (${PARTITIONS}) part)) AS partitions,
    relreplident AS identity, k.oid AS "keyOid", NOT condeferrable AS "isKeyImmediate",
    ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum IN (${identityColumnsSql('c')}))
      AS "identityColumns",
    ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (conkey)
      ORDER BY array_position(conkey, attnum)) AS "keyColumns",
    ARRAY(SELECT CASE atttypid WHEN 'varchar'::regtype THEN 'text'::regtype::oid || '/-1' ELSE atttypid || '/' || atttypmod END
      FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (conkey) ORDER BY attnum) AS "keyTypes",
    EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated = 'v') AS "hasVirtualColumn",
    to_json(ARRAY(SELECT json_build_object('name', attname, 'number', attnum, 'typeOid', atttypid::int8,
        'isGenerated', attgenerated <> '', 'xmin', xmin::text,
        'isSequenced', attidentity <> '' OR EXISTS (SELECT FROM pg_attrdef d JOIN pg_depend ON objid = d.oid
          JOIN pg_class s ON s.oid = refobjid AND s.relkind = 'S'
          WHERE adrelid = c.oid AND adnum = attnum AND classid = 'pg_attrdef'::regclass AND refclassid = 'pg_class'::regclass),
        'labels', (SELECT json_agg(enumlabel) FROM pg_enum WHERE enumtypid = atttypid))
      FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum)) AS columns,
    ARRAY(SELECT concat_ws('/', attrelid, attnum, atttypid) FROM pg_attribute
      WHERE attrelid = ANY (composites.oids) AND attnum > 0 ORDER BY attrelid, attnum)
      || ARRAY(SELECT oid::text FROM pg_enum WHERE enumtypid = ANY (types.nested) ORDER BY oid)
      || ARRAY(SELECT current_setting('lc_monetary') WHERE 'money'::regtype = ANY (types.oids)) AS formats,
    (SELECT coalesce(json_object_agg(writer, count), '{}') FROM (SELECT xmin::text AS writer, count(*) FROM pg_enum
      WHERE enumtypid = ANY (types.oids) GROUP BY 1) writers) AS labels,
    (SELECT to_json(m) FROM (${membershipSql(version)}) m) AS membership
  FROM unnest($1::text[]) WITH ORDINALITY given (name, ordinal)
    JOIN pg_class c ON c.oid = to_regclass(given.name) JOIN pg_namespace n ON n.oid = relnamespace
    LEFT JOIN pg_constraint k ON conrelid = c.oid AND contype = 'p'
    CROSS JOIN LATERAL (${USED_TYPES}) types
    CROSS JOIN LATERAL (
      SELECT ARRAY(SELECT typrelid FROM pg_type WHERE oid = ANY (types.oids) AND typrelid <> 0) AS oids) composites`;

export function readServer(session: Session): Promise<Server> {
  return session.queryOne<Server>(SERVER);
}

/** Gives one entry for each name, or undefined where there is no such table. It takes no lock on any table. */
export async function readTables(
  session: Session,
  server: Server,
  names: readonly string[],
  publication: string,
): Promise<(TableEntry | undefined)[]> {
  try {
    const sql = tablesSql(server.version);
    const rows = await session.query<TableEntry & { ordinal: number }>(sql, [names, publication]);
    const byOrdinal = new Map(rows.map((row) => [row.ordinal, row]));
    return names.map((_, index) => byOrdinal.get(index + 1));
  } catch (error) {
    // One malformed name fails the whole query, so each name is then tried alone.
    if (!/^(42602|42601|0A)/.test(sqlStateOf(error))) throw error;
    if (names.length === 1) return [undefined];
    const entries: (TableEntry | undefined)[] = [];
    for (const name of names) entries.push(...(await readTables(session, server, [name], publication)));
    return entries;
  }
}
