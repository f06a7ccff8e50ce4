import { type Admin, HighwaterError, type TopicPartition, TransactionError } from '@highwater/client';
import { type Connection, isTracing, keyOf, retryWithin, type WireRecord } from '@highwater/client/internal';
import { Batch } from '../core/batch.ts';
import { describeOffset } from '../core/errors.ts';
import { type Aggregation, type Plan, stateTopicsOf, timersOf } from '../core/plan.ts';
import { Refusals } from '../core/refusals.ts';
import type { LateRecord } from '../core/types.ts';
import type { StateDirectory } from '../state/directory.ts';
import { BatchFiller, type Progress } from './batch-filler.ts';
import { LocalState, settleAll } from './local-state.ts';
import { Member, needsRejoin } from './member.ts';
import { queryTotal } from './queries.ts';
import { RepartitionClock } from './repartition-clock.ts';
import { groupProgress } from './repartition-time.ts';
import type { Settings, StreamsStats } from './settings.ts';
import { SharedClock } from './shared-clock.ts';
import { SharedTimes } from './shared-times.ts';
import type { Topics } from './topics.ts';

const UPKEEP_INTERVAL_MS = 500;
const REFRESH_INTERVAL_MS = 5000;
const HAND_OVER_LIMIT_MS = 2000;

export interface RunnerContext {
  readonly plan: Plan;
  readonly settings: Settings;
  readonly connection: Connection;
  readonly admin: Admin;
  readonly topics: Topics;
  readonly signal: AbortSignal;
  readonly stats: StreamsStats;
  readonly openDirectory: () => StateDirectory;
}

/** Runs this instance's tasks, as Kafka Streams' `StreamThread` does. Each poll becomes one transaction. */
export class TaskRunner {
  readonly #context: RunnerContext;
  readonly #member: Member;
  readonly #state: LocalState;
  readonly #clock: RepartitionClock;
  readonly #sharedTimes: SharedTimes;
  readonly #sharedClock: SharedClock;
  /** For each assigned task, by its `keyOf`, whether its state has been restored. */
  #tasks = new Map<string, boolean>();
  #maxRecords: number;
  #upkeepAtMs = 0;
  #refreshAtMs = 0;
  /** Whether the last transaction had no room for all the closed windows. */
  #hasClosedWindows = false;

