import { checkOptionNames } from '@highwater/client/internal';
import { ConnectError } from '../errors.ts';
import type { Source } from '../types.ts';

export interface PostgresSourceOptions {
  /** `postgres://user:password@host:5432/database`. What it leaves out comes from `PGPASSWORD` and the like. */
  url: string;
  /** As in SQL: `orders`, `shop.orders`, `"Order Lines"`. */
  tables: readonly string[];
  /** `{schema}` and `{table}` stand for each table's own. Default: `'{schema}.{table}'`. */
  topic?: string;
  /** For the topics that it creates. Default: the brokers'. */
  partitions?: number;
  /** Default: `highwater_` and the connector's name. */
  slot?: string;
  /** Default: the slot's name. */
  publication?: string;
  /** Any other value than last time makes it begin again with a new slot and snapshot. Default: `'1'`. */
  snapshotId?: string;
}

export interface PostgresPosition {
  snapshotId: string;
  /** The server's own identifier, and the database's. */
  database: string;
  slot: string;
  /** Left out until a snapshot is complete. */
  stream?: StreamState;
}

/** Release 0.1.0 stored only `tables`, `topicIds`, `lsn` and `partial`. */
export interface StreamState {
  /** Each table's oid, key and topic. */
  tables: string[];
  /** Of the topics that the snapshot went to. */
  topicIds: string[];
  /** By topic id. */
  partitionCounts?: Record<string, number>;
  /** Every transaction that committed before this is stored. */
  lsn: string;
  /** How much of the next transaction is stored. */
  partial?: { commitLsn: string; changes: number };
  /** The last transaction of which anything is stored. */
  last?: { commitLsn: string; commitTime: string };
  /** Where the slot began. */
  slotLsn?: string;
  timeline?: number;
  /** By oid. A table that has none is due to be copied again. */
  versions?: Record<number, TableVersion>;
  /** Digests of the rows whose last change went to the dead-letter topic. */
  deadRows?: string[] | 'many';
}

/** What the catalog said of a table when its topic was last known to be right. The strings are digests. */
export interface TableVersion {
  shape: string;
  publication: string;
  alterations: string;
  file: number;
  labels: Record<string, number>;
}

/** It never quotes the URL, which may hold a password. */
export function postgresUrlFault(url: string): string | undefined {
  // With no host, the URL is for a Unix socket.
  if (/^postgres(ql)?:\/\//i.test(url) && URL.canParse(url.replace('@/', '@localhost/'))) return undefined;
  return 'Use a URL such as postgres://user:password@host:5432/database, with special characters percent-encoded.';
}

export function slotNameFault(name: string): string | undefined {
  return /^[a-z0-9_]{1,63}$/.test(name) ? undefined : 'Use 1 to 63 lower-case letters, digits and "_".';
}

export function topicPatternFault(pattern: string): string | undefined {
  if (/^(\{schema\}|\{table\}|[\w.-])+$/.test(pattern)) return undefined;
  return 'Use ASCII letters, digits, ".", "_", "-", {schema} and {table}.';
}

/** Keeps a compacted topic equal to each table: its existing rows first, and then every change. */
export function postgresSource(options: PostgresSourceOptions): Source<PostgresPosition> {
  checkOptionNames('postgresSource', options, {
    url: true,
    tables: true,
    topic: true,
    partitions: true,
    slot: true,
    publication: true,
    snapshotId: true,
  });
  const { url, tables, slot, publication, topic } = options;
  const fault =
    postgresUrlFault(url) ??
    [slot, publication].map((name) => name && slotNameFault(name)).find(Boolean) ??
    (topic && topicPatternFault(topic));
  if (fault || tables.length === 0) throw new ConnectError(fault || 'Name at least one table.');
  return {
    async *read(context) {
      // Only a worker that needs the driver loads it.
      const { capture } = await import('./capture.ts');
      yield* capture(options, context);
    },
  };
}
