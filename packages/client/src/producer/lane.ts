import { addToSequence, type Failure, type TopicPartition } from '@highwater/protocol';
import { DeliveryError } from '../errors.ts';
import { backoffMs } from '../retry.ts';
import { BATCH_FRAMING_BYTES } from './batch-request.ts';
import type { RecordBytes } from './encode-record.ts';
import type { SentRecord } from './types.ts';

const MAX_EPOCH = 0x7fff;

/** A producer holds tens of thousands, so each shares all that it can and has no closures of its own. */
export interface PendingRecord {
  readonly encoded: RecordBytes;
  readonly queuedMs: number;
  readonly deadlineMs: number;
  readonly partition: number | undefined;
  readonly choose: ((partitionCount: number) => number | undefined) | undefined;
  /** Its place among all that the producer was given. */
  readonly number: number;
  readonly resolve: (sent: SentRecord) => void;
  readonly reject: (error: Error) => void;
  readonly onSettled: (record: PendingRecord) => void;
}

export function rejectRecord(record: PendingRecord, error: Error): void {
  record.reject(error);
  record.onSettled(record);
}

export interface BatchLimits {
  readonly storedBytes: number;
  readonly requestBytes: number;
}

/** The first records of a lane's queue. Once it may be stored it never changes, so that a repeat is recognised. */
export interface Batch {
  readonly records: readonly PendingRecord[];
  readonly requestBytes: number;
  maybeStored: boolean;
  failures: number;
  retryAtMs: number;
}

export function timedOut(cause: Failure | undefined): Failure {
  const message = `The record was not acknowledged within deliveryTimeoutMs. ${cause?.message ?? ''}`;
  return { code: 'REQUEST_TIMED_OUT', message: message.trim() };
}

/** One partition's records, in order. One batch is out at a time, so none can overtake another. */
export class Lane {
  readonly target: TopicPartition;
  inFlight = false;
  /** Set while a refusal of a whole request is being traced to its record. */
  alone = false;
  producerId: number;
  #epoch = 0;
  #sequence = 0;
  readonly #queue: PendingRecord[] = [];
  #queuedBytes = 0;
  #batch: Batch | undefined;
  #maxRecords = Number.POSITIVE_INFINITY;
  #lastFailure: Failure | undefined;

  constructor(target: TopicPartition, producerId: number) {
    this.target = target;
    this.producerId = producerId;
  }

  get oldest(): PendingRecord | undefined {
    return this.#queue[0];
  }

  get isRetrying(): boolean {
    return this.#batch !== undefined;
  }

  /** As `Producer-Sequences` lists it. */
  get stamp(): string {
    return `${this.target.partition}:${this.#epoch}:${this.#sequence}`;
  }

  add(record: PendingRecord): void {
    this.#queue.push(record);
    this.#queuedBytes += record.encoded.storedBytes;
  }

  /** When it should next send, given that it has records and none are out. */
  dueMs(lingerMs: number, limits: BatchLimits): number {
    const { queuedMs, deadlineMs } = this.oldest as PendingRecord;
    if (this.#batch) return Math.min(this.#batch.retryAtMs, deadlineMs);
    return this.#queuedBytes >= limits.storedBytes ? 0 : queuedMs + lingerMs;
  }

  /** Undefined if the batch needs more of the request than `roomBytes`. */
  take(limits: BatchLimits, roomBytes: number): Batch | undefined {
    const batch = this.#batch ?? this.#cut(limits);
    if (batch.requestBytes > roomBytes) return undefined;
    this.#batch = batch;
    this.inFlight = true;
    return batch;
  }

  /** `baseOffset` is -1 with `acks=0`. */
  stored(baseOffset: number): void {
    const records = this.#finishBatch();
    this.#sequence = addToSequence(this.#sequence, records.length);
    this.#maxRecords *= 2;
    this.#lastFailure = undefined;
    const { topic, partition } = this.target;
    let offset = baseOffset;
    for (const record of records) {
      record.resolve({ topic, partition, offset: offset === -1 ? -1 : offset++ });
      record.onSettled(record);
    }
  }

  retry(failure: Failure): void {
    const batch = this.#batch as Batch;
    batch.retryAtMs = performance.now() + backoffMs(batch.failures++);
    this.#lastFailure = failure;
  }

  fail(failure: Failure): void {
    const error = new DeliveryError(failure, (this.#batch as Batch).maybeStored);
    // The next epoch shuts out a copy of this batch that is still on its way.
    this.startEpoch();
    for (const record of this.#finishBatch()) rejectRecord(record, error);
  }

  /** Tries again with half of the records, until the one that is refused stands alone. */
  narrow(failure: Failure): void {
    const { records, maybeStored } = this.#batch as Batch;
    if (records.length === 1 || maybeStored) this.fail(failure);
    else {
      this.#maxRecords = Math.ceil(records.length / 2);
      this.#batch = undefined;
    }
  }

  startEpoch(): void {
    this.#sequence = 0;
    if (this.#epoch++ < MAX_EPOCH) return;
    this.#epoch = 0;
    this.producerId++;
  }

  expire(nowMs: number): void {
    if ((this.oldest?.deadlineMs ?? Number.POSITIVE_INFINITY) > nowMs) return;
    const failure = timedOut(this.#lastFailure);
    if (this.#batch) this.fail(failure);
    const firstLive = this.#queue.findIndex(({ deadlineMs }) => deadlineMs > nowMs);
    const error = new DeliveryError(failure, false);
    for (const record of this.#remove(firstLive < 0 ? this.#queue.length : firstLive))
      rejectRecord(record, error);
  }

  #cut(limits: BatchLimits): Batch {
    const maxBytes = Math.min(limits.storedBytes, limits.requestBytes - BATCH_FRAMING_BYTES);
    let count = 0;
    let storedBytes = 0;
    for (const { encoded } of this.#queue) {
      if (count > 0 && (storedBytes + encoded.storedBytes > maxBytes || count >= this.#maxRecords)) break;
      storedBytes += encoded.storedBytes;
      count++;
    }
    return {
      records: this.#queue.slice(0, count),
      requestBytes: BATCH_FRAMING_BYTES + storedBytes,
      maybeStored: false,
      failures: 0,
      retryAtMs: 0,
    };
  }

  #finishBatch(): PendingRecord[] {
    const { records } = this.#batch as Batch;
    this.#batch = undefined;
    this.alone = false;
    return this.#remove(records.length);
  }

  #remove(count: number): PendingRecord[] {
    const records = this.#queue.splice(0, count);
    for (const { encoded } of records) this.#queuedBytes -= encoded.storedBytes;
    return records;
  }
}
