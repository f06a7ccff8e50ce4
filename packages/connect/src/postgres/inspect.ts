import { ConnectError } from '../errors.ts';
import { type Partition, readServer, readTables, type Server, type TableEntry } from './catalog.ts';
import type { Config } from './config.ts';
import { outboxFaults } from './outbox/layout.ts';
import type { Session } from './session.ts';

const MIN_VERSION = 130_000;

/** A captured table: its catalog entry and its topic. */
export interface Table extends Readonly<TableEntry> {
  /** This is empty for an outbox, whose rows name their topics. */
  readonly topic: string;
  /** The name of the connector that captures the table. */
  readonly connector: string;
}

export interface Inspection {
  server: Server;
  /** The configured tables that exist. */
  tables: Table[];
  /** What the user must change before the tables can be captured exactly. */
  faults: string[];
}

/** Reads the server's settings and the tables from the catalog, and lists what is wrong with them. */
export async function inspect(session: Session, config: Config): Promise<Inspection> {
  const server = await readServer(session);
  if (server.version < MIN_VERSION)
    throw new ConnectError('The PostgreSQL source needs version 13 or later.');
  const faults = serverFaults(server);
  const byTopic = new Map<string, Table>();
  const entries = await readTables(session, server, config.tables, config.publication);
  for (const [index, entry] of entries.entries()) {
    if (!entry) {
      faults.push(
        `There is no table ${config.tables[index]}. A name with capitals or spaces needs double quotes, as in SQL.`,
      );
      continue;
    }
    faults.push(...tableFaults(entry, server.role, Boolean(config.outbox)));
    if (config.outbox) faults.push(...outboxFaults(entry, config));
    const topic = (config.outbox ? '' : config.topic).replace(/\{(schema|table)\}/g, (_, part) =>
      (part === 'schema' ? entry.schema : entry.name).replace(/[^\w.-]/gu, '_'),
    );
    const other = byTopic.get(topic);
    if (other)
      faults.push(
        `${other.sqlName} and ${entry.sqlName} would share the topic ${topic}. Each needs its own.`,
      );
    else byTopic.set(topic, { ...entry, topic, connector: config.connector });
  }
  return { server, tables: [...byTopic.values()], faults };
}

function serverFaults(server: Server): string[] {
  const { walLevel, slots, senders, role, canReplicate } = server;
  const needsRestart = (key: string, is: string | number, wanted: string | number): string =>
    `${key} is ${is}. Run this, and restart PostgreSQL: ALTER SYSTEM SET ${key} = ${wanted};`;
  return [
    walLevel !== 'logical' && needsRestart('wal_level', walLevel, 'logical'),
    slots === 0 && needsRestart('max_replication_slots', slots, 10),
    senders === 0 && needsRestart('max_wal_senders', senders, 10),
    !canReplicate && `The role ${role} may not replicate. Run: ALTER ROLE ${role} REPLICATION;`,
    wouldBeSynchronous(server) &&
      `synchronous_standby_names is '${server.synchronousStandbys}', so PostgreSQL would take this source for a ` +
        'standby, and make commits wait for it. List the real standbys there by name.',
  ].filter((fault) => fault !== false);
}

function wouldBeSynchronous({ synchronousStandbys, applicationName, isStandby }: Server): boolean {
  const names = synchronousStandbys.toLowerCase().match(/"[^"]*"|[^\s,()]+/g) ?? [];
  return (
    !isStandby &&
    names.some((name) => ['*', applicationName.toLowerCase()].includes(name.replaceAll('"', '')))
  );
}

function tableFaults(table: TableEntry, role: string, isOutbox: boolean): string[] {
  const { sqlName, keyColumns } = table;
  if (table.kind === 'p' && !isOutbox)
    return [
      `${sqlName} is partitioned, and PostgreSQL does not report a dropped partition's rows. Name its partitions.`,
    ];
  if (table.kind === 'p' && table.isPartition)
    return [`${sqlName} is both partitioned and a partition. Name the table at the top.`];
  if (table.kind !== 'r' && table.kind !== 'p') return [`${sqlName} is not a table.`];
  const leaves = table.partitions.filter(({ kind }) => kind !== 'p');
  return [
    !table.canSelect &&
      `The role ${role} may not read ${sqlName}. Run: GRANT SELECT ON ${sqlName} TO ${role};`,
    keyColumns.length === 0 &&
      `${sqlName} has no primary key, which its records need for their keys. Add one.`,
    table.isKeyImmediate === false &&
      `${sqlName} has a deferrable primary key, so two rows can briefly share a key.`,
    table.columns.some(({ name, isGenerated }) => isGenerated && keyColumns.includes(name)) &&
      `${sqlName} has a generated column in its primary key, which PostgreSQL does not send.`,
    ...[table, ...leaves].flatMap((part) => loggingFaults(part, table)),
  ].filter((fault) => fault !== false);
}

/** Says why the log would lack the changes of a table or of one of its partitions, or their keys. */
function loggingFaults(table: TableEntry | Partition, root: TableEntry): (string | false)[] {
  const { sqlName, identityColumns } = table;
  const lacksKey = !root.keyColumns.every((name) => identityColumns.includes(name));
  return [
    !table.isLogged && `${sqlName} is not logged. Run: ALTER TABLE ${sqlName} SET LOGGED;`,
    lacksKey &&
      (table.identity === 'd'
        ? table !== root && `The partition ${sqlName} lacks the primary key of ${root.sqlName}. Add it.`
        : `The replica identity of ${sqlName} lacks its primary key. Run: ${defaultIdentitySql(table)}`),
    table.identity === 'f' &&
      table.hasVirtualColumn &&
      `${sqlName} has REPLICA IDENTITY FULL and a virtual generated column, so PostgreSQL refuses its updates and ` +
        `deletes while it is published. Run: ${defaultIdentitySql(table)}`,
  ];
}

export function defaultIdentitySql({ sqlName }: TableEntry | Partition): string {
  return `ALTER TABLE ${sqlName} REPLICA IDENTITY DEFAULT;`;
}
