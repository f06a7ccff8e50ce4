// The PostgreSQL source keeps a compacted topic equal to each table, by logical replication, as Debezium does. It must
// cope with three things that the replication stream does not report: DDL, a server that has lost transactions, and the
// unchanged large values of an update.
//
// capture.ts starts a run. It checks the server and the tables (inspect.ts, with the SQL of catalog.ts), publishes the
// tables (publication.ts, guard.ts) and checks the topics (topics.ts). Two things then run side by side:
// - table-sync.ts yields the batches. It takes the replication slot (slot.ts), copies the tables (snapshot.ts), finds
//   where to resume (resume.ts), and follows the slot: replication.ts decodes the stream, changes.ts cuts it into
//   batches, and change-records.ts makes the records, with large values from the topic itself (stored-rows.ts).
// - watcher.ts reads the catalog about once a second. table-sync.ts compares each reading with the stored table
//   versions (versions.ts), and copies a table again if DDL may have changed its rows.
//
// With `outbox`, outbox/outbox-sync.ts takes the place of table-sync.ts, and slot-sync.ts has what the two share. It
// sends the rows that are older than the slot (outbox/backlog-sender.ts) and then the inserts, and outbox/router.ts
// makes each row's record. A partitioned outbox also needs outbox/moves.ts and outbox/partitions.ts.
//
// position.ts defines the stored position, rows.ts the records' format, and session.ts a connection.
import { checkOptionNames } from '@highwater/client/internal';
import { ConnectError } from '../errors.ts';
import type { Source } from '../types.ts';
import type { PostgresSourceOptions } from './config.ts';
import { checkOutboxOptions, outboxTopicFault } from './outbox/options.ts';
import type { PostgresPosition } from './position.ts';

/** Says what is wrong with a URL. The text never quotes the URL, which may hold a password. */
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

/**
 * Keeps a compacted topic equal to each table: its existing rows first, and then every change. With `outbox`, it sends
 * each row of the table as an event instead.
 */
export function postgresSource(options: PostgresSourceOptions): Source<PostgresPosition> {
  checkOptionNames('postgresSource', options, {
    url: true,
    tables: true,
    outbox: true,
    topic: true,
    partitions: true,
    slot: true,
    publication: true,
    snapshotId: true,
  });
  const { url, tables, slot, publication, topic, outbox } = options;
  if (outbox !== undefined) checkOutboxOptions(outbox, tables);
  const fault =
    postgresUrlFault(url) ??
    [slot, publication].map((name) => name && slotNameFault(name)).find(Boolean) ??
    (topic && (outbox ? outboxTopicFault : topicPatternFault)(topic));
  if (fault || tables.length === 0) throw new ConnectError(fault || 'Name at least one table.');
  return {
    async *read(context) {
      // The import is dynamic so that only a worker that needs the driver loads it.
      const { capture } = await import('./capture.ts');
      yield* capture(options, context);
    },
  };
}
