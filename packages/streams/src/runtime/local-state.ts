import { setMaxListeners } from 'node:events';
import type { TopicPartition } from '@highwater/client';
import { bytesOf, type Connection, keyOf, readPage, type WireRecord } from '@highwater/client/internal';
import { getOrInsert, SerialQueue } from '@highwater/runtime';
import { hasStrayKeys } from '../core/aggregation.ts';
import { isStray, type Placement } from '../core/placement.ts';
import { type Plan, type ReadableState, stateTopicsOf } from '../core/plan.ts';
import { firstOf } from '../core/state-keys.ts';
import { toRow } from '../core/table.ts';
import { hasExpiredKeys } from '../core/timer.ts';
import { closedWindowKeys } from '../core/windows.ts';
import { KEEP_UNUSED_MS, type StateDirectory } from '../state/directory.ts';
import { type Page, StoreRestorer } from '../state/store-restorer.ts';
import type { Topics } from './topics.ts';

const CONCURRENT_READS = 8;
/** If this many rows of a table are all where the default partitioner puts them, that partitioner wrote the table. */
const ENOUGH_ROWS = 64;

/** A changelog partition that queries have asked for. */
interface Followed {
  readonly partition: TopicPartition;
  /** Each round reads the partition to its end, for all the queries that came before it began. */
  readonly rounds: SerialQueue;
  nextRound?: Promise<unknown> | undefined;
  queryCount: number;
  usedMs: number;
}

/** Opens, restores and closes the state stores of this instance's tasks, as Kafka Streams' state manager does. */
export class LocalState {
  readonly #plan: Plan;
  readonly #topics: Topics;
  readonly #connection: Connection;
  readonly #signal: AbortSignal;
  readonly #directory: StateDirectory | undefined;
  readonly #restorers = new Map<string, StoreRestorer>();
  /** The tables of which this instance holds every partition, because a record's row may be in any of them. */
  readonly #wholeTables = new Set<string>();
  /** The tables that are joined with a stream in which a stray key has been seen. */
  readonly #joinedWithStrays = new Set<string>();
  readonly #followed = new Map<string, Followed>();
  readonly #reopening = new SerialQueue();
  #tasks: readonly TopicPartition[] = [];

  constructor(
    plan: Plan,
    topics: Topics,
    connection: Connection,
    openDirectory: () => StateDirectory,
    signal: AbortSignal,
  ) {
    this.#plan = plan;
    this.#topics = topics;
    this.#connection = connection;
    this.#signal = signal;
    // Each request listens to the signal, and Node warns of a leak at eleven. Queries make one for each partition.
    setMaxListeners(0, signal);
    const isStateful = [...plan.subTopologies.values()].flatMap(stateTopicsOf).length > 0;
    this.#directory = isStateful ? openDirectory() : undefined;
  }

  restorer(partition: TopicPartition): StoreRestorer {
    return this.#restorers.get(keyOf(partition)) as StoreRestorer;
  }

  /** Opens the stores that the tasks and the queries need, and closes all others. */
  assign(tasks: readonly TopicPartition[]): Promise<void> {
    this.#tasks = tasks;
    return this.#reopening.run(() => this.#reopen());
  }

