import type { SourceContext } from '../types.ts';
import {
  type Config,
  needsSnapshot,
  type PostgresSourceOptions,
  refuse,
  withSnapshotAdvice,
} from './config.ts';
import { inspect, type Table } from './inspect.ts';
import { DEFAULT_TOPIC } from './outbox/options.ts';
import { OutboxSync } from './outbox/outbox-sync.ts';
import type { PostgresPosition, StreamState } from './position.ts';
import { protect, publish } from './publication.ts';
import { identify } from './resume.ts';
import { explain, Session } from './session.ts';
import { checkSlotIsFree, defaultSlotOf } from './slot.ts';
import type { Batches } from './slot-sync.ts';
import { TableSync } from './table-sync.ts';
import { checkTopics, TOPIC_CONFIG } from './topics.ts';
import { checkFingerprints, fingerprintOf, versionOf } from './versions.ts';
import { Watcher } from './watcher.ts';

type Context = SourceContext<PostgresPosition>;

/** The source's `read`. It checks and prepares the database and the topics, and then runs the mode's sync. */
export async function* capture(options: PostgresSourceOptions, context: Context): Batches {
  const { slot = defaultSlotOf(context.name), publication = slot, snapshotId = '1' } = options;
  const { topic = options.outbox ? DEFAULT_TOPIC : '{schema}.{table}' } = options;
  try {
    yield* run({ ...options, connector: context.name, topic, slot, snapshotId, publication }, context);
  } catch (error) {
    throw withSnapshotAdvice(explain(error), options);
  }
}

async function* run(config: Config, context: Context): Batches {
  const { position, signal } = context;
  let stream = position?.snapshotId === config.snapshotId ? position.stream : undefined;
  if (stream && Boolean(stream.outbox) !== Boolean(config.outbox))
    throw needsSnapshot("The connector's position is of the other mode.");
  const { tables, database } = await prepare(config, context, stream);
  // An outbox's topics depend on its rows, and need not keep what was written to them.
  const copied = config.outbox ? [] : tables;
  for (const { topic } of copied)
    await context.createTopic({ name: topic, partitions: config.partitions, config: TOPIC_CONFIG });
  const topics = await checkTopics(copied, context, stream);

  using watcher = new Watcher(config, tables.map(fingerprintOf), signal);
  try {
    const published = await watcher.readCatalog();
    if (stream && isOfOldRelease(stream)) stream = migrated(stream, tables, published);
    const origin = { snapshotId: config.snapshotId, slot: config.slot, database };
    const setup = { config, context, watcher, origin };
    yield* (config.outbox ? new OutboxSync(setup) : new TableSync(setup, topics)).run(stream);
  } catch (error) {
    // The watcher's reason says more than the errors of the connections that it cut.
    throw watcher.signal.aborted ? watcher.signal.reason : error;
  }
}

/** Checks the database and publishes the tables. Resolves to the tables as they were before any of that. */
async function prepare(
  config: Config,
  { position, signal, log }: Context,
  stream: StreamState | undefined,
): Promise<{ tables: Table[]; database: string }> {
  using session = await Session.open(config.url, signal);
  const { server, tables } = await inspect(session, config);
  // The publication is made safe before any check can stop the worker, so that the user's writes work either way.
  await protect(session, config, Boolean(stream && isOfOldRelease(stream)));
  const inspection = await inspect(session, config);
  refuse(inspection.faults);

  const database = await checkOwnership(config, position, signal);
  if (stream) checkFingerprints(inspection.tables, stream.tables);
  await publish(session, config, inspection, log);
  if (!server.hasWalLimit) {
    log(
      'warning',
      `While the source is stopped or the brokers are down, the slot ${config.slot} keeps the server's log, until the ` +
        "disk is full. To set a limit, run: ALTER SYSTEM SET max_slot_wal_keep_size = '50GB'; SELECT pg_reload_conf();",
    );
  }
  return { tables, database };
}

/** Checks that the position is of this database, and that no one else owns the slot. Resolves to the database's id. */
async function checkOwnership(
  config: Config,
  position: PostgresPosition | undefined,
  signal: AbortSignal,
): Promise<string> {
  using session = await Session.open(config.url, signal, { isReplication: true });
  const { database } = await identify(session);
  const isInPosition = position?.slot === config.slot && position.database === database;
  if (position?.snapshotId === config.snapshotId && position.stream && !isInPosition)
    throw needsSnapshot("The connector's position is of another database or slot.");
  await checkSlotIsFree(session, config.slot, isInPosition);
  return database;
}

function isOfOldRelease({ versions, outbox }: StreamState): boolean {
  return !versions && !outbox;
}

/**
 * Upgrades the state of release 0.1.0, which kept no table versions and missed DDL. A table is copied again unless the
 * catalog shows that it has not been altered since that release published it.
 */
function migrated(stream: StreamState, found: readonly Table[], published: readonly Table[]): StreamState {
  const intact = found.filter(
    (table) => table.membership?.isUntouched && stream.tables.includes(fingerprintOf(table)),
  );
  const versions = intact.map((table) => {
    // The source itself may just have altered the publication.
    const { membership } = published.find(({ oid }) => oid === table.oid) as Table;
    return [table.oid, versionOf({ ...table, membership })];
  });
  return { ...stream, versions: Object.fromEntries(versions) };
}
