import type { PartitionOffset, TopicPartition } from '@highwater/client';
import { type EncodedRecord, keyOf, type WireRecord } from '@highwater/client/internal';
import { checkDefinition, closedWindowKeys } from './aggregation.ts';
import { ProcessingError, StateError } from './errors.ts';
import type { Placement } from './placement.ts';
import type { CommittedState, Scope, StateStore, SubTopology } from './plan.ts';
import { closeWindows, migrateFutureTime } from './stream-time.ts';
import type { LateRecord } from './types.ts';

/** The most records that a broker takes in one request. A request may have twice as many headers. */
const MAX_RECORDS = 100_000;
/** An upper bound on the bytes that a stored batch adds to a record, and that a request adds to a changelog entry. */
const FRAMING_BYTES = 128;

/** What a batch needs to know of the topology, the committed state and the topics. */
export interface BatchContext {
  readonly nowMs: number;
  readonly maxBytes: number;
  subTopology(topic: string): SubTopology;
  committed(partition: TopicPartition): CommittedState;
  placementOf(topic: string): Placement;
  maxMessageBytes(topic: string): number;
  /** Whether the topic is compacted, and so refuses a record with no key. */
  needsKeys(topic: string): boolean;
}

/** The changes to one partition of a changelog. A value of null deletes its key. */
export interface Changes extends TopicPartition {
  readonly entries: Map<string, string | null>;
}

class TooLargeError extends RangeError {}

/**
 * Collects the outputs, state changes and input offsets of one transaction. They exist only in this object until the
 * transaction commits, so a batch that is dropped leaves no trace.
 */
export class Batch {
  readonly outputs: { topic: string; record: EncodedRecord }[] = [];
  readonly late: LateRecord[] = [];
  readonly #context: BatchContext;
  readonly #stores = new Map<string, Changes & StateStore>();
  readonly #offsets = new Map<string, PartitionOffset>();
  /** The actions that undo the state changes of the record that is being processed. */
  readonly #undo: (() => void)[] = [];
  readonly #scope: Scope;
  readonly #placements = new Map<string, Placement>();
  #lastTaken: PartitionOffset | undefined;
  #size = { bytes: 0, records: 0 };

