// PostgreSQL refuses updates and deletes of a published table that has no usable replica identity. The guard keeps the
// source's publication from breaking the user's writes in that way, by taking such a table out of it.
import { type Session, sqlStateOf } from './session.ts';

/** The comment on a publication that the source and the guard may alter. */
export const MANAGED = 'Managed by Highwater Connect';

/** Selects the numbers of the columns in the replica identity of a row of pg_class. */
export const identityColumnsSql = (
  table: string,
): string => `SELECT unnest(indkey[0:indnkeyatts - 1]) FROM pg_index
          WHERE indrelid = ${table}.oid AND indisvalid AND indimmediate
            AND CASE ${table}.relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END
          UNION ALL SELECT attnum FROM pg_attribute WHERE attrelid = ${table}.oid AND ${table}.relreplident = 'f'`;

/** Selects the oids of a table's partitions, at every level. Unlike pg_partition_tree, this takes no lock. */
export const descendantsSql = (oid: string): string => `WITH RECURSIVE tree (oid) AS (
            SELECT inhrelid FROM pg_inherits WHERE inhparent = ${oid}
            UNION ALL SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid) SELECT oid FROM tree`;

/**
 * Whether PostgreSQL refuses to update or delete from the table `leaf` while it is in the publication `p`. It does
 * if the table has no replica identity or, from version 18, if that has a generated column that is not published.
 */
const LACKS_IDENTITY = `(SELECT coalesce(bool_or(attgenerated <> ''
          AND attgenerated::text <> coalesce(to_jsonb(p) ->> 'pubgencols', attgenerated::text)), true)
        FROM pg_attribute WHERE attrelid = leaf.oid AND attnum IN (
          ${identityColumnsSql('leaf')}))`;

/** The same for the table `c`. What counts for a partitioned table is the replica identities of its partitions. */
export const BLOCKS_WRITES = `(SELECT coalesce(bool_or(${LACKS_IDENTITY}), false)
        FROM unnest(CASE c.relkind WHEN 'p' THEN ARRAY(${descendantsSql('c.oid')})
          ELSE ARRAY[c.oid] END) member (id),
          LATERAL (SELECT oid, relreplident FROM pg_class WHERE oid = member.id AND relkind = 'r') leaf)`;

/**
 * Selects a statement for each table whose writes a managed publication blocks. The statement unpublishes the table.
 */
export const RELEASES = `SELECT format('ALTER PUBLICATION %I DROP TABLE ONLY %s', pubname, c.oid::regclass) AS sql
      FROM pg_publication p JOIN pg_publication_rel ON prpubid = p.oid JOIN pg_class c ON c.oid = prrelid
      WHERE obj_description(p.oid, 'pg_publication') = '${MANAGED}' AND c.relkind IN ('r', 'p')
        AND ${BLOCKS_WRITES}`;

/**
 * An event trigger that runs the `RELEASES` inside the DDL that needs them, so that no write fails even while no worker
 * runs. One trigger serves all of a database's connectors. docs/examples/connect/postgres-guard.sql has the same text.
 */
export const GUARD = `CREATE SCHEMA highwater_guard;
CREATE FUNCTION highwater_guard.release_tables() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
  command text;
BEGIN
  WHILE tg_tag NOT LIKE 'CREATE %' LOOP
    command := (${RELEASES} LIMIT 1);
    EXIT WHEN command IS NULL;
    BEGIN
      EXECUTE command;
      RAISE WARNING 'Highwater Connect ran %, since updates and deletes of that table would fail.', command;
    EXCEPTION WHEN OTHERS THEN
      RAISE WARNING 'Highwater Connect could not run %: %', command, SQLERRM;
      EXIT;
    END;
  END LOOP;
END $$;
CREATE EVENT TRIGGER highwater_guard ON ddl_command_end EXECUTE FUNCTION highwater_guard.release_tables();
ALTER EVENT TRIGGER highwater_guard ENABLE ALWAYS;
`;

/** Installs the guard if it is missing and this role may. Resolves to whether the database has it. */
export async function installGuard(session: Session): Promise<boolean> {
  const findGuard = "SELECT FROM pg_event_trigger WHERE evtname = 'highwater_guard' AND evtenabled <> 'D'";
  if (await session.hasRows(findGuard)) return true;
  await session.query(GUARD).catch((error) => {
    // The role is no superuser, the schema exists, another worker is making it, or the server is a standby.
    if (!/^(42501|42P06|23505|25006)/.test(sqlStateOf(error))) throw error;
  });
  return session.hasRows(findGuard);
}
