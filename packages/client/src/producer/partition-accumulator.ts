import { addToSequence, type Failure, type TopicPartition } from '@highwater/protocol/portable';
import { DeliveryError } from '../errors.ts';
import { backoffMs } from '../retry.ts';
import { Delivery, type Outcome } from './delivery.ts';
import { PendingBatch } from './pending-batch.ts';
import type { UnplacedRecord } from './placement.ts';
import type { RecordBuffer } from './record-buffer.ts';
import type { ProducerSettings } from './settings.ts';

const MAX_EPOCH = 0x7fff;
/** A batch times out with its oldest record, so no record joins a batch that has been due for this long. */
const MAX_JOIN_DELAY_MS = 1000;
const REFUSED_ON_RETRY =
  "The record's batch may be stored, and its retry was refused for one of its records.";

export function timedOut(cause: Failure | undefined): Failure {
  const message = `The record was not acknowledged within deliveryTimeoutMs. ${cause?.message ?? ''}`;
  return { code: 'REQUEST_TIMED_OUT', message: message.trim() };
}

/**
 * Queues one partition's batches and numbers them, as `RecordAccumulator` does for each partition in Kafka's Java
 * client. Only one batch is in flight at a time, so none can overtake another.
 */
export class PartitionAccumulator {
  readonly target: TopicPartition;
  inFlight = false;
  /** Whether the first batch must go in a request of its own, to find the record that got a whole request refused. */
  sendsAlone = false;
  /** Whether the first batch has been sent. No record may then join it. */
  isRetrying = false;
  producerId: number;
  readonly #settings: ProducerSettings;
  readonly #buffer: RecordBuffer;
  #epoch = 0;
  #sequence = 0;
  readonly #queue: PendingBatch[] = [];
  #lastFailure: Failure | undefined;

  constructor(target: TopicPartition, producerId: number, settings: ProducerSettings, buffer: RecordBuffer) {
    this.target = target;
    this.producerId = producerId;
    this.#settings = settings;
    this.#buffer = buffer;
  }

  get isEmpty(): boolean {
    return this.#queue.length === 0;
  }

  /** The batch that is in flight, or is next to go. The accumulator must not be empty. */
  get first(): PendingBatch {
    return this.#queue[0] as PendingBatch;
  }

  /** When the oldest record is given up. */
  get deadlineMs(): number {
    return this.first.delivery.queuedMs + this.#settings.deliveryTimeoutMs;
  }

  /** This partition's entry in the `Producer-Sequences` header. */
  get sequenceEntry(): string {
    return `${this.target.partition}:${this.#epoch}:${this.#sequence}`;
  }

  /** Adds a record, and returns its batch's delivery. The caller must then call `follow` or `forward` on that, once. */
  add(record: UnplacedRecord, maxBatchBytes: number): Delivery {
    const { queuedMs } = record;
    const queue = this.#queue;
    if (queue.length > (this.isRetrying ? 1 : 0)) {
      const last = queue[queue.length - 1] as PendingBatch;
      const isRecent = queuedMs - last.delivery.queuedMs < this.#settings.lingerMs + MAX_JOIN_DELAY_MS;
      if (isRecent && last.add(record, maxBatchBytes)) return last.delivery;
    }
    const batch = new PendingBatch(new Delivery(this.target, this.#buffer, queuedMs));
    batch.add(record);
    queue.push(batch);
    return batch.delivery;
  }

  /** When the first batch should be sent. The accumulator must have a batch, and none in flight. */
  dueMs(lingerMs: number, maxBatchBytes: number): number {
    if (this.isRetrying) return Math.min(this.first.retryAtMs, this.deadlineMs);
    const isFull = this.#queue.length > 1 || this.first.builder.sizeBytes >= maxBatchBytes;
    return isFull ? 0 : this.first.delivery.queuedMs + lingerMs;
  }

  take(): PendingBatch {
    this.isRetrying = true;
    this.inFlight = true;
    return this.first;
  }

  /** Notes that the first batch is stored. `baseOffset` is -1 with `acks=0`. */
  stored(baseOffset: number): void {
    this.#sequence = addToSequence(this.#sequence, this.first.recordCount);
    this.#lastFailure = undefined;
    this.#finishBatch(baseOffset);
  }

  retry(failure: Failure): void {
    this.first.retryAtMs = performance.now() + backoffMs(this.first.failures++);
    this.#lastFailure = failure;
    this.#settings.noteDelay(failure, this.first.delivery.queuedMs);
  }

  fail(failure: Failure): void {
    // A new producer epoch fences any copy of this batch that is still on its way to a broker.
    if (this.isRetrying) this.startEpoch();
    this.#finishBatch(new DeliveryError(failure, this.first.maybeStored));
  }

  /**
   * Splits a refused batch in two, so that only the record at fault fails in the end. Fails a batch that cannot be
   * split.
   */
  splitOrFail(failure: Failure): void {
    const { first } = this;
    if (first.recordCount === 1 || first.maybeStored) this.fail(failure);
    else {
      this.#queue.splice(0, 1, ...first.halves());
      this.isRetrying = false;
    }
  }

  /** Fails the first batch's records at these indexes, and keeps the others to be sent again, in order. */
  refuse(failures: ReadonlyMap<number, Failure>): void {
    const { first } = this;
    const [failure] = failures.values();
    if (!failure) return;
    // An earlier attempt may have been stored under another schema. A changed batch could then double its records.
    if (first.maybeStored) {
      this.fail({ ...failure, message: `${REFUSED_ON_RETRY} ${failure.message}` });
      return;
    }
    const rest = first.without(failures);
    // A reply lists only the first faults. Halving keeps a batch with many from being sent whole for each few.
    const parts = first.wasThinned && rest.recordCount > 1 ? rest.halves() : [rest];
    this.#queue.splice(0, 1, ...parts.filter(({ recordCount }) => recordCount > 0));
    // No new record may join the rest, or a stream of bad ones would hold it back.
    this.isRetrying = rest.recordCount > 0;
    this.sendsAlone = false;
    const errors = [...failures].map(([index, cause]) => [index, new DeliveryError(cause, false)] as const);
    first.delivery.refuse(new Map(errors));
  }

  startEpoch(): void {
    this.#sequence = 0;
    if (this.#epoch++ < MAX_EPOCH) return;
    this.#epoch = 0;
    this.producerId++;
  }

  expire(nowMs: number): void {
    while (!this.isEmpty && this.deadlineMs <= nowMs) this.fail(timedOut(this.#lastFailure));
  }

  /** Removes and returns all batches. The caller must then report their outcomes. */
  drain(): PendingBatch[] {
    return this.#queue.splice(0);
  }

  #finishBatch(outcome: Outcome): void {
    const { delivery, recordCount } = this.#queue.shift() as PendingBatch;
    this.isRetrying = false;
    this.sendsAlone = false;
    delivery.report(recordCount, outcome);
  }
}
