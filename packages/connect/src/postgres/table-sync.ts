import type { MessageRelation } from 'pg-logical-replication/dist/output-plugins/pgoutput/pgoutput.types.js';
import type { SourceContext, SourceRecord } from '../types.ts';
import { ChangeRecords, hasUnknownLabel, matches } from './change-records.ts';
import { type ChangeHandler, changes } from './changes.ts';
import type { Config } from './config.ts';
import type { Table } from './inspect.ts';
import type { PostgresPosition, StreamState, TableVersion } from './position.ts';
import { parseLsn, type WalEvent, walEvents } from './replication.ts';
import { resume, type System, timelineOf } from './resume.ts';
import { recordOf } from './rows.ts';
import { type Session, sqlStateOf } from './session.ts';
import {
  type Batches,
  connect,
  createSlot,
  openLaterSnapshot,
  type Setup,
  takeSlot,
  UNDEFINED_OBJECT,
  watchedContext,
} from './slot-sync.ts';
import { keysIn, snapshot } from './snapshot.ts';
import { checkTopics, type TopicIdentities } from './topics.ts';
import { fingerprintOf, unstreamedChange, versionOf } from './versions.ts';
import type { Watcher } from './watcher.ts';

const TOPIC_CHECK_INTERVAL_MS = 30_000;

/**
 * Keeps the topics equal to the tables. It copies the tables from a snapshot, and then follows the slot. A table is
 * *stale* once DDL may have changed its rows without a word in the stream, and a stale table is copied again.
 */
export class TableSync {
  readonly #config: Config;
  readonly #context: SourceContext<PostgresPosition>;
  readonly #watcher: Watcher;
  readonly #setup: Setup;
  readonly #topics: TopicIdentities;
  #records: ChangeRecords;
  #stream: StreamState | undefined;
  /** Each table's version, by oid. A table that has none is stale. */
  #versions = new Map<number, TableVersion>();
  /** The tables by oid, as the catalog had them when `#versions` was last compared with it. */
  #tables = new Map<number, Table>();
  /** The watcher's list that `#tables` was built from. */
  #compared: readonly Table[] | undefined;

  constructor(setup: Setup, topics: TopicIdentities) {
    const { config, watcher } = setup;
    this.#config = config;
    this.#watcher = watcher;
    this.#setup = setup;
    this.#topics = topics;
    this.#context = watchedContext(setup);
    this.#records = new ChangeRecords(this.#context);
  }

