import { ConnectError } from '../errors.ts';
import type { SourceBatch, SourceContext } from '../types.ts';
import { changes, NEW_SNAPSHOT_ADVICE } from './changes.ts';
import { fingerprintsOf, inspect, publish, type Table } from './inspect.ts';
import type { PostgresPosition, PostgresSourceOptions } from './postgres-source.ts';
import { parseLsn, type WalEvent, walEvents } from './replication.ts';
import { explain, Session } from './session.ts';
import { checkSlot, defaultSlotOf, recreateSlot, slotState, takeOver } from './slot.ts';
import { lockTables, snapshot } from './snapshot.ts';

/** The log says nothing of a table that is dropped or taken out of the publication, so the catalog is asked. */
const SURVEY_INTERVAL_MS = 30_000;
const TOPIC_CONFIG = { 'cleanup.policy': 'compact', 'max.message.bytes': String(8 * 1024 * 1024) };

type Context = SourceContext<PostgresPosition>;
type Batches = AsyncGenerator<SourceBatch<PostgresPosition>>;
type Plan = PostgresSourceOptions & {
  connector: string;
  topic: string;
  slot: string;
  publication: string;
  snapshotId: string;
};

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
  const { url, slot, snapshotId, partitions } = plan;
  const { position, signal, log, replay } = context;
  let stream = position?.snapshotId === snapshotId ? position.stream : undefined;
  const { tables, fingerprints } = await survey(plan, signal, stream?.tables);
  for (const { topic } of tables)
    await context.createTopic({ name: topic, partitions, config: TOPIC_CONFIG });
  const topicIds = await topicIdsOf(tables, context, stream?.topicIds);

  using session = await Session.open(url, signal, { isReplication: true });
  const [system] = await session.query<{ systemid: string; dbname: string }>('IDENTIFY_SYSTEM');
  const claim = { snapshotId, slot, database: `${system?.systemid}/${system?.dbname}` };
  const isClaimed = position?.slot === slot && position.database === claim.database;
  if (stream && !isClaimed)
    throw new ConnectError(`The connector's position is of another database or slot. ${NEW_SNAPSHOT_ADVICE}`);
  const existing = await slotState(session, slot);
  if (existing && !(isClaimed && existing.isOfThisDatabase)) {
    throw new ConnectError(
      `The replication slot ${slot} exists, and this connector did not make it. Set slot to another name or, ` +
        `if nothing uses it, run: SELECT pg_drop_replication_slot('${slot}');`,
    );
  }
  await takeOver(session, slot, signal);
  // Only the source's owner gets past this.
  yield { records: [], position: { ...claim, stream } };

  if (stream) checkSlot(slot, await slotState(session, slot), stream.lsn);
  else {
    log('info', `Creating the replication slot ${slot}, once the transactions that are open have ended.`);
    const lsn = await recreateSlot(session, slot);
    await lockTables(session, tables);
    for (const table of tables) {
      log('info', `Copying ${table.sqlName} to ${table.topic}.`);
      for await (const records of snapshot(session, table, replay)) yield { records, position: claim };
    }
    await session.query('COMMIT');
    stream = { tables: fingerprints, topicIds, lsn };
    yield { records: [], position: { ...claim, stream } };
  }

  log('info', `Following the changes after ${stream.lsn}.`);
  let storedLsn = parseLsn(stream.lsn);
  const events = surveyed(
    walEvents(session, plan, () => storedLsn),
    async () => {
      await survey(plan, signal, fingerprints);
      await topicIdsOf(tables, context, topicIds);
    },
  );
  for await (const { records, position } of changes(events, tables, stream, replay)) {
    yield { records, position: { ...claim, stream: { tables: fingerprints, topicIds, ...position } } };
    storedLsn = parseLsn(position.lsn);
  }
}

/** Checks the database, and that each table is one of those that the snapshot had, if there has been one. */
async function survey(
  plan: Plan,
  signal: AbortSignal,
  known: readonly string[] | undefined,
): Promise<{ tables: Table[]; fingerprints: string[] }> {
  const { url, publication } = plan;
  using session = await Session.open(url, signal);
  const tables = await inspect(session, plan);
  if (!known) await publish(session, publication, tables);
  const fingerprints = await fingerprintsOf(session, publication, tables);
  const stranger = tables[fingerprints.findIndex((fingerprint) => known && !known.includes(fingerprint))];
  if (stranger) {
    throw new ConnectError(
      `Since the snapshot, ${stranger.sqlName} was added, made again or published again, or its primary key or ` +
        `topic has changed. ${NEW_SNAPSHOT_ADVICE}`,
    );
  }
  return { tables, fingerprints };
}

/** Checks that each topic is the one that the snapshot went to, if there has been one. */
async function topicIdsOf(
  tables: readonly Table[],
  context: Context,
  known: readonly string[] | undefined,
): Promise<string[]> {
  const ids: string[] = [];
  for (const { topic, sqlName } of tables) {
    const id = await context.topicIdOf(topic);
    if (known && !known.includes(id)) {
      throw new ConnectError(
        `The topic ${topic} was deleted since the snapshot, so it lacks rows of ${sqlName}. ${NEW_SNAPSHOT_ADVICE}`,
      );
    }
    ids.push(id);
  }
  return ids;
}

async function* surveyed(
  events: AsyncIterable<WalEvent[]>,
  check: () => Promise<unknown>,
): AsyncGenerator<WalEvent[]> {
  let checkedMs = performance.now();
  for await (const batch of events) {
    yield batch;
    if (performance.now() - checkedMs < SURVEY_INTERVAL_MS) continue;
    await check();
    checkedMs = performance.now();
  }
}
