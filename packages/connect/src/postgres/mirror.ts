import type { MessageRelation } from 'pg-logical-replication/dist/output-plugins/pgoutput/pgoutput.types.js';
import type { SourceBatch, SourceContext, SourceRecord } from '../types.ts';
import { ChangeRecords, hasUnknownLabel, matches } from './change-records.ts';
import { changes, type Follower } from './changes.ts';
import { identify, resume, type System, timelineOf } from './history.ts';
import type { Table } from './inspect.ts';
import type { Plan } from './plan.ts';
import type { PostgresPosition, StreamState, TableVersion } from './postgres-source.ts';
import { parseLsn, type WalEvent, walEvents } from './replication.ts';
import { Session, sqlStateOf } from './session.ts';
import { dropSlot, openSnapshot, takeOver } from './slot.ts';
import { snapshot } from './snapshot.ts';
import { checkTopics, type TopicMarks } from './topics.ts';
import { fingerprintOf, unstreamedChange, versionOf } from './versions.ts';
import type { Watcher } from './watcher.ts';

const TOPIC_CHECK_INTERVAL_MS = 30_000;
const UNDEFINED_OBJECT = '42704';

type Batches<Result = void> = AsyncGenerator<SourceBatch<PostgresPosition>, Result>;

interface Setup {
  plan: Plan;
  context: SourceContext<PostgresPosition>;
  watcher: Watcher;
  claim: Omit<PostgresPosition, 'stream'>;
  topics: TopicMarks;
}

/** Keeps the topics equal to the tables: it copies them, follows the slot, and copies again a table that DDL changed. */
export class Mirror {
  readonly #plan: Plan;
  readonly #context: SourceContext<PostgresPosition>;
  readonly #watcher: Watcher;
  readonly #claim: Setup['claim'];
  readonly #topics: TopicMarks;
  #records: ChangeRecords;
  #stream: StreamState | undefined;
  /** By oid. A table that has none is due to be copied. */
  #versions = new Map<number, TableVersion>();
  /** By oid, as of the survey that `#versions` was last compared with. */
  #tables = new Map<number, Table>();
  #compared: readonly Table[] | undefined;

