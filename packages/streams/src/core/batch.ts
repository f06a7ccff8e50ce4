import type { PartitionOffset, TopicPartition } from '@highwater/client';
import { type EncodedRecord, keyOf, type WireRecord } from '@highwater/client/internal';
import { getOrInsert } from '@highwater/runtime';
import { claimStore } from './aggregation.ts';
import { ProcessingError, StateError } from './errors.ts';
import { type Change, type Changes, PendingStore } from './pending-store.ts';
import type { Placement } from './placement.ts';
import type { CommittedState, Scope, SubTopology } from './plan.ts';
import type { Fallback, Output, Refusals, Unit } from './refusals.ts';
import { afterEvent, closeWindows, migrateFutureTime, type StreamTime } from './stream-time.ts';
import { closedTimesOf, expiredKeys, hasExpiredKeys, type Timer } from './timer.ts';
import type { LateRecord } from './types.ts';
import { closedWindowKeys } from './windows.ts';

/** The most records that a broker takes in one request. A request may have twice as many headers. */
const MAX_RECORDS = 100_000;
/** An upper bound on the bytes that a stored batch adds to a record, and that a request adds to a changelog entry. */
const FRAMING_BYTES = 128;
/** An upper bound on a shared time's bytes in a request, with the names of two topics. */
const SHARED_TIME_BYTES = 800;

/** A batch takes this many expiries, and one more for each entry that its records made. That bounds its memory. */
const BASE_EXPIRIES = 5000;

/** A record begins in a batch that is at most half full, so one that pauses at this share has room for its last step. */
const PAUSE_SHARE = 0.25;

/** What a batch needs to know of the topology, the committed state and the topics. */
export interface BatchContext {
  readonly nowMs: number;
  readonly maxBytes: number;
  /** The application's id, if tracing is on. */
  readonly tracedAs?: string | undefined;
  readonly refusals?: Refusals;
  subTopology(topic: string): SubTopology;
  committed(partition: TopicPartition): CommittedState;
  placementOf(topic: string): Placement;
  maxMessageBytes(topic: string): number;
  /** Whether the topic is compacted, and so refuses a record with no key. */
  needsKeys(topic: string): boolean;
  /** The time that was last shared for one partition of a time source. */
  sharedTimeOf(partition: TopicPartition): StreamTime;
  /** The stream time of each of the timer's inputs, if that is known yet. */
  streamTimesOf(timer: Timer): readonly number[] | undefined;
}

/** Unless the unit is `'taken'` or has paused, all its effects are undone. After `'full'`, it belongs in the next batch. */
export type Outcome = 'taken' | 'full' | ProcessingError;

/** An expired entry of a state store, which is run or else skipped. */
export interface DueExpiry {
  readonly id: string;
  run(): Outcome;
  /** Deletes the entry with no result, after `run` has failed. */
  skip(): void;
}

class TooLargeError extends RangeError {}

/**
 * Collects the outputs, state changes and input offsets of one transaction. They exist only in this object until the
 * transaction commits, so a batch that is dropped leaves no trace.
 */
export class Batch {
  readonly outputs: Output[] = [];
  readonly late: LateRecord[] = [];
  /** The name of a join, for each record that it dropped. */
  readonly dropped: string[] = [];
  /** The new times of time sources, by the `keyOf` their partitions. */
  readonly sharedTimes = new Map<string, StreamTime>();
  /** Whether the last record is done only in part. The batch then takes no more records. */
  isPaused = false;
  readonly #context: BatchContext;
  readonly #stores = new Map<string, PendingStore>();
  readonly #offsets = new Map<string, PartitionOffset>();
  /** The actions that undo the state changes of the unit that is being processed. */
  readonly #undo: (() => void)[] = [];
  readonly #scope: Scope;
  readonly #placements = new Map<string, Placement>();
  #unit: Unit = '';
  #isStateless = false;
  #hasUnits = false;
  #fullnessBeforeUnit = 0;
  #expiriesLeft: number | undefined;
  #lastTaken: PartitionOffset | undefined;
  #size = { bytes: 0, records: 0 };

