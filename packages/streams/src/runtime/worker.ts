import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Admin, HighwaterError, type TopicPartition } from '@highwater/client';
import { type Connection, keyOf, type WireRecord } from '@highwater/client/internal';
import { Batch } from '../core/batch.ts';
import { placeOf } from '../core/errors.ts';
import { type Plan, type Stage, stateTopicsOf } from '../core/plan.ts';
import type { LateRecord } from '../core/types.ts';
import { LocalState, settleAll } from './local-state.ts';
import { callsForRejoin, Member } from './member.ts';
import type { Settings, StreamsStats } from './settings.ts';
import { StreamClock } from './stream-clock.ts';
import type { Topics } from './topics.ts';

const UPKEEP_INTERVAL_MS = 500;
/** How long records may keep heartbeats waiting. */
const TURN_MS = 50;

export interface WorkerContext {
  readonly plan: Plan;
  readonly settings: Settings;
  readonly connection: Connection;
  readonly admin: Admin;
  readonly topics: Topics;
  readonly signal: AbortSignal;
  readonly stats: StreamsStats;
}

interface Progress {
  count: number;
  skipped: number;
  /** Ends the instance, once the records before it are committed. */
  failure?: { error: unknown };
}

/** Turns each poll into one transaction. */
export class Worker {
  readonly #context: WorkerContext;
  readonly #member: Member;
  readonly #state: LocalState;
  readonly #clock: StreamClock;
  /** Whether each task that it has, by its `keyOf`, has been restored. */
  #tasks = new Map<string, boolean>();
  #maxRecords: number;
  #upkeepAtMs = 0;

  constructor(context: WorkerContext) {
    const { plan, settings, connection, admin, topics, signal } = context;
    this.#context = context;
    this.#member = new Member(plan, connection, settings.consumer);
    this.#state = new LocalState(plan, topics, connection, settings.stateDir, signal);
    this.#clock = new StreamClock(plan, admin, this.#state);
    this.#maxRecords = settings.maxPollRecords;
  }

  async step(): Promise<void> {
    const { records, assignment } = await this.#member
      .poll(this.#maxRecords, this.#context.signal)
      .catch((error) => {
        if (callsForRejoin(error)) this.#member.rewind();
        throw error;
      });
    let isWhole = false;
    try {
      isWhole = await this.#handle(records, assignment);
    } finally {
      if (!isWhole) this.#member.rewind();
    }
  }

  async close(): Promise<void> {
    await this.#member.leave();
    await this.#state.close();
  }

  /** Resolves to whether all the records are committed. */
  async #handle(records: readonly WireRecord[], assignment: TopicPartition[]): Promise<boolean> {
    const { topics, stats } = this.#context;
    await this.#assign(assignment);
    await this.#upkeep(assignment);
    const isFirst = ({ topic, partition }: WireRecord, index: number): boolean =>
      records[index - 1]?.partition !== partition || records[index - 1]?.topic !== topic;
    const busy = new Set(records.filter(isFirst).map(keyOf));
    const tasks = assignment.filter(
      (task) =>
        stateTopicsOf(this.#stageOf(task.topic)).length > 0 &&
        (busy.has(keyOf(task)) ||
          !this.#tasks.get(keyOf(task)) ||
          this.#clock.isAheadOf(task) ||
          this.#state.hasClosedWindows(task)),
    );
    if (tasks.length > 0) {
      // Before every batch: a partition can go to another instance and come back within one poll.
      const catchUp = this.#state.catchUp(tasks, records, (recordCount) => {
        stats.restored += recordCount;
        return this.#mayGoOn;
      });
      const [isCaughtUp] = await settleAll<unknown>([catchUp, topics.checkUnchanged()]);
      if (!isCaughtUp) return false;
    }
    const isWhole = await this.#transact(records, tasks);
    for (const task of tasks) this.#tasks.set(keyOf(task), true);
    return isWhole;
  }

  async #transact(records: readonly WireRecord[], tasks: readonly TopicPartition[]): Promise<boolean> {
    const { settings, topics, stats } = this.#context;
    const batch = new Batch({
      nowMs: Date.now(),
      maxBytes: settings.maxTransactionBytes,
      stage: (topic) => this.#stageOf(topic),
      committed: (partition) => this.#state.replica(partition).store,
      placementOf: (topic) => this.#state.placementOf(topic),
      maxMessageBytes: (topic) => topics.maxMessageBytesOf(topic),
      needsKeys: (topic) => topics.isCompactedOutput(topic),
    });
    for (const task of tasks) batch.open(task, (changelog) => this.#clock.streamTimeOf(task, changelog));
    const { count, skipped, failure } = await this.#process(records, batch);
    for (const task of tasks) batch.purge(task);
    for (const record of batch.late) await this.#reportLate(record);

    const isWhole = count === records.length;
    if (count > 0 || (isWhole && batch.changes.length > 0)) {
      const ends = await this.#member.commit(batch, isWhole ? undefined : batch.offsets);
      stats.processed += count;
      stats.skipped += skipped;
      stats.late += batch.late.length;
      await settleAll(
        ends.map(([changes, end]) => this.#state.replica(changes).applyCommitted(changes.entries, end)),
      );
    }
    if (failure) throw failure.error;
    // What is left over is read again, so it asks for about as much as fits.
    this.#maxRecords = isWhole
      ? Math.min(settings.maxPollRecords, Math.ceil(this.#maxRecords * 1.1))
      : count || 1;
    return isWhole;
  }

  async #process(records: readonly WireRecord[], batch: Batch): Promise<Progress> {
    const { onFailedRecord } = this.#context.settings;
    const progress: Progress = { count: 0, skipped: 0 };
    let turnEndsMs = performance.now() + TURN_MS;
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
      if (performance.now() < turnEndsMs) continue;
      await nextTurn();
      if (!this.#mayGoOn) break;
      turnEndsMs = performance.now() + TURN_MS;
    }
    return progress;
  }

  get #mayGoOn(): boolean {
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
      `The record at ${placeOf(record)} came too late for "${record.aggregation}": its window had closed. ` +
      'Lengthen graceMs, or take each such record with onLateRecord.';
    return consumer.warn(new HighwaterError('INVALID_TIMESTAMP', message));
  }

  #stageOf(topic: string): Stage {
    return this.#context.plan.stages.get(topic) as Stage;
  }
}
