import { addToSequence, BatchBuilder, type NewRecord } from '@highwater/protocol';
import type { WriteFailure } from '../../api.ts';
import type { Destination } from './append-forwarder.ts';
import { deliver, MAX_PRODUCER_EPOCH, type WriteContext } from './deliver.ts';

/** One request's records, which hears back about each of them. */
export interface PendingWrite {
  readonly records: readonly NewRecord[];
  readonly startMs: number;
  readonly maxBatchBytes: number;
  stored(index: number, offset: number): void;
  failed(index: number, failure: WriteFailure): void;
}

/** The part of a write that goes to one partition. */
interface Share {
  readonly write: PendingWrite;
  readonly indexes: readonly number[];
  /** How many of them have been put in a batch. */
  taken: number;
}

/**
 * An idempotent producer for one partition. It has one batch in flight, so order holds through retries,
 * and the writes that arrive meanwhile join to make the next.
 */
export class WriteLane {
  readonly #context: WriteContext;
  readonly #destination: Destination;
  #queue: Share[] = [];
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

  enqueue(write: PendingWrite, indexes: readonly number[]): void {
    this.#queue.push({ write, indexes, taken: 0 });
    if (!this.#isBusy) this.#sendSoon();
  }

  #sendSoon(): void {
    this.#isBusy = true;
    this.#context.forwarder.beforeSending(() => void this.#sendBatch().catch(this.#context.fail));
  }

  async #sendBatch(): Promise<void> {
    const { builder, parts } = this.#takeBatch();
    const { startMs } = (parts[0] as Part).share.write;
    let result: number | WriteFailure;
    do {
      const batch = builder.build({
        producerId: this.#producerId,
        producerEpoch: this.#producerEpoch,
        baseSequence: this.#baseSequence,
      });
      result = await deliver(this.#context, this.#destination, batch, startMs);
      if (typeof result !== 'number') this.#startEpoch();
      // That leader lacks an earlier batch (acks=1, or an unclean election), and so surely lacks this one.
    } while (typeof result !== 'number' && result.code === 'OUT_OF_ORDER_SEQUENCE_NUMBER');

    if (typeof result !== 'number') this.#fail(parts, result);
    else {
      this.#baseSequence = addToSequence(this.#baseSequence, builder.recordCount);
      for (const { share, from, to } of parts) {
        for (let at = from; at < to; at++) share.write.stored(share.indexes[at] as number, result++);
      }
    }
    this.#isBusy = false;
    if (this.#queue.length > 0) this.#sendSoon();
  }

  #takeBatch(): { builder: BatchBuilder; parts: Part[] } {
    const builder = new BatchBuilder();
    const parts: Part[] = [];
    let finished = 0;
    for (const share of this.#queue) {
      const { write, indexes, taken: from } = share;
      while (share.taken < indexes.length) {
        if (!builder.add(write.records[indexes[share.taken] as number] as NewRecord, write.maxBatchBytes))
          break;
        share.taken++;
      }
      if (share.taken > from) parts.push({ share, from, to: share.taken });
      if (share.taken < indexes.length) break;
      finished++;
    }
    this.#queue = this.#queue.slice(finished);
    return { builder, parts };
  }

  #fail(parts: readonly Part[], failure: WriteFailure): void {
    for (const { share, from, to } of parts) {
      for (let at = from; at < to; at++) share.write.failed(share.indexes[at] as number, failure);
    }
    // The rest of a write that was split must not be stored after a gap.
    const split = this.#queue[0];
    if (!split || split.taken === 0) return;
    this.#queue.shift();
    const rejection = { ...failure, outcome: 'rejected' } as const;
    for (const index of split.indexes.slice(split.taken)) split.write.failed(index, rejection);
  }

  /** Once the new epoch's first batch is stored, a delayed copy of an abandoned batch is refused. */
  #startEpoch(): void {
    this.#baseSequence = 0;
    if (this.#producerEpoch++ < MAX_PRODUCER_EPOCH) return;
    this.#producerId = this.#context.random.integer();
    this.#producerEpoch = 0;
  }
}

/** The records of a share that are in one batch. */
interface Part {
  readonly share: Share;
  readonly from: number;
  readonly to: number;
}