  constructor(context: RunnerContext) {
    const { plan, settings, connection, admin, topics, signal } = context;
    this.#context = context;
    this.#member = new Member(plan, connection, settings.consumer);
    this.#state = new LocalState(plan, topics, connection, context.openDirectory, signal);
    const progress = groupProgress(admin, plan.applicationId);
    this.#clock = new RepartitionClock(plan, progress, this.#state);
    this.#sharedTimes = new SharedTimes(plan, topics, connection, signal);
    this.#sharedClock = new SharedClock(
      plan,
      progress,
      this.#sharedTimes,
      (changelog) => this.#state.restorer(changelog).store,
      settings.closeAfterIdleMs,
    );
    this.#maxRecords = settings.maxPollRecords;
  }

  /** Polls once, and commits as many of the records as it can. Any others are read again by the next poll. */
  async step(): Promise<void> {
    const { records, assignment } = await this.#member
      .pollInput(this.#maxRecords, this.#hasClosedWindows, this.#context.signal)
      .catch((error) => {
        if (needsRejoin(error)) this.#member.restart();
        throw error;
      });
    let isComplete = false;
    try {
      isComplete = await this.#handle(records, assignment);
    } catch (error) {
      // A transaction may have committed and not reached the local state, which then cannot show what is left to do.
      for (const key of this.#tasks.keys()) this.#tasks.set(key, false);
      throw error;
    } finally {
      if (!isComplete) this.#member.restart();
    }
  }

  query(aggregation: Aggregation, key: string): Promise<unknown> {
    return queryTotal(aggregation, key, this.#context, this.#state);
  }

  async close(): Promise<void> {
    await this.#handOver();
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
          this.#sharedClock.isAheadOf(task) ||
          this.#state.hasClosedWindows(task)),
    );
    const toRestore = [...new Set([...tasks, ...this.#tasksToRefresh(assignment)])];
    if (toRestore.length > 0) {
      // State is restored before every batch, because a task can go to another instance and return within one poll.
      const catchUp = this.#state.catchUp(toRestore, records, (recordCount) => {
        stats.restored += recordCount;
        return this.#mayContinue;
      });
      const [isCaughtUp] = await settleAll<unknown>([catchUp, topics.checkUnchanged()]);
      if (!isCaughtUp) return false;
    }
    const isComplete = await this.#transact(records, tasks);
    for (const task of tasks) this.#tasks.set(keyOf(task), true);
    this.#hasClosedWindows = tasks.some((task) => this.#state.hasClosedWindows(task));
    return isComplete;
  }

  async #transact(records: readonly WireRecord[], tasks: readonly TopicPartition[]): Promise<boolean> {
    const { settings } = this.#context;
    const filler = new BatchFiller(settings.onFailedRecord, () => this.#mayContinue);
    const refusals = new Refusals();
    // Each refusal brings in a fallback, or fails at least one more record, which is then skipped or ends the batch.
    do {
      const batch = this.#newBatch(refusals);
      for (const task of tasks) batch.open(task, (changelog) => this.#clock.streamTimeOf(task, changelog));
      const progress = await filler.fill(batch, records, tasks);
      for (const task of tasks) batch.finish(task);
      for (const record of batch.late) await this.#reportLate(record);

      const { count, failure } = progress;
      const isComplete = count === records.length;
      if (count > 0 || batch.isPaused || (isComplete && batch.changes.length + batch.sharedTimes.size > 0)) {
        const ends = await this.#member
          .commitBatch(batch, isComplete ? undefined : batch.offsets, refusals)
          .catch((error) => {
            if (error instanceof TransactionError && error.outcome === 'committed')
              this.#noteCommitted(batch, progress);
            throw error;
          });
        if (!ends) continue;
        this.#noteCommitted(batch, progress);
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
    } while (this.#mayContinue);
    return false;
  }

  #newBatch(refusals: Refusals): Batch {
    const { plan, settings, topics } = this.#context;
    return new Batch({
      nowMs: Date.now(),
      maxBytes: settings.maxTransactionBytes,
      tracedAs: isTracing() ? plan.applicationId : undefined,
      refusals,
      subTopology: (topic) => plan.subTopologyOf(topic),
      committed: (partition) => this.#state.restorer(partition).store,
      placementOf: (topic) => this.#state.placementOf(topic),
      maxMessageBytes: (topic) => topics.maxMessageBytesOf(topic),
      needsKeys: (topic) => topics.isCompactedOutput(topic),
      sharedTimeOf: (partition) => this.#sharedTimes.ofPartition(partition),
      streamTimesOf: (timer) => this.#sharedClock.streamTimesOf(timer),
    });
  }

  #noteCommitted({ late, dropped, sharedTimes }: Batch, { count, skipped }: Progress): void {
    const { stats } = this.#context;
    stats.processed += count;
    stats.skipped += skipped;
    stats.late += late.length;
    for (const join of dropped) stats.dropped[join] = (stats.dropped[join] as number) + 1;
    for (const [key, time] of sharedTimes) this.#sharedTimes.take(key, time);
  }

  /**
   * Gives the tasks with timers, every few seconds. A task that was briefly another instance's may have windows that its
   * local state lacks, and while the input is silent nothing else would restore them.
   */
  #tasksToRefresh(assignment: readonly TopicPartition[]): TopicPartition[] {
    const { plan, settings } = this.#context;
    if (!Number.isFinite(settings.closeAfterIdleMs) || performance.now() < this.#refreshAtMs) return [];
    this.#refreshAtMs = performance.now() + REFRESH_INTERVAL_MS;
    return assignment.filter(({ topic }) => timersOf(plan.subTopologyOf(topic)).length > 0);
  }

  /** A failure only leaves the tasks' next owners with an earlier stream time, so it holds nothing up for long. */
  async #handOver(): Promise<void> {
    await retryWithin(HAND_OVER_LIMIT_MS, (signal) => this.#sharedClock.handOver(signal)).catch((error) =>
      this.#context.settings.consumer.warn(error),
    );
  }

  get #mayContinue(): boolean {
    return !this.#member.mustPoll && !this.#context.signal.aborted;
  }

  async #assign(assignment: TopicPartition[]): Promise<void> {
    const keys = assignment.map(keyOf);
    if (keys.length === this.#tasks.size && keys.every((key) => this.#tasks.has(key))) return;
    await this.#context.topics.checkUnchanged();
    await this.#handOver();
    await this.#state.assign(assignment);
    this.#tasks = new Map(keys.map((key) => [key, this.#tasks.get(key) ?? false]));
    // The new tasks' last owners may have shared later times than this instance has read.
    this.#upkeepAtMs = 0;
    this.#context.settings.consumer.onAssignment(assignment);
  }

  async #upkeep(assignment: readonly TopicPartition[]): Promise<void> {
    if (performance.now() < this.#upkeepAtMs) return;
    await this.#context.topics.checkUnchanged();
    await this.#clock.tick(assignment);
    await this.#sharedClock.tick(assignment);
    await this.#state.removeUnused(performance.now());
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
