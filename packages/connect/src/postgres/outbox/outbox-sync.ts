import type { MessageInsert } from 'pg-logical-replication/dist/output-plugins/pgoutput/pgoutput.types.js';
import type { SourceRecord } from '../../types.ts';
import { type ChangeHandler, changes } from '../changes.ts';
import { needsSnapshot } from '../config.ts';
import type { Table } from '../inspect.ts';
import type { OutboxState, StreamState } from '../position.ts';
import { parseLsn, type WalEvent, walEvents } from '../replication.ts';
import { resume, timelineOf } from '../resume.ts';
import { sqlStateOf } from '../session.ts';
import {
  type Batches,
  connect,
  createSlot,
  openLaterSnapshot,
  type Setup,
  takeSlot,
  UNDEFINED_OBJECT,
} from '../slot-sync.ts';
import { BYTEA_OID } from '../snapshot.ts';
import { fingerprintOf, versionOf } from '../versions.ts';
import { BacklogSender, type Snapshot } from './backlog-sender.ts';
import { KeyHistory } from './key-history.ts';
import { withMoves } from './moves.ts';
import { attachmentsOf, reportAttached } from './partitions.ts';
import { MAX_BATCH_RECORDS, type OutboxRow, Router } from './router.ts';

type OutboxStream = StreamState & { outbox: OutboxState };

/**
 * Sends each row of an outbox once: first the backlog, and then the slot's inserts. A row is an event, so unlike
 * `TableSync` this never copies the table again, and keeps its slot when a snapshot is interrupted.
 */
export class OutboxSync {
  readonly #setup: Setup;
  readonly #router: Router;
  #stream: OutboxStream | undefined;
  #hasWarnedOfUpdates = false;
  /** The reading of the catalog whose partitions were last checked. */
  #checked: Table | undefined;

  constructor(setup: Setup) {
    this.#setup = setup;
    this.#router = new Router(setup.config, setup.context);
  }

