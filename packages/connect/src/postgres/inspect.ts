import { ConnectError } from '../errors.ts';
import { readServer, readTables, type Server, type TableEntry } from './catalog.ts';
import type { Plan } from './plan.ts';
import type { Session } from './session.ts';

const MIN_VERSION = 130_000;

export interface Table extends Readonly<TableEntry> {
  readonly topic: string;
  /** The name of the connector that captures it. */
  readonly connector: string;
}

export interface Inspection {
  server: Server;
  /** Those that exist. */
  tables: Table[];
  /** All that must be set before the tables can be captured exactly. */
  faults: string[];
}

export async function inspect(session: Session, plan: Plan): Promise<Inspection> {
  const server = await readServer(session);
  if (server.version < MIN_VERSION)
    throw new ConnectError('The PostgreSQL source needs version 13 or later.');
  const faults = serverFaults(server);
  const byTopic = new Map<string, Table>();
  for (const [index, entry] of (await readTables(session, server, plan)).entries()) {
    if (!entry) {
      faults.push(
        `There is no table ${plan.tables[index]}. A name with capitals or spaces needs double quotes, as in SQL.`,
      );
      continue;
    }
    faults.push(...tableFaults(entry, server.role));
    const topic = plan.topic.replace(/\{(schema|table)\}/g, (_, part) =>
      (part === 'schema' ? entry.schema : entry.name).replace(/[^\w.-]/gu, '_'),
    );
    const rival = byTopic.get(topic);
    if (rival)
      faults.push(
        `${rival.sqlName} and ${entry.sqlName} would share the topic ${topic}. Each needs its own.`,
      );
    else byTopic.set(topic, { ...entry, topic, connector: plan.connector });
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

function tableFaults(table: TableEntry, role: string): string[] {
  const { sqlName, keyColumns, identityColumns } = table;
  if (table.kind === 'p')
    return [
      `${sqlName} is partitioned, and PostgreSQL does not report a dropped partition's rows. Name its partitions.`,
    ];
  if (table.kind !== 'r') return [`${sqlName} is not a table.`];
  const hasGenerated = (names: readonly string[]): boolean =>
    table.columns.some(({ name, isGenerated }) => isGenerated && names.includes(name));
  return [
    !table.isLogged && `${sqlName} is not logged. Run: ALTER TABLE ${sqlName} SET LOGGED;`,
    !table.canSelect &&
      `The role ${role} may not read ${sqlName}. Run: GRANT SELECT ON ${sqlName} TO ${role};`,
    keyColumns.length === 0 &&
      `${sqlName} has no primary key, which its records need for their keys. Add one.`,
    table.isKeyImmediate === false &&
      `${sqlName} has a deferrable primary key, so two rows can briefly share a key.`,
    hasGenerated(keyColumns) &&
      `${sqlName} has a generated column in its primary key, which PostgreSQL does not send.`,
    table.identity !== 'd' &&
      !keyColumns.every((name) => identityColumns.includes(name)) &&
      `The replica identity of ${sqlName} lacks its primary key. Run: ${defaultIdentitySql(table)}`,
    table.identity === 'f' &&
      table.hasVirtualColumn &&
      `${sqlName} has REPLICA IDENTITY FULL and a virtual generated column, so PostgreSQL refuses its updates and ` +
        `deletes while it is published. Run: ${defaultIdentitySql(table)}`,
  ].filter((fault) => fault !== false);
}

export function defaultIdentitySql({ sqlName }: TableEntry): string {
  return `ALTER TABLE ${sqlName} REPLICA IDENTITY DEFAULT;`;
}
