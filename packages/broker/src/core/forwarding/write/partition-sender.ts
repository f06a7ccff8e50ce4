import { addToSequence, BatchBuilder, type NewRecord } from '@highwater/protocol';
import type { WriteFailure } from '../../api.ts';
import type { Destination } from './append-forwarder.ts';
import { deliver, MAX_PRODUCER_EPOCH, type WriteContext } from './deliver.ts';
import { splitIntoRuns } from './placement.ts';

/** A write in progress, which is told the outcome of its records by their indexes in the write. */
export interface PendingWrite {
  readonly startMs: number;
  readonly maxBatchBytes: number;
  stored(indexes: readonly number[], baseOffset: number): void;
  failed(indexes: readonly number[], failure: WriteFailure): void;
}

interface QueuedBatch {
  readonly builder: BatchBuilder;
  /** The writes whose records the batch holds, in order. */
  readonly parts: { readonly write: PendingWrite; readonly indexes: readonly number[] }[];
  /**
   * Whether the batch holds more of the previous batch's last write. No other write joins it, so it can be dropped
   * whole.
   */
  readonly isContinuation: boolean;
}

/**
 * An idempotent producer (KIP-98) for one partition, like Kafka's `RecordAccumulator` and `Sender` in one. It has one
 * batch in flight, so order holds through retries, and the writes that arrive meanwhile are joined into the next batch.
 */
export class PartitionSender {
  readonly #context: WriteContext;
  readonly #destination: Destination;
  readonly #queue: QueuedBatch[] = [];
  /** Whether a batch is in flight, or is about to be. */
  #isBusy = false;
  #producerId: number;
  #producerEpoch = 0;
  #baseSequence = 0;

  constructor(context: WriteContext, destination: Destination) {
    this.#context = context;
    this.#destination = destination;
    this.#producerId = context.random.integer();
  }

  enqueue(write: PendingWrite, records: readonly NewRecord[], partitionIndexes: readonly number[]): void {
    let isContinuation = false;
    for (const { indexes, sizeBytes } of splitIntoRuns(records, partitionIndexes, write.maxBatchBytes)) {
      let batch = this.#queue.at(-1);
      if (
        !batch ||
        isContinuation ||
        batch.isContinuation ||
        batch.builder.sizeBytes + sizeBytes > write.maxBatchBytes
      ) {
        batch = { builder: new BatchBuilder(), parts: [], isContinuation };
        this.#queue.push(batch);
      }
      for (const index of indexes) batch.builder.add(records[index] as NewRecord);
      batch.builder.encodeIfSmall();
      batch.parts.push({ write, indexes });
      isContinuation = true;
    }
    if (!this.#isBusy) this.#sendSoon();
  }

  #sendSoon(): void {
    this.#isBusy = true;
    this.#context.forwarder.beforeSending(
      this.#destination,
      () => void this.#sendBatch().catch(this.#context.fail),
    );
  }

  async #sendBatch(): Promise<void> {
    const { builder, parts } = this.#queue.shift() as QueuedBatch;
    const { startMs } = (parts[0] as QueuedBatch['parts'][number]).write;
    let result: number | WriteFailure;
    do {
      const batch = builder.build({
        producerId: this.#producerId,
        producerEpoch: this.#producerEpoch,
        baseSequence: this.#baseSequence,
      });
      result = await deliver(this.#context, this.#destination, batch, startMs);
      if (typeof result !== 'number') this.#startEpoch();
      // A leader that lacks an earlier batch (acks=1, or an unclean election) surely lacks this one, so it is sent again.
    } while (typeof result !== 'number' && result.code === 'OUT_OF_ORDER_SEQUENCE_NUMBER');

    if (typeof result !== 'number') this.#fail(parts, result);
    else {
      this.#baseSequence = addToSequence(this.#baseSequence, builder.recordCount);
      for (const { write, indexes } of parts) {
        write.stored(indexes, result);
        result += indexes.length;
      }
    }
    this.#isBusy = false;
    if (this.#queue.length > 0) this.#sendSoon();
  }

  #fail(parts: QueuedBatch['parts'], failure: WriteFailure): void {
    for (const { write, indexes } of parts) write.failed(indexes, failure);
    // The rest of a write that was split must not be stored after a gap.
    while (this.#queue[0]?.isContinuation) {
      for (const { write, indexes } of (this.#queue.shift() as QueuedBatch).parts)
        write.failed(indexes, { ...failure, outcome: 'rejected' });
    }
  }

  /** Starts a new producer epoch. Once its first batch is stored, a delayed copy of an abandoned batch is refused. */
  #startEpoch(): void {
    this.#baseSequence = 0;
    if (this.#producerEpoch++ < MAX_PRODUCER_EPOCH) return;
    this.#producerId = this.#context.random.integer();
    this.#producerEpoch = 0;
  }
}
