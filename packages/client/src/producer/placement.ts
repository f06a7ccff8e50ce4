import {
  HighwaterError,
  messageOf,
  type NewRecord,
  partitionForKey,
  toFailure,
} from '@highwater/protocol/portable';
import { isWholeNumber, notAsync } from '../checks.ts';
import type { Connection } from '../connection.ts';
import { DeliveryError } from '../errors.ts';
import { isRetriable, retryFor } from '../retry.ts';
import { timedOut } from './lane.ts';
import type { ProducerSettings } from './settings.ts';
import type { SentRecord } from './types.ts';

export interface TopicShape {
  readonly topicId: string;
  readonly partitionCount: number;
  readonly maxMessageBytes: number;
}

/** The partition that a record names, or else the user's partitioner bound to it, if there is one. */
export type PartitionChoice = number | ((partitionCount: number) => number | undefined) | undefined;

/** A record that has no partition yet. */
export interface UnplacedRecord {
  readonly bytes: NewRecord;
  readonly choice: PartitionChoice;
  /** Counts the producer's calls of `send`. */
  readonly sendNumber: number;
  readonly queuedMs: number;
  /** What it counts against `bufferMemory`. */
  readonly heldBytes: number;
}

/** A record whose promise exists already. */
export interface WaitingRecord {
  readonly record: UnplacedRecord;
  resolve(sent: SentRecord): void;
  reject(error: Error): void;
}

/** Where placed records go. */
export interface PlacementTarget {
  place(waiting: WaitingRecord, partition: number): void;
  fail(waiting: WaitingRecord, error: Error): void;
  /** Sends no more, and once no request is out, passes `onRecalled` the records that were not acknowledged. */
  recall(onRecalled: (records: WaitingRecord[]) => void): Promise<void>;
}

/** Gives a topic's records their partitions, in order, holding them while it looks the topic up. */
export class Placement {
  shape: TopicShape = { topicId: '', partitionCount: 0, maxMessageBytes: 0 };
  readonly #connection: Connection;
  readonly #path: string;
  readonly #settings: ProducerSettings;
  readonly #target: PlacementTarget;
  readonly #waiting: WaitingRecord[] = [];
  #staleAtMs = 0;
  /** Set while the records are moved to a topic that was made anew. */
  #moving: Promise<void> | undefined;
  #turn = Math.floor(Math.random() * 2 ** 20);

  constructor(
    connection: Connection,
    topicPath: string,
    settings: ProducerSettings,
    target: PlacementTarget,
  ) {
    this.#connection = connection;
    this.#path = `${topicPath}/producers`;
    this.#settings = settings;
    this.#target = target;
  }

  /** The record's partition, or undefined if it must wait for the topic to be looked up. Throws if it can have none. */
  placeNow(record: UnplacedRecord): number | undefined {
    const { choice, queuedMs } = record;
    const isKnown =
      queuedMs < this.#staleAtMs && !(typeof choice === 'number' && choice >= this.shape.partitionCount);
    return isKnown && this.#waiting.length === 0 ? this.#partitionOf(record) : undefined;
  }

  placeLater(waiting: WaitingRecord): void {
    if (this.#waiting.push(waiting) === 1) void this.#placeWaiting();
  }

  /** Creates a missing topic, where a write would. If it is another topic than before, the records start to move there. */
  async lookUp(leftMs: number): Promise<void> {
    const shape = await this.#connection.send<TopicShape>({
      method: 'POST',
      path: this.#path,
      field: 'partitionCount',
      timeoutMs: Math.min(leftMs, this.#connection.timeoutMs),
    });
    if (this.#moving) return;
    if (this.shape.topicId === '' || this.shape.topicId === shape.topicId) this.#adopt(shape);
    else this.#moveTo(shape);
  }

  #adopt(shape: TopicShape): void {
    this.shape = shape;
    this.#staleAtMs = performance.now() + this.#settings.metadataMaxAgeMs;
  }

  /** The new topic may have another number of partitions, so every key's partition must be worked out again. */
  #moveTo(shape: TopicShape): void {
    this.#staleAtMs = 0;
    this.#moving = this.#target.recall((records) => {
      this.#moving = undefined;
      this.#adopt(shape);
      this.#placeAll(records);
    });
  }

  async #placeWaiting(): Promise<void> {
    for (let oldest = this.#waiting[0]; oldest; oldest = this.#waiting[0]) {
      const { queuedMs } = oldest.record;
      try {
        const leftMs = this.#deadlineOf(oldest) - performance.now();
        const onRetry = (error: HighwaterError): void => this.#settings.noteDelay(error, queuedMs);
        await retryFor(leftMs, (leftMs) => this.lookUp(leftMs), onRetry);
      } catch (error) {
        // With an older shape to go by, the records fail in their lanes, after those sent before them.
        if (this.shape.partitionCount === 0) {
          this.#giveUp(error, Math.max(this.#deadlineOf(oldest), performance.now()));
          continue;
        }
      }
      while (this.#moving) await this.#moving;
      this.#placeAll(this.#waiting.splice(0));
    }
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

  #giveUp(cause: unknown, byMs: number): void {
    const mayPass = isRetriable(cause);
    const error = new DeliveryError(mayPass ? timedOut(cause) : toFailure(cause), false);
    for (const waiting of this.#waiting.splice(0)) {
      // A second's grace lets records that were sent together fail together.
      if (mayPass && this.#deadlineOf(waiting) > byMs + 1_000) this.#waiting.push(waiting);
      else this.#target.fail(waiting, error);
    }
  }

  #partitionOf({ choice, bytes: { key } }: UnplacedRecord): number {
    const count = this.shape.partitionCount;
    const chosen =
      (typeof choice === 'function' ? askPartitioner(choice, count) : choice) ??
      (key ? partitionForKey(key, count) : this.#turn++ % count);
    if (isWholeNumber(chosen) && chosen < count) return chosen;
    throw new HighwaterError(
      'UNKNOWN_TOPIC_OR_PARTITION',
      `The record's partition is ${chosen}, and the topic has partitions 0 to ${count - 1}.`,
    );
  }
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
