import { type Admin, HighwaterError, type TopicPartition } from '@highwater/client';
import { type Connection, keyOf, nextLoopTick, type WireRecord } from '@highwater/client/internal';
import { Batch } from '../core/batch.ts';
import { describeOffset } from '../core/errors.ts';
import { type Plan, stateTopicsOf } from '../core/plan.ts';
import type { LateRecord } from '../core/types.ts';
import { LocalState, settleAll } from './local-state.ts';
import { Member, needsRejoin } from './member.ts';
import { RepartitionClock } from './repartition-clock.ts';
import type { Settings, StreamsStats } from './settings.ts';
import type { Topics } from './topics.ts';

const UPKEEP_INTERVAL_MS = 500;
/** The longest that processing holds the event loop before it lets heartbeats run. */
const TIME_SLICE_MS = 50;

export interface RunnerContext {
  readonly plan: Plan;
  readonly settings: Settings;
  readonly connection: Connection;
  readonly admin: Admin;
  readonly topics: Topics;
  readonly signal: AbortSignal;
  readonly stats: StreamsStats;
}

interface Progress {
  /** How many records the batch has passed, including the skipped ones. */
  count: number;
  skipped: number;
  /** An error that ends the instance, once the records before it are committed. */
  failure?: { error: unknown };
}

/** Runs this instance's tasks, as Kafka Streams' `StreamThread` does. Each poll becomes one transaction. */
export class TaskRunner {
  readonly #context: RunnerContext;
  readonly #member: Member;
  readonly #state: LocalState;
  readonly #clock: RepartitionClock;
  /** For each assigned task, by its `keyOf`, whether its state has been restored. */
  #tasks = new Map<string, boolean>();
  #maxRecords: number;
  #upkeepAtMs = 0;

  constructor(context: RunnerContext) {
    const { plan, settings, connection, admin, topics, signal } = context;
    this.#context = context;
    this.#member = new Member(plan, connection, settings.consumer);
    this.#state = new LocalState(plan, topics, connection, settings.stateDir, signal);
    this.#clock = new RepartitionClock(plan, admin, this.#state);
    this.#maxRecords = settings.maxPollRecords;
  }

