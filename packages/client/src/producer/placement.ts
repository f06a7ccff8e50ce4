import {
  HighwaterError,
  MAX_PREVIEWED_VALUES,
  messageOf,
  type NewRecord,
  partitionForKey,
  toFailure,
  type WriteTarget,
} from '@highwater/protocol/portable';
import { isWholeNumber, notAsync } from '../checks.ts';
import type { Connection } from '../connection.ts';
import { DeliveryError } from '../errors.ts';
import { isRetriable, retryFor } from '../retry.ts';
import type { Topic } from '../topic.ts';
import { outsideTraces } from '../tracing/context.ts';
import type { ReadBack, TypedValue } from '../typed/read-back.ts';
import { timedOut } from './partition-accumulator.ts';
import type { ProducerSettings } from './settings.ts';
import type { SentRecord } from './types.ts';

/** The partition that a record names, or else the user's partitioner bound to it, if there is one. */
export type PartitionChoice = number | ((partitionCount: number) => number | undefined) | undefined;

/** A record that has no partition yet. */
export interface UnplacedRecord {
  readonly bytes: NewRecord;
  readonly choice: PartitionChoice;
  /** The typed topic that the value fits, if the value is its JSON. */
  readonly typedAs?: Topic | undefined;
  /** The record's sequence number among the producer's calls of `send`. */
  readonly sendNumber: number;
  readonly queuedMs: number;
  /** What the record counts against `bufferMemory`. */
  readonly heldBytes: number;
}

/** A record whose promise exists already. */
export interface WaitingRecord {
  readonly record: UnplacedRecord;
  resolve(sent: SentRecord): void;
  reject(error: Error): void;
}

/** The receiver of records once they have their partitions. */
export interface PlacementTarget {
  place(waiting: WaitingRecord, partition: number): void;
  fail(waiting: WaitingRecord, error: Error): void;
  /** Stops sending and, once no request is in flight, passes `onRecalled` the records that were not acknowledged. */
  recall(onRecalled: (records: WaitingRecord[]) => void): Promise<void>;
}

/**
 * Gives a topic's records their partitions, in order, and holds them while it fetches the topic's metadata or checks
 * what readers would get for a typed value. It does the work of `ProducerMetadata` and the partitioner in Kafka's Java
 * client.
 */
export class Placement {
  metadata: WriteTarget = { topicId: '', partitionCount: 0, maxMessageBytes: 0, convertsValues: false };
  readonly #connection: Connection;
  readonly #path: string;
  readonly #settings: ProducerSettings;
  readonly #target: PlacementTarget;
  readonly #readBack: ReadBack;
  readonly #waiting: WaitingRecord[] = [];
  #isPlacingWaiting = false;
  #staleAtMs = 0;
  /** This is set while the records are moved to a topic that was deleted and created again. */
  #moving: Promise<void> | undefined;
  #roundRobin = Math.floor(Math.random() * 2 ** 20);

  constructor(
    connection: Connection,
    topicPath: string,
    settings: ProducerSettings,
    readBack: ReadBack,
    target: PlacementTarget,
  ) {
    this.#readBack = readBack;
    this.#connection = connection;
    this.#path = `${topicPath}/producers`;
    this.#settings = settings;
    this.#target = target;
  }

  /**
   * Returns the record's partition, or undefined if it must wait. Throws if it can have no partition.
   */
  placeNow(record: UnplacedRecord): number | undefined {
    if (this.#waiting.length > 0 || this.#needsLookUp(record)) return undefined;
    const value = this.#readBack.convertsValues && typedValueOf(record);
    return value && !this.#readBack.fitsNow(value) ? undefined : this.#partitionOf(record);
  }

  placeLater(waiting: WaitingRecord): void {
    this.#waiting.push(waiting);
    if (!this.#isPlacingWaiting) void outsideTraces(() => this.#placeWaiting());
  }

  /**
   * Fetches the topic's metadata, which creates a missing topic where a write would. If the topic was recreated, the
   * unacknowledged records start to move to the new one.
   */
  async lookUp(leftMs: number): Promise<void> {
    const metadata = await this.#connection.send<WriteTarget>({
      method: 'POST',
      path: this.#path,
      field: 'partitionCount',
      timeoutMs: Math.min(leftMs, this.#connection.timeoutMs),
    });
    if (this.#moving) return;
    if (this.metadata.topicId === '' || this.metadata.topicId === metadata.topicId) this.#adopt(metadata);
    else this.#moveTo(metadata);
  }

  #needsLookUp({ choice, queuedMs }: UnplacedRecord): boolean {
    return (
      queuedMs >= this.#staleAtMs || (typeof choice === 'number' && choice >= this.metadata.partitionCount)
    );
  }

  #adopt(metadata: WriteTarget): void {
    this.metadata = metadata;
    this.#readBack.reset(metadata.convertsValues);
    this.#staleAtMs = performance.now() + this.#settings.metadataMaxAgeMs;
  }

