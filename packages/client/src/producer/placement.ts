import { HighwaterError, messageOf, type NewRecord, partitionForKey, toFailure } from '@highwater/protocol';
import { isWholeNumber } from '../checks.ts';
import type { Connection } from '../connection.ts';
import { DeliveryError } from '../errors.ts';
import { isRetriable, retryFor } from '../retry.ts';
import { timedOut } from './lane.ts';
import type { ProducerSettings } from './settings.ts';

export interface TopicShape {
  readonly partitionCount: number;
  readonly maxMessageBytes: number;
}

/** A record that has no partition yet. */
export interface UnplacedRecord {
  readonly bytes: NewRecord;
  readonly partition: number | undefined;
  readonly choose: ((partitionCount: number) => number | undefined) | undefined;
  readonly queuedMs: number;
  /** What it counts against `bufferMemory`. */
  readonly heldBytes: number;
}

export interface WaitingRecord {
  readonly record: UnplacedRecord;
  place(partition: number): void;
  fail(error: unknown): void;
}

/** Gives a topic's records their partitions, in order, holding them while it looks the topic up. */
export class Placement {
  shape: TopicShape = { partitionCount: 0, maxMessageBytes: 0 };
  readonly #connection: Connection;
  readonly #path: string;
  readonly #settings: ProducerSettings;
  readonly #waiting: WaitingRecord[] = [];
  #staleAtMs = 0;
  #turn = Math.floor(Math.random() * 2 ** 20);

  constructor(connection: Connection, topicPath: string, settings: ProducerSettings) {
    this.#connection = connection;
    this.#path = `${topicPath}/producers`;
    this.#settings = settings;
  }

  /** The record's partition, or undefined if it must wait for the topic to be looked up. */
  placeNow(record: UnplacedRecord): number | undefined {
    const isKnown = record.queuedMs < this.#staleAtMs && (record.partition ?? 0) < this.shape.partitionCount;
    return isKnown && this.#waiting.length === 0 ? this.#partitionOf(record) : undefined;
  }

  placeLater(waiting: WaitingRecord): void {
    if (this.#waiting.push(waiting) === 1) void this.#placeWaiting();
  }

  /** Creates a missing topic, where a write would. */
  async lookUp(leftMs: number): Promise<TopicShape> {
    this.shape = await this.#connection.send<TopicShape>({
      method: 'POST',
      path: this.#path,
      field: 'partitionCount',
      timeoutMs: Math.min(leftMs, this.#connection.timeoutMs),
    });
    this.#staleAtMs = performance.now() + this.#settings.metadataMaxAgeMs;
    return this.shape;
  }

  async #placeWaiting(): Promise<void> {
    for (let oldest = this.#waiting[0]; oldest; oldest = this.#waiting[0]) {
      try {
        await retryFor(this.#deadlineOf(oldest) - performance.now(), (leftMs) => this.lookUp(leftMs));
      } catch (error) {
        // With an older shape to go by, the records fail in their lanes, after those sent before them.
        if (this.shape.partitionCount === 0) {
          this.#giveUp(error, Math.max(this.#deadlineOf(oldest), performance.now()));
          continue;
        }
      }
      for (const waiting of this.#waiting.splice(0)) {
        try {
          waiting.place(this.#partitionOf(waiting.record));
        } catch (error) {
          waiting.fail(error);
        }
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
      else waiting.fail(error);
    }
  }

  #partitionOf({ partition, choose, bytes: { key } }: UnplacedRecord): number {
    const count = this.shape.partitionCount;
    const chosen =
      partition ??
      askPartitioner(choose, count) ??
      (key ? partitionForKey(key, count) : this.#turn++ % count);
    if (isWholeNumber(chosen) && chosen < count) return chosen;
    throw new HighwaterError(
      'UNKNOWN_TOPIC_OR_PARTITION',
      `The record's partition is ${chosen}, and the topic has partitions 0 to ${count - 1}.`,
    );
  }
}

function askPartitioner(choose: UnplacedRecord['choose'], partitionCount: number): number | undefined {
  try {
    return choose?.(partitionCount);
  } catch (cause) {
    if (cause instanceof HighwaterError) throw cause;
    throw new HighwaterError('INVALID_RECORD', `The partitioner threw: ${messageOf(cause)}`, { cause });
  }
}