  constructor(context: BatchContext) {
    this.#context = context;
    this.#scope = {
      origin: { topic: '', partition: 0, offset: 0 },
      nowMs: context.nowMs,
      writtenMs: context.nowMs,
      partition: 0,
      state: (topic, partition = this.#scope.partition) => this.#store({ topic, partition }),
      committed: (topic, partition) => context.committed({ topic, partition }),
      placementOf: (topic) => this.#placementOf(topic),
      send: (topic, record, headerCount) => this.#send(topic, record, headerCount),
      reportLate: (record) => this.late.push(record),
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
   * stream time of a changelog partition that comes after a repartition.
   */
  open(
    { topic, partition }: TopicPartition,
    streamTimeOf: (changelog: TopicPartition) => number | undefined,
  ): void {
    for (const aggregation of this.#context.subTopology(topic).aggregations) {
      const changelog = { topic: aggregation.changelog, partition };
      const store = this.#store(changelog);
      checkDefinition(aggregation, store);
      if (!aggregation.windows) continue;
      const { sizeMs, graceMs } = aggregation.windows;
      migrateFutureTime(store, this.#context.nowMs, sizeMs, graceMs);
      const timeMs = streamTimeOf(changelog);
      // A time in the future was read before `migrateFutureTime` corrected it, and must not close windows.
      if (timeMs !== undefined && timeMs <= this.#context.nowMs) closeWindows(store, timeMs, graceMs);
    }
  }

  /**
   * Runs a record through its sub-topology. Unless the result is `'taken'`, all the record's effects are undone. After
   * `'full'`, the record belongs in the next batch.
   */
  add(record: WireRecord): 'taken' | 'full' | ProcessingError {
    // Half of the batch is kept for `purge`, which must delete windows as fast as records open them.
    if (this.#offsets.size > 0 && this.#fullness > 0.5) return 'full';
    const [outputCount, lateCount, { bytes, records }] = [this.outputs.length, this.late.length, this.#size];
    const scope = this.#scope;
    scope.origin = record;
    scope.writtenMs = scope.nowMs;
    scope.partition = record.partition;
    this.#undo.length = 0;
    try {
      this.#context.subTopology(record.topic).process(record, scope);
    } catch (error) {
      if (error instanceof StateError) throw error;
      for (const undo of this.#undo.reverse()) undo();
      this.outputs.length = outputCount;
      this.late.length = lateCount;
      this.#size = { bytes, records };
      if (error instanceof TooLargeError && this.#offsets.size > 0) return 'full';
      return new ProcessingError(record, scope.origin, error);
    }
    this.pass(record);
    return 'taken';
  }

  /** Moves the batch's input offset past the record, whether the record was processed or skipped. */
  pass({ topic, partition, offset }: PartitionOffset): void {
    if (this.#lastTaken?.topic !== topic || this.#lastTaken.partition !== partition) {
      this.#lastTaken = { topic, partition, offset };
      this.#offsets.set(keyOf(this.#lastTaken), this.#lastTaken);
    }
    this.#lastTaken.offset = offset + 1;
  }

  /** Deletes as many of the windows that earlier batches closed as there is room for. */
  purge({ topic, partition }: TopicPartition): void {
    for (const { changelog } of this.#context.subTopology(topic).aggregations) {
      const { entries } = this.#store({ topic: changelog, partition });
      for (const key of closedWindowKeys(this.#context.committed({ topic: changelog, partition }))) {
        const bytes = entryBytes(changelog, key);
        if (this.#size.records >= MAX_RECORDS || this.#size.bytes + bytes > this.#context.maxBytes) return;
        this.#grow(bytes, 1);
        entries.set(key, null);
      }
    }
  }

  get #fullness(): number {
    return Math.max(this.#size.bytes / this.#context.maxBytes, this.#size.records / MAX_RECORDS);
  }

  #placementOf(topic: string): Placement {
    if (!this.#placements.has(topic)) this.#placements.set(topic, this.#context.placementOf(topic));
    return this.#placements.get(topic) as Placement;
  }

  #send(topic: string, record: EncodedRecord, headerCount: number): void {
    this.#checkFits(topic, record.storedBytes);
    // The broker would refuse the whole transaction, and could not say which input was at fault.
    if (record.keyBytes === null && this.#context.needsKeys(topic))
      throw new TypeError(`It makes a record with no key for "${topic}", which is compacted.`);
    this.#grow(record.requestBytes + topic.length + '"topic":"",'.length, Math.max(1, headerCount / 2));
    this.outputs.push({ topic, record });
  }

  /** A state store that reads through to the committed state, and keeps its writes in the batch. */
  #store({ topic, partition }: TopicPartition): Changes & StateStore {
    const known = this.#stores.get(keyOf({ topic, partition }));
    if (known) return known;
    const committed = this.#context.committed({ topic, partition });
    const entries = new Map<string, string | null>();
    const get = (key: string): string | undefined => entries.get(key) ?? committed.get(key);
    const set = (key: string, json: string): void => {
      const previous = entries.get(key) ?? undefined;
      this.#checkFits(topic, Buffer.byteLength(key) + Buffer.byteLength(json));
      if (previous === undefined) this.#grow(entryBytes(topic, key) + quotedBytes(json), 1);
      else this.#grow(quotedBytes(json) - quotedBytes(previous), 0);
      entries.set(key, json);
      this.#undo.push(() => (previous === undefined ? entries.delete(key) : entries.set(key, previous)));
    };
    const store = { topic, partition, entries, get, set };
    this.#stores.set(keyOf(store), store);
    return store;
  }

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
function quotedBytes(json: string): number {
  return 2 * Buffer.byteLength(json);
}