  /** The new topic may have another number of partitions, so every key's partition must be worked out again. */
  #moveTo(metadata: WriteTarget): void {
    this.#staleAtMs = 0;
    this.#moving = this.#target.recall((records) => {
      this.#moving = undefined;
      this.#adopt(metadata);
      this.#placeAll(records);
    });
  }

  async #placeWaiting(): Promise<void> {
    this.#isPlacingWaiting = true;
    for (let oldest = this.#waiting[0]; oldest; oldest = this.#waiting[0]) {
      try {
        if (this.#waiting.some(({ record }) => this.#needsLookUp(record)))
          await this.#retry(oldest, (leftMs) => this.lookUp(leftMs));
      } catch (error) {
        // If older metadata exists, the records are placed by it, so that they fail after the records sent before them.
        if (this.metadata.partitionCount === 0) {
          this.#giveUp(error, oldest);
          continue;
        }
      }
      while (this.#moving) await this.#moving;
      if (this.#readBack.convertsValues) await this.#placeChecked(oldest);
      else this.#placeAll(this.#waiting.splice(0));
    }
    this.#isPlacingWaiting = false;
  }

  /** Places the first records that wait, but fails those whose values the typed topic's readers would refuse. */
  async #placeChecked(oldest: WaitingRecord): Promise<void> {
    const values = this.#waiting.slice(0, MAX_PREVIEWED_VALUES).map(({ record }) => typedValueOf(record));
    const typed = values.filter((value) => value !== undefined);
    try {
      const refusals = await this.#retry(oldest, (leftMs) => this.#readBack.check(typed, leftMs));
      while (this.#moving) await this.#moving;
      for (const [index, waiting] of this.#waiting.splice(0, values.length).entries()) {
        const value = values[index];
        const refusal = value && refusals.get(value);
        if (refusal) this.#target.fail(waiting, refusal);
        else this.#placeAll([waiting]);
      }
    } catch (error) {
      this.#giveUp(error, oldest);
    }
  }

  #retry<Result>(oldest: WaitingRecord, attempt: (leftMs: number) => Promise<Result>): Promise<Result> {
    const onRetry = (error: HighwaterError): void => this.#settings.noteDelay(error, oldest.record.queuedMs);
    return retryFor(this.#deadlineOf(oldest) - performance.now(), attempt, onRetry);
  }

  #placeAll(records: readonly WaitingRecord[]): void {
    for (const waiting of records) {
      try {
        this.#target.place(waiting, this.#partitionOf(waiting.record));
      } catch (error) {
        this.#target.fail(waiting, error as HighwaterError);
      }
    }
  }

  #deadlineOf({ record }: WaitingRecord): number {
    return record.queuedMs + this.#settings.deliveryTimeoutMs;
  }

  #giveUp(cause: unknown, oldest: WaitingRecord): void {
    const byMs = Math.max(this.#deadlineOf(oldest), performance.now());
    const isTransient = isRetriable(cause);
    const error = new DeliveryError(isTransient ? timedOut(cause) : toFailure(cause), false);
    for (const waiting of this.#waiting.splice(0)) {
      // A second's grace lets records that were sent together fail together.
      if (isTransient && this.#deadlineOf(waiting) > byMs + 1_000) this.#waiting.push(waiting);
      else this.#target.fail(waiting, error);
    }
  }

  #partitionOf({ choice, bytes: { key } }: UnplacedRecord): number {
    const count = this.metadata.partitionCount;
    const chosen =
      (typeof choice === 'function' ? askPartitioner(choice, count) : choice) ??
      (key ? partitionForKey(key, count) : this.#roundRobin++ % count);
    if (isWholeNumber(chosen) && chosen < count) return chosen;
    throw new HighwaterError(
      'UNKNOWN_TOPIC_OR_PARTITION',
      `The record's partition is ${chosen}, and the topic has partitions 0 to ${count - 1}.`,
    );
  }
}

function typedValueOf({ typedAs: topic, bytes: { value } }: UnplacedRecord): TypedValue | undefined {
  return topic && value ? { topic, json: value.toString() } : undefined;
}

function askPartitioner(
  choose: (partitionCount: number) => number | undefined,
  partitionCount: number,
): number | undefined {
  try {
    return notAsync(choose(partitionCount), 'It');
  } catch (cause) {
    if (cause instanceof HighwaterError) throw cause;
    throw new HighwaterError('INVALID_RECORD', `The partitioner threw: ${messageOf(cause)}`, { cause });
  }
}
