import { HighwaterError, messageOf, partitionForKey, toFailure } from '@highwater/protocol';
import { isWholeNumber } from '../checks.ts';
import type { Connection } from '../connection.ts';
import { DeliveryError } from '../errors.ts';
import { isRetriable, retryFor } from '../retry.ts';
import { type PendingRecord, rejectRecord, timedOut } from './lane.ts';

export interface TopicShape {
  readonly partitionCount: number;
  readonly maxMessageBytes: number;
}

/** Gives a topic's records their partitions, in order, holding them while it looks the topic up. */
export class Placement {
  shape: TopicShape = { partitionCount: 0, maxMessageBytes: 0 };
  readonly #connection: Connection;
  readonly #path: string;
  readonly #maxAgeMs: number;
  readonly #onPlaced: (record: PendingRecord, partition: number) => void;
  readonly #waiting: PendingRecord[] = [];
  #staleAtMs = 0;
  #turn = Math.floor(Math.random() * 2 ** 20);

  constructor(
    connection: Connection,
    topicPath: string,
    maxAgeMs: number,
    onPlaced: (record: PendingRecord, partition: number) => void,
  ) {
    this.#connection = connection;
    this.#path = `${topicPath}/producers`;
    this.#maxAgeMs = maxAgeMs;
    this.#onPlaced = onPlaced;
  }

  add(record: PendingRecord): void {
    const isKnown = record.queuedMs < this.#staleAtMs && (record.partition ?? 0) < this.shape.partitionCount;
    if (isKnown && this.#waiting.length === 0) this.#place(record);
    else if (this.#waiting.push(record) === 1) void this.#placeWaiting();
  }

  /** Creates a missing topic, where a write would. */
  async lookUp(leftMs: number): Promise<TopicShape> {
    this.shape = await this.#connection.send<TopicShape>({
      method: 'POST',
      path: this.#path,
      field: 'partitionCount',
      timeoutMs: Math.min(leftMs, this.#connection.timeoutMs),
    });
    this.#staleAtMs = performance.now() + this.#maxAgeMs;
    return this.shape;
  }

  async #placeWaiting(): Promise<void> {
    for (let oldest = this.#waiting[0]; oldest; oldest = this.#waiting[0]) {
      try {
        await retryFor(oldest.deadlineMs - performance.now(), (leftMs) => this.lookUp(leftMs));
      } catch (error) {
        // With an older shape to go by, the records fail in their lanes, after those sent before them.
        if (this.shape.partitionCount === 0) {
          this.#giveUp(error, Math.max(oldest.deadlineMs, performance.now()));
          continue;
        }
      }
      for (const record of this.#waiting.splice(0)) this.#place(record);
    }
  }

  #giveUp(cause: unknown, byMs: number): void {
    const mayPass = isRetriable(cause);
    const error = new DeliveryError(mayPass ? timedOut(cause) : toFailure(cause), false);
    for (const record of this.#waiting.splice(0)) {
      // A second's grace lets records that were sent together fail together.
      if (mayPass && record.deadlineMs > byMs + 1_000) this.#waiting.push(record);
      else rejectRecord(record, error);
    }
  }

  #place(record: PendingRecord): void {
    try {
      this.#onPlaced(record, this.#partitionOf(record));
    } catch (cause) {
      const isOurs = cause instanceof HighwaterError;
      rejectRecord(
        record,
        isOurs
          ? cause
          : new HighwaterError('INVALID_RECORD', `The partitioner threw: ${messageOf(cause)}`, { cause }),
      );
    }
  }

  #partitionOf({ partition, choose, encoded: { key } }: PendingRecord): number {
    const count = this.shape.partitionCount;
    const chosen = partition ?? choose?.(count) ?? (key ? partitionForKey(key, count) : this.#turn++ % count);
    if (isWholeNumber(chosen) && chosen < count) return chosen;
    throw new HighwaterError(
      'UNKNOWN_TOPIC_OR_PARTITION',
      `The record's partition is ${chosen}, and the topic has partitions 0 to ${count - 1}.`,
    );
  }
}
