import { setMaxListeners } from 'node:events';
import type { TopicPartition } from '@highwater/client';
import {
  bytesOf,
  type Connection,
  keyOf,
  type RecordPage,
  readPage,
  type WireRecord,
} from '@highwater/client/internal';
import { closedWindowKeys, hasStrayKeys } from '../core/aggregation.ts';
import { isStray, type Placement } from '../core/placement.ts';
import { type Plan, type Stage, stateTopicsOf } from '../core/plan.ts';
import { toRow } from '../core/table.ts';
import { StateDirectory } from '../state/directory.ts';
import { LocalStore } from '../state/local-store.ts';
import { type Page, Replica } from '../state/replica.ts';
import type { Topics } from './topics.ts';

const CONCURRENT_READS = 8;
/** If this many rows are where the default partitioner puts them, it is no coincidence. */
const ENOUGH_ROWS = 64;

/** The state of the tasks that this instance has. */
export class LocalState {
  readonly #plan: Plan;
  readonly #topics: Topics;
  readonly #connection: Connection;
  readonly #signal: AbortSignal;
  readonly #directory: StateDirectory | undefined;
  readonly #replicas = new Map<string, Replica>();
  /** The tables of which it holds every partition, because a record's row may be in any of them. */
  readonly #wholeTables = new Set<string>();
  /** The tables that are joined with a stream in which a stray key has been seen. */
  readonly #joinedWithStrays = new Set<string>();
  #tasks: readonly TopicPartition[] = [];

  constructor(plan: Plan, topics: Topics, connection: Connection, stateDir: string, signal: AbortSignal) {
    this.#plan = plan;
    this.#topics = topics;
    this.#connection = connection;
    this.#signal = signal;
    // A request listens until a moment after its reply, and Node would warn of a leak at eleven.
    setMaxListeners(4 * CONCURRENT_READS, signal);
    const isStateful = [...plan.stages.values()].some((stage) => stateTopicsOf(stage).length > 0);
    this.#directory = isStateful ? new StateDirectory(stateDir, plan.applicationId) : undefined;
  }

  replica(partition: TopicPartition): Replica {
    return this.#replicas.get(keyOf(partition)) as Replica;
  }

