import type { TopicPartition } from '@highwater/protocol/portable';
import type { RecordBuffer } from './record-buffer.ts';
import type { SentRecord } from './types.ts';

/**
 * The outcome of a run of records: the first one's offset, which is -1 with `acks=0`, or why they failed. A record that
 * was placed again in a recreated topic has a whole `SentRecord`, since its partition may have changed.
 */
export type Outcome = number | Error | SentRecord;

/**
 * Settles the promises of one batch's records, as `ProduceRequestResult` does in Kafka's Java client. They all follow a
 * single promise, whose callbacks run in the order in which they were added. So no other object is kept per record,
 * which spares the garbage collector from copying tens of thousands.
 */
export class Delivery {
  /** When `send` was called for the batch's first record. */
  readonly queuedMs: number;
  readonly #target: TopicPartition;
  readonly #buffer: RecordBuffer;
  readonly #endTask: () => void;
  readonly #decided: Promise<void>;
  #decide: () => void = () => {};
  /** The outcomes that are yet to be handed out. There are several only if the batch was split. */
  readonly #runs: { leftCount: number; outcome: Outcome }[] = [];
  /** The errors of the records that were taken out of the batch, by their places in it. No run counts these. */
  #refused: Map<number, Error> | undefined;
  #recordCount = 0;
  #settledCount = 0;
  #reportedCount = 0;
  #heldBytes = 0;

  constructor(target: TopicPartition, buffer: RecordBuffer, queuedMs: number) {
    this.queuedMs = queuedMs;
    this.#target = target;
    this.#buffer = buffer;
    this.#endTask = buffer.begin();
    this.#decided = new Promise((resolve) => {
      this.#decide = resolve;
    });
  }

  /** Makes the promise of the batch's newest record. The record's `heldBytes` are freed when the batch settles. */
  follow(heldBytes: number): Promise<SentRecord> {
    this.#count(heldBytes);
    return this.#decided.then(this.#next);
  }

  /**
   * Like `follow`, for a record that has a promise already. Chaining two promises would let later records settle first.
   */
  forward(heldBytes: number, resolve: (sent: SentRecord) => void, reject: (error: Error) => void): void {
    this.#count(heldBytes);
    void this.#decided.then(() => {
      try {
        resolve(this.#next());
      } catch (error) {
        reject(error as Error);
      }
    });
  }

  /** Takes the outcome of the next `recordCount` records. The promises settle once all have one. */
  report(recordCount: number, outcome: Outcome): void {
    this.#runs.push({ leftCount: recordCount, outcome });
    this.#reportedCount += recordCount;
    this.#decideIfComplete();
  }

  /** Fails some of the records that have no outcome yet. An index counts only such records, from 0. */
  refuse(errors: ReadonlyMap<number, Error>): void {
    this.#refused ??= new Map();
    for (let place = 0, index = -this.#reportedCount; place < this.#recordCount; place++) {
      const error = this.#refused.has(place) ? undefined : errors.get(index++);
      if (error) this.#refused.set(place, error);
    }
    this.#decideIfComplete();
  }

  #decideIfComplete(): void {
    if (this.#reportedCount + (this.#refused?.size ?? 0) < this.#recordCount) return;
    this.#decide();
    this.#buffer.free(this.#heldBytes, this.#recordCount);
    void this.#decided.then(this.#endTask);
  }

  #count(heldBytes: number): void {
    this.#recordCount++;
    this.#heldBytes += heldBytes;
  }

  readonly #next = (): SentRecord => {
    const refusal = this.#refused?.get(this.#settledCount++);
    if (refusal) throw refusal;
    const run = this.#runs[0] as { leftCount: number; outcome: Outcome };
    const { outcome } = run;
    if (--run.leftCount === 0) this.#runs.shift();
    if (typeof outcome !== 'number') {
      if (outcome instanceof Error) throw outcome;
      return outcome;
    }
    if (outcome !== -1) run.outcome = outcome + 1;
    return { topic: this.#target.topic, partition: this.#target.partition, offset: outcome };
  };
}
