import { setMaxListeners } from 'node:events';
import type { TopicPartition } from '@highwater/client';
import {
  type Connection,
  keyOf,
  type RecordPage,
  readPage,
  type WireRecord,
} from '@highwater/client/internal';
import { closedWindowKeys } from '../core/aggregation.ts';
import { type Plan, type Stage, stateTopicsOf } from '../core/plan.ts';
import { toRow } from '../core/table.ts';
import { StateDirectory } from '../state/directory.ts';
import { LocalStore } from '../state/local-store.ts';
import { type Page, Replica } from '../state/replica.ts';
import type { Topics } from './topics.ts';

const CONCURRENT_READS = 8;

/** The state of the tasks that this instance has. */
export class LocalState {
  readonly #plan: Plan;
  readonly #topics: Topics;
  readonly #connection: Connection;
  readonly #signal: AbortSignal;
  readonly #directory: StateDirectory | undefined;
  readonly #replicas = new Map<string, Replica>();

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
    const needed = new Set(tasks.flatMap((task) => this.#partitionsOf(task)).map(keyOf));
    for (const [key, { store }] of this.#replicas) {
      if (needed.has(key)) continue;
      this.#replicas.delete(key);
      await store.close();
    }
    for (const task of tasks) {
      for (const partition of this.#partitionsOf(task)) {
        if (this.#replicas.has(keyOf(partition))) continue;
        this.#replicas.set(
          keyOf(partition),
          this.#open(partition, this.#stageOf(task).tables.has(partition.topic)),
        );
      }
    }
  }

  /** False if `goesOn` ended it first. */
  async catchUp(
    tasks: readonly TopicPartition[],
    goesOn: (recordCount: number) => boolean,
  ): Promise<boolean> {
    const queue = [
      ...new Set(tasks.flatMap((task) => this.#partitionsOf(task)).map((one) => this.replica(one))),
    ];
    const work = async (): Promise<boolean> => {
      for (let replica = queue.pop(); replica; replica = queue.pop())
        if (!(await replica.catchUp(goesOn))) return false;
      return true;
    };
    return (await settleAll(Array.from({ length: CONCURRENT_READS }, work))).every(Boolean);
  }

  hasClosedWindows({ topic, partition }: TopicPartition): boolean {
    return this.#stageOf({ topic, partition }).aggregations.some(({ changelog, graceMs }) => {
      if (graceMs === undefined) return false;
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
    });
  }

  #stageOf({ topic }: TopicPartition): Stage {
    return this.#plan.stages.get(topic) as Stage;
  }

  #partitionsOf(task: TopicPartition): TopicPartition[] {
    return stateTopicsOf(this.#stageOf(task)).map((topic) => ({ topic, partition: task.partition }));
  }
}

/** Unlike `Promise.all`, it leaves nothing running when one fails. */
export async function settleAll<T>(promises: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