  async *run(stream: StreamState | undefined): Batches {
    this.#stream = stream as OutboxStream | undefined;
    try {
      if (!this.#stream) yield* this.#start();
      else if (this.#stream.outbox.backlog) yield* this.#resumeBacklog();
      yield* this.#follow();
    } catch (error) {
      if (!this.#stream || sqlStateOf(error) !== UNDEFINED_OBJECT) throw error;
      throw needsSnapshot(`The slot cannot go on, since for a while: ${(error as Error).message}.`);
    }
  }

  get #table(): Table {
    return this.#setup.watcher.tables[0] as Table;
  }

  async *#start(): Batches {
    const { watcher } = this.#setup;
    using session = await connect(this.#setup);
    const { lsn, pid, timeline, tables } = yield* createSlot(this.#setup, session, this.#store([]));
    using _watch = watcher.watchSnapshot(pid);
    const table = tables[0] as Table;
    // This is when the transaction began, so no row of the stream has an earlier time.
    const { now } = await session.queryOne<{ now: Date }>('SELECT now()');
    const outbox: OutboxState = {
      slotTimeMs: now.getTime(),
      publication: versionOf(table).publication,
      attachments: attachmentsOf(table),
      backlog: 'unlisted',
    };
    this.#stream = { tables: tables.map(fingerprintOf), topicIds: [], lsn, slotLsn: lsn, timeline, outbox };
    // From here on the slot is kept, since it may have the only copy of a row that was inserted and deleted.
    yield* this.#store([]);
    yield* this.#sendBacklog({ session, lsn, table, history: new KeyHistory(lsn) });
  }

  /** The first snapshot ended with its session, so the rest of the backlog comes from a new one. */
  async *#resumeBacklog(): Batches {
    const { config, watcher } = this.#setup;
    const stream = this.#stream as OutboxStream;
    using streaming = await connect(this.#setup);
    const system = yield* takeSlot(this.#setup, streaming, this.#store([]));
    const start = await resume(streaming, config.slot, stream, system);
    const table = (await watcher.readCatalog())[0] as Table;
    using session = await connect(this.#setup);
    const { lsn, pid } = await openLaterSnapshot(this.#setup, session);
    using _watch = watcher.watchSnapshot(pid);

    const { backlog } = stream.outbox;
    const history = new KeyHistory(typeof backlog === 'object' ? backlog.lsn : lsn);
    const handler: ChangeHandler = {
      isDone: (reached) => reached >= parseLsn(lsn),
      tableOf: ({ relationOid }) => (relationOid >>> 0 === table.oid ? table : undefined),
      recordsOf: async (_table, change, _commitTimeMs, commitLsn) => {
        history.note(table, change, commitLsn);
        return [];
      },
      truncationOf: () => {
        history.noteTruncation();
        return [];
      },
    };
    // The slot is only read here. It is not confirmed, and so gives the same changes again.
    const events = this.#withProgress(walEvents(streaming, config, start.lsn, () => start.confirmedLsn));
    for await (const _ of changes(withMoves(events, table, this.#setup), stream, start, handler));
    streaming.close();
    yield* this.#sendBacklog({ session, lsn, table, history });
  }

  async *#sendBacklog(snapshot: Snapshot): Batches {
    const sender = new BacklogSender(this.#setup, this.#router, (records) => this.#store(records));
    yield* sender.send(snapshot, (this.#stream as OutboxStream).outbox);
    snapshot.session.close();
    yield* this.#store([]);
  }

  /** Stores the slot's inserts. The slot is confirmed only up to what the cluster has stored. */
  async *#follow(): Batches {
    const { config, context } = this.#setup;
    using session = await connect(this.#setup);
    const system = yield* takeSlot(this.#setup, session, this.#store([]));
    const stream = this.#stream as OutboxStream;
    const start = await resume(session, config.slot, stream, system);
    // The source first sends what the slot has, since a new snapshot lacks the rows that have been deleted.
    const hasGap = !stream.tables.includes(fingerprintOf(this.#table));
    await this.#checkPartitions(stream);
    if (!hasGap) context.log('info', `Following the changes after ${stream.lsn}.`);
    let { confirmedLsn } = start;
    const read = walEvents(session, config, start.lsn, () => confirmedLsn);
    const events = withMoves(this.#withPartitionChecks(read, stream), this.#table, this.#setup);
    const handler = this.#changeHandler((lsn) => hasGap && lsn >= system.lsn);
    for await (const { records, position } of changes(events, stream, start, handler)) {
      if (!hasGap) this.#checkPublication(stream);
      this.#stream = { ...stream, ...position, timeline: timelineOf(system) };
      yield* this.#store(records);
      confirmedLsn = parseLsn(position.lsn);
    }
    throw needsSnapshot(
      `${this.#table.sqlName} was not published for a while, so the slot lacks the rows of that time.`,
    );
  }

  #checkPublication({ tables, outbox }: OutboxStream): void {
    // This error is retried, and the next `#follow` then finds the gap at its start.
    if (!tables.includes(fingerprintOf(this.#table)))
      throw new Error(`${this.#table.sqlName} was published anew.`);
    // Otherwise the catalog shows only that something was altered, and not whether inserts were left out meanwhile.
    const { publication } = versionOf(this.#table);
    if (publication === outbox.publication) return;
    outbox.publication = publication;
    this.#setup.context.log(
      'warning',
      `How ${this.#table.sqlName} is published may have changed. If its inserts were not published for a while, they are not sent.`,
    );
  }

  /** Keepalives come even while the server's log is idle, so a new partition is reported without delay. */
  async *#withPartitionChecks(
    events: AsyncIterable<WalEvent[]>,
    stream: OutboxStream,
  ): AsyncGenerator<WalEvent[]> {
    for await (const batch of events) {
      await this.#checkPartitions(stream);
      yield batch;
    }
  }

  async #checkPartitions({ outbox }: OutboxStream): Promise<void> {
    const table = this.#table;
    if (table === this.#checked) return;
    await reportAttached(this.#setup, table, outbox.attachments);
    outbox.attachments = attachmentsOf(table);
    this.#checked = table;
  }

  #changeHandler(isDone: ChangeHandler['isDone']): ChangeHandler {
    return {
      isDone,
      maxBatchRecords: MAX_BATCH_RECORDS,
      tableOf: ({ relationOid }) => (relationOid >>> 0 === this.#table.oid ? this.#table : undefined),
      truncationOf: () => [],
      recordsOf: async (table, change, commitTimeMs) => {
        if (change.tag === 'insert') return this.#router.recordsOf(table, rowOf(change, commitTimeMs));
        if (change.tag === 'update' && !this.#hasWarnedOfUpdates) {
          this.#hasWarnedOfUpdates = true;
          const message = `A row of ${table.sqlName} was updated or moved. An outbox sends only inserts, so updates are ignored.`;
          this.#setup.context.log('warning', message);
        }
        return [];
      },
    };
  }

  async *#withProgress(events: AsyncIterable<WalEvent[]>): AsyncGenerator<WalEvent[]> {
    for await (const batch of events) {
      this.#setup.watcher.noteProgress();
      yield batch;
    }
  }

  /** Yields the records as a batch, with the present position. */
  async *#store(records: readonly SourceRecord[]): Batches {
    const { watcher, origin } = this.#setup;
    watcher.signal.throwIfAborted();
    yield { records, position: { ...origin, stream: this.#stream } };
    watcher.noteProgress();
  }
}

/** An insert always has its large values, and comes with the columns that the table had at the time. */
function rowOf({ relation: { columns }, new: tuple }: MessageInsert, timestampMs: number): OutboxRow {
  const binary = columns.filter(
    ({ typeOid, typeSchema, typeName }) =>
      typeOid === BYTEA_OID || (typeSchema === '' && typeName === 'bytea'),
  );
  return {
    values: new Map(columns.map(({ name }) => [name, tuple[name] ?? 'null'])),
    binaryColumns: new Set(binary.map(({ name }) => name)),
    timestampMs,
  };
}