  constructor(context: BatchContext) {
    this.#context = context;
    this.#scope = {
      origin: { topic: '', partition: 0, offset: 0 },
      nowMs: context.nowMs,
      writtenMs: context.nowMs,
      partition: 0,
      tracedAs: context.tracedAs,
      state: (topic, partition = this.#scope.partition) => this.#store({ topic, partition }),
      committed: (topic, partition) => context.committed({ topic, partition }),
      placementOf: (topic) => getOrInsert(this.#placements, topic, () => context.placementOf(topic)),
      send: (topic, record, headerCount, fallback) => this.#send(topic, record, headerCount, fallback),
      reportLate: (record) => this.late.push(record),
      countDropped: (join) => this.dropped.push(join),
      pauseIfLarge: () => (this.isPaused = this.#fullness - this.#fullnessBeforeUnit > PAUSE_SHARE),
      shareEventTime: (eventMs) => this.#shareEventTime(eventMs),
    };
  }

  get changes(): Changes[] {
    return [...this.#stores.values()].filter(({ entries }) => entries.size > 0);
  }

  /** The next offset to read, for each partition from which the batch took a record. */
  get offsets(): PartitionOffset[] {
    return [...this.#offsets.values()];
  }

  /**
   * Prepares a task's state stores, and must be called before the task's records are added. `streamTimeOf` gives the
   * stream time of a changelog partition that comes after a repartition, and keeps its own time.
   */
  open(
    { topic, partition }: TopicPartition,
    streamTimeOf: (changelog: TopicPartition) => number | undefined,
  ): void {
    for (const operator of this.#context.subTopology(topic).operators) {
      const changelog = { topic: operator.changelog, partition };
      const store = this.#store(changelog);
      claimStore(operator, store);
      const { timer, windows } = operator;
      if (timer) {
        for (const [input, timeMs] of this.#context.streamTimesOf(timer)?.entries() ?? [])
          closeWindows(store, timeMs, timer.graceMs, input);
        // This keeps room for `finish`.
        if (timer.results?.source.isShared) this.#grow(SHARED_TIME_BYTES, 1);
      } else if (windows) {
        migrateFutureTime(store, this.#context.nowMs, windows.sizeMs, windows.graceMs);
        const timeMs = streamTimeOf(changelog);
        // A time in the future was read before `migrateFutureTime` corrected it, and must not close windows.
        if (timeMs !== undefined && timeMs <= this.#context.nowMs)
          closeWindows(store, timeMs, windows.graceMs);
      }
    }
  }

  /** Runs a record through its sub-topology. */
  add(record: WireRecord): Outcome {
    // Half of the batch is kept for closed windows, which must be deleted as fast as records open them.
    if (this.#hasUnits && this.#fullness > 0.5) return 'full';
    const subTopology = this.#context.subTopology(record.topic);
    const scope = this.#scope;
    scope.origin = record;
    this.#isStateless = subTopology.operators.length + subTopology.joinedTotals.size === 0;
    const outcome = this.#attempt(record, record.partition, subTopology.process);
    if (outcome !== 'taken') this.isPaused = false;
    else if (this.isPaused) {
      this.pass({ ...record, offset: record.offset - 1 });
      return 'full';
    } else this.pass(record);
    return typeof outcome === 'string' ? outcome : new ProcessingError(record, scope.origin, outcome.error);
  }

  /** Moves the batch's input offset past the record, whether the record was processed or skipped. */
  pass({ topic, partition, offset }: PartitionOffset): void {
    if (this.#lastTaken?.topic !== topic || this.#lastTaken.partition !== partition) {
      this.#lastTaken = { topic, partition, offset };
      this.#offsets.set(keyOf(this.#lastTaken), this.#lastTaken);
    }
    this.#lastTaken.offset = offset + 1;
    this.#hasUnits = true;
  }

  /** Lists the task's expired entries, oldest first, after its records are added. What is not run stays for later. */
  *expiries({ topic, partition }: TopicPartition): Iterable<DueExpiry> {
    this.#expiriesLeft ??= BASE_EXPIRIES + Math.floor(this.#size.records);
    for (const { changelog, timer } of this.#context.subTopology(topic).operators) {
      if (!timer || this.#expiriesLeft === 0) continue;
      const store = this.#store({ topic: changelog, partition });
      // The keys are listed first, since the caller may wait between two, and the store changes.
      const keys: string[] = [];
      for (const key of expiredKeys(timer, store)) if (keys.push(key) === this.#expiriesLeft) break;
      this.#expiriesLeft -= keys.length;
      for (const key of keys) yield this.#due(timer, store, key);
    }
  }

  /** Deletes as many closed windows as there is room for, and shares how far the task's results have come. */
  finish({ topic, partition }: TopicPartition): void {
    for (const { changelog, timer, windows } of this.#context.subTopology(topic).operators) {
      const store = this.#store({ topic: changelog, partition });
      if (windows) this.#purge(store);
      if (!timer?.results?.source.isShared || hasExpiredKeys(timer, store)) continue;
      const shared = this.#context.sharedTimeOf(store);
      const seenMs = timer.results.earliestMs(closedTimesOf(timer, store));
      if (seenMs > shared.seenMs) this.sharedTimes.set(keyOf(store), { ...shared, seenMs });
    }
  }

  get #fullness(): number {
    return Math.max(this.#size.bytes / this.#context.maxBytes, this.#size.records / MAX_RECORDS);
  }

  /** This runs for every record, so it makes no closure and no array. */
  #attempt<Taken extends Unit>(
    unit: Taken,
    partition: number,
    work: (unit: Taken, scope: Scope) => void,
  ): 'taken' | 'full' | { error: unknown } {
    const outputCount = this.outputs.length;
    const lateCount = this.late.length;
    const droppedCount = this.dropped.length;
    const { bytes, records } = this.#size;
    this.#unit = unit;
    this.#fullnessBeforeUnit = this.#fullness;
    this.#scope.writtenMs = this.#scope.nowMs;
    this.#scope.partition = partition;
    if (this.#undo.length > 0) this.#undo.length = 0;
    try {
      work(unit, this.#scope);
      this.#context.refusals?.checkUnit(unit);
    } catch (error) {
      if (error instanceof StateError) throw error;
      for (const undo of this.#undo.reverse()) undo();
      this.outputs.length = outputCount;
      this.late.length = lateCount;
      this.dropped.length = droppedCount;
      this.#size = { bytes, records };
      return error instanceof TooLargeError && this.#hasUnits ? 'full' : { error };
    }
    this.#hasUnits = true;
    return 'taken';
  }

  #due(timer: Timer, store: PendingStore, key: string): DueExpiry {
    const id = `${keyOf(store)} ${key}`;
    const expiry = timer.expiry(key, store, store.partition);
    const remove = (): void => {
      for (const stale of expiry.keys) store.delete(stale);
    };
    const run = (): Outcome => {
      this.#isStateless = false;
      const outcome = this.#attempt(id, store.partition, () => {
        remove();
        expiry.emit(this.#scope);
      });
      return typeof outcome === 'string' ? outcome : expiry.failure(outcome.error);
    };
    const skip = (): void => {
      remove();
      this.#hasUnits = true;
    };
    return { id, run, skip };
  }

  /** Deletes windows that earlier batches closed, and that have no final result. */
  #purge(store: PendingStore): void {
    for (const key of closedWindowKeys(this.#context.committed(store))) {
      const bytes = entryBytes(store.topic, key);
      if (this.#size.records >= MAX_RECORDS || this.#size.bytes + bytes > this.#context.maxBytes) return;
      this.#grow(bytes, 1);
      store.restore(key, null);
    }
  }

  #shareEventTime(eventMs: number): void {
    const { origin, writtenMs } = this.#scope;
    const key = keyOf(origin);
    const pending = this.sharedTimes.get(key);
    const before = pending ?? this.#context.sharedTimeOf(origin);
    const after = afterEvent(before, eventMs, writtenMs, Number.POSITIVE_INFINITY);
    if (after === before) return;
    if (!pending) this.#grow(SHARED_TIME_BYTES, 1);
    this.sharedTimes.set(key, after);
    this.#undo.push(() => (pending ? this.sharedTimes.set(key, pending) : this.sharedTimes.delete(key)));
  }

  #send(topic: string, record: EncodedRecord, headerCount: number, fallback?: Fallback): void {
    if (fallback && this.#context.refusals?.needsFallback(topic, fallback)) {
      this.#send(topic, fallback.encode(), headerCount);
      return;
    }
    this.#checkFits(topic, record.storedBytes);
    // The broker would refuse the whole transaction, and could not say which input was at fault.
    if (record.keyBytes === null && this.#context.needsKeys(topic))
      throw new TypeError(`It makes a record with no key for "${topic}", which is compacted.`);
    const output = { topic, record, unit: this.#unit, isIndependent: this.#isStateless, fallback };
    this.#context.refusals?.checkOutput(output);
    this.#grow(record.requestBytes + topic.length + '"topic":"",'.length, Math.max(1, headerCount / 2));
    this.outputs.push(output);
  }

  #store(partition: TopicPartition): PendingStore {
    return getOrInsert(
      this.#stores,
      keyOf(partition),
      () => new PendingStore(partition, this.#context.committed(partition), this.#beforeChange),
    );
  }

  readonly #beforeChange = (store: PendingStore, key: string, from: Change, to: Change): void => {
    if (typeof to === 'string') this.#checkFits(store.topic, Buffer.byteLength(key) + Buffer.byteLength(to));
    const added = Number(to !== undefined) - Number(from !== undefined);
    this.#grow((added && added * entryBytes(store.topic, key)) + quotedBytes(to) - quotedBytes(from), added);
    this.#undo.push(() => store.restore(key, from));
  };

  #checkFits(topic: string, bytes: number): void {
    const maxBytes = this.#context.maxMessageBytes(topic);
    if (bytes + FRAMING_BYTES <= maxBytes) return;
    throw new RangeError(
      `It makes a record of ${bytes + FRAMING_BYTES} bytes for "${topic}", whose max.message.bytes is ${maxBytes}.`,
    );
  }

  #grow(bytes: number, records: number): void {
    this.#size.bytes += bytes;
    this.#size.records += records;
    if (this.#fullness <= 1) return;
    throw new TooLargeError(
      `Its results do not fit in a transaction of ${this.#context.maxBytes} bytes (maxTransactionBytes) and ${MAX_RECORDS} records.`,
    );
  }
}

function entryBytes(topic: string, key: string): number {
  return FRAMING_BYTES + topic.length + Buffer.byteLength(JSON.stringify(key));
}

/** JSON has no control characters but tabs and line ends, so quoting it at most doubles it. */
function quotedBytes(json: Change): number {
  return json ? 2 * Buffer.byteLength(json) : 0;
}
