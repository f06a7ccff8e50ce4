import type { SourceBatch, SourceContext } from '../types.ts';
import { identify } from './history.ts';
import { inspect, type Table } from './inspect.ts';
import { Mirror } from './mirror.ts';
import { needsSnapshot, type Plan, refuse } from './plan.ts';
import type { PostgresPosition, PostgresSourceOptions, StreamState } from './postgres-source.ts';
import { protect, publish } from './publication.ts';
import { explain, Session } from './session.ts';
import { checkSlotIsFree, defaultSlotOf } from './slot.ts';
import { checkTopics, createTopics } from './topics.ts';
import { checkFingerprints, fingerprintOf, versionOf } from './versions.ts';
import { Watcher } from './watcher.ts';

type Context = SourceContext<PostgresPosition>;
type Batches = AsyncGenerator<SourceBatch<PostgresPosition>>;

export async function* capture(options: PostgresSourceOptions, context: Context): Batches {
  const { topic = '{schema}.{table}', slot = defaultSlotOf(context.name), snapshotId = '1' } = options;
  const { publication = slot } = options;
  try {
    yield* run({ ...options, connector: context.name, topic, slot, snapshotId, publication }, context);
  } catch (error) {
    throw explain(error);
  }
}

async function* run(plan: Plan, context: Context): Batches {
  const { position, signal } = context;
  let stream = position?.snapshotId === plan.snapshotId ? position.stream : undefined;
  const { tables, database } = await prepare(plan, context, stream);
  await createTopics(tables, plan, context);
  const topics = await checkTopics(tables, context, stream);

  using watcher = new Watcher(plan, tables.map(fingerprintOf), signal);
  try {
    const published = await watcher.survey();
    if (stream && !stream.versions) stream = migrated(stream, tables, published);
    const claim = { snapshotId: plan.snapshotId, slot: plan.slot, database };
    yield* new Mirror({ plan, context, watcher, claim, topics }).run(stream);
  } catch (error) {
    // The connections that the watcher cut fail with less to say.
    throw watcher.signal.aborted ? watcher.signal.reason : error;
  }
}

/** Checks the database and publishes the tables. Resolves to the tables as they were before it altered anything. */
async function prepare(
  plan: Plan,
  { position, signal, log }: Context,
  stream: StreamState | undefined,
): Promise<{ tables: Table[]; database: string }> {
  using session = await Session.open(plan.url, signal);
  const { server, tables } = await inspect(session, plan);
  // This comes first, so that the user's writes work even if the worker then stops.
  await protect(session, plan, Boolean(stream && !stream.versions));
  const inspection = await inspect(session, plan);
  refuse(inspection.faults);

  const database = await checkClaim(plan, position, signal);
  if (stream) checkFingerprints(inspection.tables, stream.tables);
  await publish(session, plan, inspection, log);
  if (!server.hasWalLimit) {
    log(
      'warning',
      `While the source is stopped or the brokers are down, the slot ${plan.slot} keeps the server's log, until the ` +
        "disk is full. To set a limit, run: ALTER SYSTEM SET max_slot_wal_keep_size = '50GB'; SELECT pg_reload_conf();",
    );
  }
  return { tables, database };
}

/** Checks that the position is of this database, and that the slot is nobody else's. Resolves to the database. */
async function checkClaim(
  plan: Plan,
  position: PostgresPosition | undefined,
  signal: AbortSignal,
): Promise<string> {
  using session = await Session.open(plan.url, signal, { isReplication: true });
  const { database } = await identify(session);
  const isClaimed = position?.slot === plan.slot && position.database === database;
  if (position?.snapshotId === plan.snapshotId && position.stream && !isClaimed)
    throw needsSnapshot("The connector's position is of another database or slot.");
  await checkSlotIsFree(session, plan.slot, isClaimed);
  return database;
}

/**
 * Release 0.1.0 kept no versions, and missed DDL. So a table is copied again unless the catalog shows that it has not
 * been altered since that release published it.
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