  /**
   * Reads a changelog partition as it is after every commit that came before this call. The partition is then followed
   * for a while, even if its task is another instance's.
   */
  async query<Answer>(
    partition: TopicPartition,
    onPage: (recordCount: number) => boolean,
    read: (state: ReadableState) => Answer,
  ): Promise<Answer> {
    this.#signal.throwIfAborted();
    const followed = getOrInsert(this.#followed, keyOf(partition), () => ({
      partition,
      rounds: new SerialQueue(),
      queryCount: 0,
      usedMs: 0,
    }));
    followed.queryCount++;
    try {
      // A round that has begun may have missed a commit, so the queries that come meanwhile share the next one.
      followed.nextRound ??= followed.rounds.run(async () => {
        followed.nextRound = undefined;
        if (!this.#restorers.has(keyOf(partition))) await this.assign(this.#tasks);
        return this.restorer(partition).catchUp(onPage, true);
      });
      await followed.nextRound;
      this.#signal.throwIfAborted();
      return read(this.restorer(partition).store);
    } finally {
      followed.queryCount--;
      followed.usedMs = performance.now();
    }
  }

  /**
   * Restores every store that the tasks need in order to process the records. `onPage` is called after each page that
   * is read, and can stop the restore by returning false. Resolves to whether the restore finished.
   */
  async catchUp(
    tasks: readonly TopicPartition[],
    records: readonly WireRecord[],
    onPage: (recordCount: number) => boolean,
  ): Promise<boolean> {
    const own = new Set(this.#ownPartitionsOf(tasks).map((partition) => this.restorer(partition)));
    if (!(await catchUpAll([...own], onPage))) return false;

    this.#detectStrays(records);
    for (const table of this.#tablesOf(tasks)) {
      const needsWhole = this.#needsWhole(table);
      if (needsWhole === this.#wholeTables.has(table)) continue;
      if (needsWhole) this.#wholeTables.add(table);
      else this.#wholeTables.delete(table);
      await this.assign(this.#tasks);
    }
    const rest = this.#wholeTablePartitionsOf(tasks).map((partition) => this.restorer(partition));
    return catchUpAll(
      rest.filter((restorer) => !own.has(restorer)),
      onPage,
    );
  }

  placementOf(topic: string): Placement {
    const isTable = this.#tablesOf(this.#tasks).has(topic);
    const held = isTable && !this.#wholeTables.has(topic) ? [] : this.#heldPartitionsOf(topic);
    const withStrays = held.filter((partition) => {
      const restorer = this.restorer(partition);
      return isTable ? restorer.hasStrays : hasStrayKeys(restorer.store);
    });
    return {
      partitionCount: this.#topics.partitionCountOf(topic),
      searchable: new Set(held.map(({ partition }) => partition)),
      withStrays: new Set(withStrays.map(({ partition }) => partition)),
    };
  }

  hasClosedWindows({ topic, partition }: TopicPartition): boolean {
    return this.#plan.subTopologyOf(topic).operators.some(({ changelog, windows, timer }) => {
      const { store } = this.restorer({ topic: changelog, partition });
      if (timer) return hasExpiredKeys(timer, store);
      return windows !== undefined && firstOf(closedWindowKeys(store)) !== undefined;
    });
  }

  async removeUnused(nowMs: number): Promise<void> {
    for (const [key, { queryCount, usedMs }] of this.#followed) {
      if (queryCount > 0 || nowMs - usedMs < KEEP_UNUSED_MS) continue;
      this.#followed.delete(key);
      await this.assign(this.#tasks);
    }
    this.#directory?.removeUnused(
      new Set(Array.from(this.#restorers.values(), ({ store }) => store.path)),
      nowMs,
    );
  }

  /** The signal must have aborted, so that the queries end. */
  async close(): Promise<void> {
    await Promise.all(Array.from(this.#followed.values(), ({ rounds }) => rounds.run(() => {})));
    this.#followed.clear();
    await this.assign([]);
    this.#directory?.close();
  }

  async #reopen(): Promise<void> {
    const tasks = this.#tasks;
    const tables = this.#tablesOf(tasks);
    for (const table of this.#wholeTables) if (!tables.has(table)) this.#wholeTables.delete(table);
    const partitions = [
      ...this.#ownPartitionsOf(tasks),
      ...this.#wholeTablePartitionsOf(tasks),
      ...Array.from(this.#followed.values(), ({ partition }) => partition),
    ];
    const needed = new Map(partitions.map((partition) => [keyOf(partition), partition]));
    // Every store that goes is out of reach before the first wait, so that no query takes one that is about to close.
    const unneeded = [...this.#restorers].filter(([key]) => !needed.has(key));
    for (const [key] of unneeded) this.#restorers.delete(key);
    for (const [, { store }] of unneeded) await store.close();
    for (const [key, partition] of needed)
      if (!this.#restorers.has(key))
        this.#restorers.set(key, this.#open(partition, tables.has(partition.topic)));
  }

  /**
   * Whether every partition of a table is needed. The tasks' own partitions are enough only once both the stream and
   * the table are seen to use the default partitioner.
   */
  #needsWhole(table: string): boolean {
    if (this.#joinedWithStrays.has(table)) return true;
    const subTopologies = this.#tasks.map(({ topic }) => this.#plan.subTopologyOf(topic));
    if (subTopologies.some(({ unalignedTables }) => unalignedTables.has(table))) return true;
    const restorers = this.#heldPartitionsOf(table).map((partition) => this.restorer(partition));
    if (restorers.some(({ hasStrays }) => hasStrays)) return true;
    // Only the tasks' own rows count, so that the answer stays the same after the other partitions are closed.
    const own = this.#tasks.filter(({ topic }) => this.#plan.subTopologyOf(topic).tables.has(table));
    let rowCount = 0;
    for (const partition of new Set(own.map((task) => task.partition))) {
      rowCount += this.restorer({ topic: table, partition }).store.count(ENOUGH_ROWS);
      if (rowCount >= ENOUGH_ROWS) return false;
    }
    return true;
  }

  #detectStrays(records: readonly WireRecord[]): void {
    for (const { topic, partition, key, keyFormat } of records) {
      const { tables, upstreams } = this.#plan.subTopologyOf(topic);
      if (tables.size === 0 || upstreams.length > 0 || key === null) continue;
      if (!isStray(bytesOf(key, keyFormat), partition, this.#topics.partitionCountOf(topic))) continue;
      for (const table of tables) this.#joinedWithStrays.add(table);
    }
  }

  #open({ topic, partition }: TopicPartition, isTable: boolean): StoreRestorer {
    const topicId = this.#topics.idOf(topic);
    const read = (
      offset: number | 'earliest' | 'latest',
      limits: Record<string, number | string>,
      leaderEpoch?: number,
    ) => readPage(this.#connection, { topic, topicId, partition, offset, leaderEpoch }, limits, this.#signal);
    return new StoreRestorer((this.#directory as StateDirectory).open(topicId, partition), {
      latest: () => read('latest', { maxRecords: 1, isolation: 'read_uncommitted' }),
      read: (offset, waitMs, leaderEpoch) => read(offset, { waitMs }, leaderEpoch) as Promise<Page>,
      valueOf: isTable ? toRow : ({ value }: WireRecord) => value,
      isStray: isTable ? (key) => isStray(key, partition, this.#topics.partitionCountOf(topic)) : undefined,
    });
  }

  #tablesOf(tasks: readonly TopicPartition[]): Set<string> {
    return new Set(tasks.flatMap(({ topic }) => [...this.#plan.subTopologyOf(topic).tables]));
  }

  /** The partitions of changelogs and tables that have the same numbers as the tasks. */
  #ownPartitionsOf(tasks: readonly TopicPartition[]): TopicPartition[] {
    return tasks.flatMap(({ topic: input, partition }) =>
      stateTopicsOf(this.#plan.subTopologyOf(input)).map((topic) => ({ topic, partition })),
    );
  }

  #wholeTablePartitionsOf(tasks: readonly TopicPartition[]): TopicPartition[] {
    const tables = [...this.#tablesOf(tasks)].filter((table) => this.#wholeTables.has(table));
    // An aggregation with no repartition has each total wherever a producer's partitioner put its key.
    const changelogs = tasks
      .flatMap(({ topic }) => [...this.#plan.subTopologyOf(topic).joinedTotals])
      .flatMap(({ changelog, isRepartitioned }) => (isRepartitioned ? [] : changelog));
    return [...new Set([...tables, ...changelogs])].flatMap((topic) => this.#partitionsOf(topic));
  }

  #partitionsOf(topic: string): TopicPartition[] {
    return Array.from({ length: this.#topics.partitionCountOf(topic) }, (_, partition) => ({
      topic,
      partition,
    }));
  }

  #heldPartitionsOf(topic: string): TopicPartition[] {
    return this.#partitionsOf(topic).filter((partition) => this.#restorers.has(keyOf(partition)));
  }
}

async function catchUpAll(
  queue: StoreRestorer[],
  onPage: (recordCount: number) => boolean,
): Promise<boolean> {
  const work = async (): Promise<boolean> => {
    for (let restorer = queue.pop(); restorer; restorer = queue.pop())
      if (!(await restorer.catchUp(onPage))) return false;
    return true;
  };
  return (await settleAll(Array.from({ length: CONCURRENT_READS }, work))).every(Boolean);
}

/** Like `Promise.all`, but waits for every promise before it rejects, so that no work is left running. */
export async function settleAll<T>(promises: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