  constructor({ plan, context, watcher, claim, topics }: Setup) {
    this.#plan = plan;
    this.#watcher = watcher;
    this.#claim = claim;
    this.#topics = topics;
    this.#context = {
      ...context,
      async *replay(...request) {
        for await (const page of context.replay(...request)) {
          watcher.noteProgress();
          yield page;
        }
      },
    };
    this.#records = new ChangeRecords(this.#context);
  }

  async *run(stream: StreamState | undefined): Batches {
    this.#startFrom(stream);
    for (;;) {
      try {
        if (!this.#stream) yield* this.#copyAll();
        this.#compareVersions();
        if (this.#due().length > 0) yield* this.#copyDue();
        else yield* this.#follow(() => this.#due().length > 0, true);
      } catch (error) {
        // Before version 18, a slot can never pass a change from a time when its publication did not exist.
        if (!this.#stream || sqlStateOf(error) !== UNDEFINED_OBJECT) throw error;
        await this.#watcher.survey();
        this.#context.log(
          'warning',
          `A new snapshot is needed, since for a while: ${(error as Error).message}.`,
        );
        this.#startFrom(undefined);
      }
    }
  }

  #startFrom(stream: StreamState | undefined): void {
    this.#stream = stream;
    this.#records = new ChangeRecords(this.#context, stream?.deadRows);
    const versions = this.#watcher.tables.flatMap(({ oid }): [number, TableVersion][] =>
      stream?.versions?.[oid] ? [[oid, stream.versions[oid]]] : [],
    );
    this.#versions = new Map(versions);
  }

  /** The first snapshot, which comes with a new slot. */
  async *#copyAll(): Batches {
    const { slot } = this.#plan;
    using session = await this.#connect();
    const timeline = timelineOf(yield* this.#takeSlot(session));
    this.#context.log(
      'info',
      `Creating the replication slot ${slot}, once the transactions that are open have ended.`,
    );
    await dropSlot(session, slot);
    const tables = await this.#watcher.survey();
    const { lsn, pid } = await openSnapshot(session, slot);
    using _watch = this.#watcher.watchSnapshot(pid);
    yield* this.#copy(session, tables);
    this.#stream = {
      tables: tables.map(fingerprintOf),
      ...this.#topics,
      lsn,
      slotLsn: lsn,
      timeline,
    };
    session.close();
    yield* this.#store([]);
  }

  /** Copies tables from a snapshot at the very point that the stream has reached, so that no other change is skipped. */
  async *#copyDue(): Batches {
    // Catching up first keeps the snapshot short.
    yield* this.#follow((lsn, system) => lsn >= system.lsn);
    await this.#watcher.survey();
    this.#compareVersions();
    const tables = this.#due();
    using session = await this.#connect();
    // An earlier attempt may still hold a temporary slot, as it waits for a long transaction.
    await takeOver(session, `${this.#plan.slot}/copy`, this.#watcher.signal);
    const { lsn, pid } = await openSnapshot(session);
    using _watch = this.#watcher.watchSnapshot(pid);
    yield* this.#follow((reached) => reached >= parseLsn(lsn));
    yield* this.#copy(session, tables);
    session.close();
    yield* this.#store([]);
  }

  /** `tables` must be from a survey that came before the snapshot, so that a later one shows all DDL since. */
  async *#copy(session: Session, tables: readonly Table[]): Batches {
    for (const table of tables) {
      this.#context.log('info', `Copying ${table.sqlName} to ${table.topic}.`);
      for await (const records of snapshot(session, table, this.#context.replay)) yield* this.#store(records);
      this.#versions.set(table.oid, versionOf(table));
      this.#compared = undefined;
    }
  }

  async *#follow(isDone: (lsn: bigint, system: System) => boolean, isAnnounced = false): Batches {
    using session = await this.#connect();
    const system = yield* this.#takeSlot(session);
    const stream = this.#stream as StreamState;
    const start = await resume(session, this.#plan.slot, stream, system);
    if (isAnnounced) this.#context.log('info', `Following the changes after ${stream.lsn}.`);
    let { confirmedLsn } = start;
    const events = this.#surveyed(walEvents(session, this.#plan, start.lsn, () => confirmedLsn));
    const follower = this.#follower((lsn) => isDone(lsn, system));
    for await (const { records, position } of changes(events, stream, start, follower)) {
      this.#stream = { ...stream, ...position, timeline: timelineOf(system) };
      yield* this.#store(records);
      confirmedLsn = parseLsn(position.lsn);
    }
  }

  #follower(isDone: Follower['isDone']): Follower {
    const checked = new WeakSet<MessageRelation>();
    return {
      isDone,
      replay: this.#context.replay,
      tableOf: ({ relationOid }) => this.#tables.get(relationOid >>> 0),
      recordsOf: async (table, change) => {
        if (!checked.has(change.relation) && !matches(table, change.relation))
          this.#markDue(table, 'it was changed while it had other columns or another replica identity');
        checked.add(change.relation);
        if (this.#versions.has(table.oid) && hasUnknownLabel(table, change)) {
          await this.#watcher.survey();
          this.#compareVersions();
          if (hasUnknownLabel(this.#tables.get(table.oid) as Table, change))
            this.#markDue(table, 'an enum label was renamed');
        }
        return this.#records.of(table, change, !this.#versions.has(table.oid));
      },
    };
  }

  async *#surveyed(events: AsyncIterable<WalEvent[]>): AsyncGenerator<WalEvent[]> {
    let topicsCheckedMs = performance.now();
    for await (const batch of events) {
      this.#watcher.noteProgress();
      // The server describes a table again before its first change after any DDL.
      if (batch.some(({ tag }) => tag === 'relation')) await this.#watcher.survey();
      this.#compareVersions();
      yield batch;
      if (performance.now() - topicsCheckedMs < TOPIC_CHECK_INTERVAL_MS) continue;
      await checkTopics(this.#watcher.tables, this.#context, this.#topics);
      topicsCheckedMs = performance.now();
    }
  }

  #compareVersions(): void {
    const { tables } = this.#watcher;
    if (tables === this.#compared) return;
    this.#compared = tables;
    this.#tables = new Map(tables.map((table) => [table.oid, table]));
    for (const table of tables) {
      const [before, after] = [this.#versions.get(table.oid), versionOf(table)];
      const change = before && unstreamedChange(before, after);
      if (change) this.#markDue(table, change);
      else if (before) this.#versions.set(table.oid, after);
    }
  }

  #markDue({ oid, sqlName }: Table, why: string): void {
    if (this.#versions.delete(oid))
      this.#context.log('warning', `${sqlName} will be copied again, since ${why}.`);
  }

  #due(): Table[] {
    return [...this.#tables.values()].filter(({ oid }) => !this.#versions.has(oid));
  }

  #connect(): Promise<Session> {
    return Session.open(this.#plan.url, this.#watcher.signal, { isReplication: true });
  }

  async *#takeSlot(session: Session): Batches<System> {
    const system = await identify(session);
    if (system.database !== this.#claim.database) throw new Error('The URL now leads to another database.');
    await takeOver(session, this.#plan.slot, this.#watcher.signal);
    // Only the source's owner gets past this.
    yield* this.#store([]);
    return system;
  }

  async *#store(records: readonly SourceRecord[]): Batches {
    this.#watcher.signal.throwIfAborted();
    await this.#records.seal(records);
    const stream = this.#stream && {
      ...this.#stream,
      ...this.#topics,
      // A table that was taken off the list has missed changes, and so is a stranger if it comes back.
      tables: this.#watcher.tables.map(fingerprintOf),
      versions: Object.fromEntries(this.#versions),
      deadRows: this.#records.deadRows,
    };
    yield { records, position: { ...this.#claim, stream } };
    this.#watcher.noteProgress();
  }
}