  async assign(tasks: readonly TopicPartition[]): Promise<void> {
    this.#tasks = tasks;
    const tables = this.#tablesOf(tasks);
    for (const table of this.#wholeTables) if (!tables.has(table)) this.#wholeTables.delete(table);
    const partitions = [...this.#ownPartitionsOf(tasks), ...this.#wholeTablePartitionsOf(tasks)];
    const needed = new Map(partitions.map((partition) => [keyOf(partition), partition]));
    for (const [key, { store }] of this.#replicas) {
      if (needed.has(key)) continue;
      this.#replicas.delete(key);
      await store.close();
    }
    for (const [key, partition] of needed)
      if (!this.#replicas.has(key))
        this.#replicas.set(key, this.#open(partition, tables.has(partition.topic)));
  }

  /** Brings up to date all that the tasks need for the records. False if `goesOn` ended it first. */
  async catchUp(
    tasks: readonly TopicPartition[],
    records: readonly WireRecord[],
    goesOn: (recordCount: number) => boolean,
  ): Promise<boolean> {
    const own = new Set(this.#ownPartitionsOf(tasks).map((partition) => this.replica(partition)));
    if (!(await catchUpAll([...own], goesOn))) return false;

    this.#noteStrays(records);
    for (const table of this.#tablesOf(tasks)) {
      const needsWhole = this.#needsWhole(table);
      if (needsWhole === this.#wholeTables.has(table)) continue;
      if (needsWhole) this.#wholeTables.add(table);
      else this.#wholeTables.delete(table);
      await this.assign(this.#tasks);
    }
    const rest = this.#wholeTablePartitionsOf(tasks).map((partition) => this.replica(partition));
    return catchUpAll(
      rest.filter((replica) => !own.has(replica)),
      goesOn,
    );
  }

  placementOf(topic: string): Placement {
    const isTable = this.#tablesOf(this.#tasks).has(topic);
    const held = isTable && !this.#wholeTables.has(topic) ? [] : this.#heldPartitionsOf(topic);
    const withStrays = held.filter((partition) => {
      const replica = this.replica(partition);
      return isTable ? replica.hasStrays : hasStrayKeys(replica.store);
    });
    return {
      partitionCount: this.#topics.partitionCountOf(topic),
      searchable: new Set(held.map(({ partition }) => partition)),
      withStrays: new Set(withStrays.map(({ partition }) => partition)),
    };
  }

  hasClosedWindows({ topic, partition }: TopicPartition): boolean {
    return this.#stageOf({ topic }).aggregations.some(({ changelog, windows }) => {
      if (!windows) return false;
      const [first] = closedWindowKeys(this.replica({ topic: changelog, partition }).store);
      return first !== undefined;
    });
  }

  removeUnused(nowMs: number): void {
    this.#directory?.removeUnused(
      new Set(Array.from(this.#replicas.values(), ({ store }) => store.path)),
      nowMs,
    );
  }

  async close(): Promise<void> {
    await this.assign([]);
    this.#directory?.close();
  }

  /** A record's own partition of a table is enough only once both are seen to use the default partitioner. */
  #needsWhole(table: string): boolean {
    if (this.#joinedWithStrays.has(table)) return true;
    if (this.#tasks.some(({ topic }) => this.#stageOf({ topic }).unalignedTables.has(table))) return true;
    const replicas = this.#heldPartitionsOf(table).map((partition) => this.replica(partition));
    if (replicas.some(({ hasStrays }) => hasStrays)) return true;
    // Only the tasks' own rows count, because the answer must stay the same once the other partitions are let go.
    const own = this.#tasks.filter((task) => this.#stageOf(task).tables.has(table));
    let rowCount = 0;
    for (const partition of new Set(own.map((task) => task.partition))) {
      rowCount += this.replica({ topic: table, partition }).store.count(ENOUGH_ROWS);
      if (rowCount >= ENOUGH_ROWS) return false;
    }
    return true;
  }

  #noteStrays(records: readonly WireRecord[]): void {
    for (const { topic, partition, key, keyFormat } of records) {
      const { tables, upstream } = this.#stageOf({ topic });
      if (tables.size === 0 || upstream || key === null) continue;
      if (!isStray(bytesOf(key, keyFormat), partition, this.#topics.partitionCountOf(topic))) continue;
      for (const table of tables) this.#joinedWithStrays.add(table);
    }
  }

  #open({ topic, partition }: TopicPartition, isTable: boolean): Replica {
    const topicId = this.#topics.idOf(topic);
    const path = (this.#directory as StateDirectory).pathOf(topicId, partition);
    const read = (
      offset: number | 'earliest' | 'latest',
      limits: Record<string, number | string>,
      leaderEpoch?: number,
    ) => readPage(this.#connection, { topic, topicId, partition, offset, leaderEpoch }, limits, this.#signal);
    return new Replica(new LocalStore(path), {
      latest: () => read('latest', { maxRecords: 1, isolation: 'read_uncommitted' }),
      read: (offset, waitMs, leaderEpoch) =>
        read(offset, { waitMs }, leaderEpoch) as Promise<RecordPage & Page>,
      valueOf: isTable ? toRow : ({ value }: WireRecord) => value,
      isStray: isTable ? (key) => isStray(key, partition, this.#topics.partitionCountOf(topic)) : undefined,
    });
  }

  #stageOf({ topic }: Pick<TopicPartition, 'topic'>): Stage {
    return this.#plan.stages.get(topic) as Stage;
  }

  #tablesOf(tasks: readonly TopicPartition[]): Set<string> {
    return new Set(tasks.flatMap((task) => [...this.#stageOf(task).tables]));
  }

  /** The partitions of changelogs and tables that have the tasks' own numbers. */
  #ownPartitionsOf(tasks: readonly TopicPartition[]): TopicPartition[] {
    return tasks.flatMap((task) =>
      stateTopicsOf(this.#stageOf(task)).map((topic) => ({ topic, partition: task.partition })),
    );
  }

  #wholeTablePartitionsOf(tasks: readonly TopicPartition[]): TopicPartition[] {
    const tables = [...this.#tablesOf(tasks)].filter((table) => this.#wholeTables.has(table));
    return tables.flatMap((table) => this.#partitionsOf(table));
  }

  #partitionsOf(topic: string): TopicPartition[] {
    return Array.from({ length: this.#topics.partitionCountOf(topic) }, (_, partition) => ({
      topic,
      partition,
    }));
  }

  #heldPartitionsOf(topic: string): TopicPartition[] {
    return this.#partitionsOf(topic).filter((partition) => this.#replicas.has(keyOf(partition)));
  }
}

async function catchUpAll(queue: Replica[], goesOn: (recordCount: number) => boolean): Promise<boolean> {
  const work = async (): Promise<boolean> => {
    for (let replica = queue.pop(); replica; replica = queue.pop())
      if (!(await replica.catchUp(goesOn))) return false;
    return true;
  };
  return (await settleAll(Array.from({ length: CONCURRENT_READS }, work))).every(Boolean);
}

/** Unlike `Promise.all`, it leaves nothing running when one fails. */
export async function settleAll<T>(promises: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