  async *run(stream: StreamState | undefined): Batches {
    this.#startFrom(stream);
    for (;;) {
      try {
        if (!this.#stream) yield* this.#copyAll();
        this.#compareVersions();
        if (this.#staleTables().length > 0) yield* this.#copyStale();
        else yield* this.#follow(() => this.#staleTables().length > 0, true);
      } catch (error) {
        if (!this.#stream || sqlStateOf(error) !== UNDEFINED_OBJECT) throw error;
        await this.#watcher.readCatalog();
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

  /** Takes the first snapshot, which comes with a new slot. */
  async *#copyAll(): Batches {
    using session = await connect(this.#setup);
    const { lsn, pid, timeline, tables } = yield* createSlot(this.#setup, session, this.#store([]));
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

  /**
   * Copies the stale tables from a temporary slot's snapshot. The stream is first followed up to that snapshot's LSN,
   * so that no change to another table is skipped.
   */
  async *#copyStale(): Batches {
    // Catching up first keeps the snapshot short.
    yield* this.#follow((lsn, system) => lsn >= system.lsn);
    await this.#watcher.readCatalog();
    this.#compareVersions();
    const tables = this.#staleTables();
    using session = await connect(this.#setup);
    const { lsn, pid } = await openLaterSnapshot(this.#setup, session);
    using _watch = this.#watcher.watchSnapshot(pid);
    yield* this.#follow((reached) => reached >= parseLsn(lsn));
    yield* this.#copy(session, tables);
    session.close();
    yield* this.#store([]);
  }

  /** `tables` must have been read from the catalog before the snapshot, so that a later read shows all DDL since. */
  async *#copy(session: Session, tables: readonly Table[]): Batches {
    for (const table of tables) {
      this.#context.log('info', `Copying ${table.sqlName} to ${table.topic}.`);
      for await (const records of snapshot(session, table, this.#context.replay)) yield* this.#store(records);
      this.#versions.set(table.oid, versionOf(table));
      this.#compared = undefined;
    }
  }

  /** Stores the slot's changes until `isDone`. The slot is confirmed only up to what the cluster has stored. */
  async *#follow(isDone: (lsn: bigint, system: System) => boolean, isAnnounced = false): Batches {
    using session = await connect(this.#setup);
    const system = yield* takeSlot(this.#setup, session, this.#store([]));
    const stream = this.#stream as StreamState;
    const start = await resume(session, this.#config.slot, stream, system);
    if (isAnnounced) this.#context.log('info', `Following the changes after ${stream.lsn}.`);
    let { confirmedLsn } = start;
    const events = this.#withChecks(walEvents(session, this.#config, start.lsn, () => confirmedLsn));
    const handler = this.#changeHandler((lsn) => isDone(lsn, system));
    for await (const { records, position } of changes(events, stream, start, handler)) {
      this.#stream = { ...stream, ...position, timeline: timelineOf(system) };
      yield* this.#store(records);
      confirmedLsn = parseLsn(position.lsn);
    }
  }

  #changeHandler(isDone: ChangeHandler['isDone']): ChangeHandler {
    const checked = new WeakSet<MessageRelation>();
    const { replay } = this.#context;
    return {
      isDone,
      async *truncationOf(table) {
        for await (const keys of keysIn(table, replay))
          yield keys.map((key) => recordOf(table, 'truncate', key));
      },
      tableOf: ({ relationOid }) => this.#tables.get(relationOid >>> 0),
      recordsOf: async (table, change) => {
        if (!checked.has(change.relation) && !matches(table, change.relation))
          this.#markStale(table, 'it was changed while it had other columns or another replica identity');
        checked.add(change.relation);
        if (this.#versions.has(table.oid) && hasUnknownLabel(table, change)) {
          await this.#watcher.readCatalog();
          this.#compareVersions();
          if (hasUnknownLabel(this.#tables.get(table.oid) as Table, change))
            this.#markStale(table, 'an enum label was renamed');
        }
        return this.#records.of(table, change, !this.#versions.has(table.oid));
      },
    };
  }

  /** Passes the events on, and meanwhile checks that the tables' versions and the topics have not changed. */
  async *#withChecks(events: AsyncIterable<WalEvent[]>): AsyncGenerator<WalEvent[]> {
    let topicsCheckedMs = performance.now();
    for await (const batch of events) {
      this.#watcher.noteProgress();
      // The server describes a table again before its first change after any DDL.
      if (batch.some(({ tag }) => tag === 'relation')) await this.#watcher.readCatalog();
      this.#compareVersions();
      yield batch;
      if (performance.now() - topicsCheckedMs < TOPIC_CHECK_INTERVAL_MS) continue;
      await checkTopics(this.#watcher.tables, this.#context, this.#topics);
      topicsCheckedMs = performance.now();
    }
  }

  /** Compares the watcher's latest view of the catalog with the stored versions, and marks the stale tables. */
  #compareVersions(): void {
    const { tables } = this.#watcher;
    if (tables === this.#compared) return;
    this.#compared = tables;
    this.#tables = new Map(tables.map((table) => [table.oid, table]));
    for (const table of tables) {
      const [before, after] = [this.#versions.get(table.oid), versionOf(table)];
      const change = before && unstreamedChange(before, after);
      if (change) this.#markStale(table, change);
      else if (before) this.#versions.set(table.oid, after);
    }
  }

  #markStale({ oid, sqlName }: Table, why: string): void {
    if (this.#versions.delete(oid))
      this.#context.log('warning', `${sqlName} will be copied again, since ${why}.`);
  }

  #staleTables(): Table[] {
    return [...this.#tables.values()].filter(({ oid }) => !this.#versions.has(oid));
  }

  /** Yields the records as a batch, with the present position. */
  async *#store(records: readonly SourceRecord[]): Batches {
    this.#watcher.signal.throwIfAborted();
    const positionAfter = async (refused?: ReadonlySet<SourceRecord>): Promise<PostgresPosition> => {
      await this.#records.noteBatch(records, refused);
      return this.#position();
    };
    yield { records, position: await positionAfter(), positionWithout: positionAfter };
    this.#watcher.noteProgress();
  }

  #position(): PostgresPosition {
    const stream = this.#stream && {
      ...this.#stream,
      ...this.#topics,
      // Only the configured tables are listed. One that is removed misses changes, and so counts as new if it returns.
      tables: this.#watcher.tables.map(fingerprintOf),
      versions: Object.fromEntries(this.#versions),
      deadRows: this.#records.deadRows,
    };
    return { ...this.#setup.origin, stream };
  }
}