  /** Polls once, and commits as many of the records as it can. Any others are read again by the next poll. */
  async step(): Promise<void> {
    const { records, assignment } = await this.#member
      .pollInput(this.#maxRecords, this.#context.signal)
      .catch((error) => {
        if (needsRejoin(error)) this.#member.restart();
        throw error;
      });
    let isComplete = false;
    try {
      isComplete = await this.#handle(records, assignment);
    } finally {
      if (!isComplete) this.#member.restart();
    }
  }

  async close(): Promise<void> {
    await this.#member.leave();
    await this.#state.close();
  }

  /** Resolves to whether all the records are committed. */
  async #handle(records: readonly WireRecord[], assignment: TopicPartition[]): Promise<boolean> {
    const { plan, topics, stats } = this.#context;
    await this.#assign(assignment);
    await this.#upkeep(assignment);
    const isFirst = ({ topic, partition }: WireRecord, index: number): boolean =>
      records[index - 1]?.partition !== partition || records[index - 1]?.topic !== topic;
    const busy = new Set(records.filter(isFirst).map(keyOf));
    // A task with state takes part if it has records, has yet to be restored, or has windows to close or delete.
    const tasks = assignment.filter(
      (task) =>
        stateTopicsOf(plan.subTopologyOf(task.topic)).length > 0 &&
        (busy.has(keyOf(task)) ||
          !this.#tasks.get(keyOf(task)) ||
          this.#clock.isAheadOf(task) ||
          this.#state.hasClosedWindows(task)),
    );
    if (tasks.length > 0) {
      // State is restored before every batch, because a task can go to another instance and return within one poll.
      const catchUp = this.#state.catchUp(tasks, records, (recordCount) => {
        stats.restored += recordCount;
        return this.#mayContinue;
      });
      const [isCaughtUp] = await settleAll<unknown>([catchUp, topics.checkUnchanged()]);
      if (!isCaughtUp) return false;
    }
    const isComplete = await this.#transact(records, tasks);
    for (const task of tasks) this.#tasks.set(keyOf(task), true);
    return isComplete;
  }

  async #transact(records: readonly WireRecord[], tasks: readonly TopicPartition[]): Promise<boolean> {
    const { plan, settings, topics, stats } = this.#context;
    const batch = new Batch({
      nowMs: Date.now(),
      maxBytes: settings.maxTransactionBytes,
      subTopology: (topic) => plan.subTopologyOf(topic),
      committed: (partition) => this.#state.restorer(partition).store,
      placementOf: (topic) => this.#state.placementOf(topic),
      maxMessageBytes: (topic) => topics.maxMessageBytesOf(topic),
      needsKeys: (topic) => topics.isCompactedOutput(topic),
    });
    for (const task of tasks) batch.open(task, (changelog) => this.#clock.streamTimeOf(task, changelog));
    const { count, skipped, failure } = await this.#process(records, batch);
    for (const task of tasks) batch.purge(task);
    for (const record of batch.late) await this.#reportLate(record);

    const isComplete = count === records.length;
    if (count > 0 || (isComplete && batch.changes.length > 0)) {
      const ends = await this.#member.commitBatch(batch, isComplete ? undefined : batch.offsets);
      stats.processed += count;
      stats.skipped += skipped;
      stats.late += batch.late.length;
      await settleAll(
        ends.map(([changes, end]) => this.#state.restorer(changes).applyCommitted(changes.entries, end)),
      );
    }
    if (failure) throw failure.error;
    // Records that did not fit are read again, so the next poll asks for about as many as did fit.
    this.#maxRecords = isComplete
      ? Math.min(settings.maxPollRecords, Math.ceil(this.#maxRecords * 1.1))
      : count || 1;
    return isComplete;
  }

  async #process(records: readonly WireRecord[], batch: Batch): Promise<Progress> {
    const { onFailedRecord } = this.#context.settings;
    const progress: Progress = { count: 0, skipped: 0 };
    let sliceEndsMs = performance.now() + TIME_SLICE_MS;
    for (const record of records) {
      const outcome = batch.add(record);
      if (outcome === 'full') break;
      if (outcome !== 'taken') {
        try {
          if (!onFailedRecord) throw outcome;
          await onFailedRecord(outcome);
        } catch (error) {
          return { ...progress, failure: { error } };
        }
        batch.pass(record);
        progress.skipped++;
      }
      progress.count++;
      if (performance.now() < sliceEndsMs) continue;
      await nextLoopTick();
      if (!this.#mayContinue) break;
      sliceEndsMs = performance.now() + TIME_SLICE_MS;
    }
    return progress;
  }

  get #mayContinue(): boolean {
    return !this.#member.mustPoll && !this.#context.signal.aborted;
  }

  async #assign(assignment: TopicPartition[]): Promise<void> {
    const keys = assignment.map(keyOf);
    if (keys.length === this.#tasks.size && keys.every((key) => this.#tasks.has(key))) return;
    await this.#context.topics.checkUnchanged();
    await this.#state.assign(assignment);
    this.#tasks = new Map(keys.map((key) => [key, this.#tasks.get(key) ?? false]));
    this.#context.settings.consumer.onAssignment(assignment);
  }

  async #upkeep(assignment: readonly TopicPartition[]): Promise<void> {
    if (performance.now() < this.#upkeepAtMs) return;
    await this.#context.topics.checkUnchanged();
    await this.#clock.tick(assignment);
    this.#state.removeUnused(performance.now());
    this.#upkeepAtMs = performance.now() + UPKEEP_INTERVAL_MS;
  }

  #reportLate(record: LateRecord): unknown {
    const { onLateRecord, consumer } = this.#context.settings;
    if (onLateRecord) return onLateRecord(record);
    const message =
      `The record at ${describeOffset(record)} came too late for "${record.aggregation}": its window had closed. ` +
      'Lengthen graceMs, or take each such record with onLateRecord.';
    return consumer.warn(new HighwaterError('INVALID_TIMESTAMP', message));
  }
}
