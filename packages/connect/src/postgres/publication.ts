import pg from 'pg';
import type { Log } from '../types.ts';
import type { Server } from './catalog.ts';
import { type Config, refuse } from './config.ts';
import { installGuard, MANAGED, RELEASES } from './guard.ts';
import { defaultIdentitySql, type Inspection, type Table } from './inspect.ts';
import { type Session, sqlStateOf } from './session.ts';
import { defaultSlotOf } from './slot.ts';

const { escapeIdentifier } = pg;
/** From this version on, a generated column in a replica identity must be published. */
const GENERATED_COLUMNS_VERSION = 180_000;
const PUBLISH_GENERATED = 'publish_generated_columns = stored';
/** With this, the stream names a partitioned table, and not partitions that may since have been dropped. */
const PUBLISH_VIA_ROOT = 'publish_via_partition_root = true';

interface Publication {
  comment: string | null;
  /** Whether the publication lists its tables, and this role may alter it. */
  isAlterable: boolean;
  lacksGenerated: boolean | null;
  hasOtherReaders: boolean;
}

async function find(session: Session, { publication, slot }: Config): Promise<Publication | undefined> {
  const [found] = await session.query<Publication>(
    `SELECT obj_description(oid, 'pg_publication') AS comment, to_jsonb(p) ->> 'pubgencols' = 'n' AS "lacksGenerated",
        pg_has_role(pubowner, 'USAGE') AND NOT puballtables AND NOT pg_is_in_recovery() AS "isAlterable",
        EXISTS (SELECT FROM pg_replication_slots WHERE database = current_database() AND slot_name <> $2)
          AS "hasOtherReaders"
      FROM pg_publication p WHERE pubname = $1`,
    [publication, slot],
  );
  return found;
}

const markSql = (name: string): string => `COMMENT ON PUBLICATION ${escapeIdentifier(name)} IS '${MANAGED}';`;

/**
 * Keeps the source's existing publication from blocking writes. Release 0.1.0 did not mark the publications that it
 * made. An unmarked one counts as the source's if it has the default name, or if that release used it and the database
 * has no other slot.
 */
export async function protect(session: Session, config: Config, wasUsedByOldRelease: boolean): Promise<void> {
  const found = await find(session, config);
  if (!found?.isAlterable) return;
  if (found.comment !== MANAGED) {
    const isOwn =
      config.publication === defaultSlotOf(config.connector) ||
      (wasUsedByOldRelease && !found.hasOtherReaders);
    if (found.comment !== null || !isOwn) return;
  }
  if (found.lacksGenerated)
    await session.query(
      `ALTER PUBLICATION ${escapeIdentifier(config.publication)} SET (${PUBLISH_GENERATED})`,
    );
  if (found.comment === null) await session.query(markSql(config.publication));
  await installGuard(session);
  await releaseBlockedTables(session, config);
}

/** Does the guard's work, for a database that lacks it. */
export async function releaseBlockedTables(session: Session, { publication }: Config): Promise<void> {
  const releases = await session.query<{ sql: string }>(
    `${RELEASES} AND pubname = $1 AND pg_has_role(pubowner, 'USAGE') AND NOT pg_is_in_recovery()`,
    [publication],
  );
  for (const { sql } of releases) await session.query(sql);
}

/** Creates the publication if there is none, and adds the tables that a managed one lacks. */
export async function publish(
  session: Session,
  config: Config,
  { server, tables }: Inspection,
  log: Log,
): Promise<void> {
  const found = await find(session, config);
  const isManaged = !found || found.comment === MANAGED;
  const isGuarded = isManaged && (await installGuard(session));
  const missing = tables.filter(({ membership }) => !membership);
  if (isManaged && missing.length > 0) {
    if (!isGuarded) refuse(missing.map((table) => unguardedFault(server, table)));
    const name = escapeIdentifier(config.publication);
    const list = missing.map(({ sqlName }) => `ONLY ${sqlName}`).join(', ');
    const isPartitioned = missing.some(({ kind }) => kind === 'p');
    const settings = [
      ...(server.version >= GENERATED_COLUMNS_VERSION ? [PUBLISH_GENERATED] : []),
      ...(isPartitioned ? [PUBLISH_VIA_ROOT] : []),
    ];
    const options = settings.length > 0 ? ` WITH (${settings.join(', ')})` : '';
    const viaRoot = isPartitioned ? ` ALTER PUBLICATION ${name} SET (${PUBLISH_VIA_ROOT});` : '';
    const sql = found
      ? `ALTER PUBLICATION ${name} ADD TABLE ${list};${viaRoot}`
      : `CREATE PUBLICATION ${name} FOR TABLE ${list}${options}; ${markSql(config.publication)}`;
    await session.query(sql).catch((error) => {
      if (!/^(42501|25006)/.test(sqlStateOf(error))) throw error;
      refuse([`This role may not publish the tables here. As their owner, run: ${sql}`]);
    });
  }
  if (isGuarded) return;
  log(
    'warning',
    `The publication ${config.publication} is not guarded, so PostgreSQL refuses updates and deletes of a table in it ` +
      'that loses its primary key, or has both REPLICA IDENTITY FULL and a virtual generated column. ' +
      'See "The guard" in docs/connect-postgres.md.',
  );
}

function unguardedFault({ version }: Server, table: Table): string | false {
  return (
    version >= GENERATED_COLUMNS_VERSION &&
    table.identity === 'f' &&
    `${table.sqlName} has REPLICA IDENTITY FULL, so once it is published, adding a virtual generated column would ` +
      `make its updates and deletes fail. The source does not need FULL. Run: ${defaultIdentitySql(table)}`
  );
}

/** Says why some changes of the table are not published, or why publishing it blocks writes, if either is so. */
export function publicationFault(table: Table, { publication }: Config): string | false {
  const { sqlName, membership } = table;
  const alter = `ALTER PUBLICATION ${escapeIdentifier(publication)}`;
  if (!membership) {
    return (
      `${sqlName} is not published. If the source made the publication, start the worker again. ` +
      `Otherwise run: ${alter} ADD TABLE ONLY ${sqlName};`
    );
  }
  if (!membership.hasAllChanges)
    return `Some changes are not published. Run: ${alter} SET (publish = 'insert, update, delete, truncate');`;
  if (!membership.isWhole) return `${sqlName} is published with a row filter or a column list. Remove it.`;
  if (table.kind === 'p' && !membership.isViaRoot)
    return `${sqlName} is published under its partitions' names. Run: ${alter} SET (${PUBLISH_VIA_ROOT});`;
  if (table.isPartition && membership.isViaRoot)
    return `${sqlName} may be published under its parent's name. Run: ${alter} SET (publish_via_partition_root = false);`;
  return (
    membership.blocksWrites &&
    `The publication ${publication} makes PostgreSQL refuse updates and deletes of ${sqlName}. ` +
      `Give the table a primary key if it has none, and run: ${defaultIdentitySql(table)}`
  );
}
