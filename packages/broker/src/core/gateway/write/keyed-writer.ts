import type { TopicRecord } from '@highwater/metadata';
import { BATCH_HEADER_BYTES, encodeBatch, HighwaterError, loneRecordBatchBytes } from '@highwater/protocol';
import { digestOf, FinishPin, type Pin, PinKey } from '@highwater/service';
import type { RecordToWrite, WriteFailure, WriteIdentity, WriteResult } from '../../api.ts';
import type { ActiveLink } from '../../membership/active-link.ts';
import { deliver, destinationOf, MAX_PRODUCER_EPOCH, type WriteContext } from './deliver.ts';
import { indexesByPartition, type PlannedBatch, placeRecords, resultOf } from './placement.ts';

/** The most that a record's deltas add to its size in a batch. Counting it makes the split independent of timestamps. */
const MAX_DELTA_BYTES = 16;
/** A pin with more stays unfinished, which keeps pins small; a repeat then asks the partitions. */
const MAX_FINISHED_BATCHES = 32;
const MAX_SPARE_PRODUCERS = 1000;

type Producer = Pick<Pin, 'producerId' | 'producerEpoch'>;

export interface KeyedWrite {
  readonly topic: TopicRecord;
  readonly records: readonly RecordToWrite[];
  readonly identity: Extract<WriteIdentity, { kind: 'key' }>;
  readonly maxBatchBytes: number;
}

/**
 * Writes with an `Idempotency-Key`. The key's first use pins a producer and a layout, so that every use
 * makes the same batches, and partitions recognise those that they have.
 */
export class KeyedWriter {
  readonly #context: WriteContext;
  readonly #coordinator: ActiveLink;
  /** Once a pin holds its offsets its producer can serve another key, so partitions need not remember one for each. */
  readonly #spare: Producer[] = [];

  constructor(context: WriteContext, coordinator: ActiveLink) {
    this.#context = context;
    this.#coordinator = coordinator;
  }

  async write(write: KeyedWrite, mayRepeat = true): Promise<WriteResult> {
    const { topic, records, identity, maxBatchBytes } = write;
    const keyDigest = digestOf(topic.id, identity.key);
    const own = this.#spare.pop() ?? {
      producerId: Math.floor(this.#context.random.integer() / 2),
      producerEpoch: 0,
    };
    const offered = {
      ...own,
      fingerprint: digestOf(identity.fingerprint),
      partitionCount: topic.partition_count,
      maxBatchBytes,
    };
    const pin = await this.#coordinator.call(PinKey, { keyDigest, pin: offered });
    const isFirstUse = pin.producerId === own.producerId && pin.producerEpoch === own.producerEpoch;
    if (!isFirstUse) this.#release(own);
    if (pin.fingerprint !== offered.fingerprint) {
      throw new HighwaterError(
        'IDEMPOTENCY_KEY_REUSED',
        'This Idempotency-Key was first used with another request. Repeat that one byte for byte, or use a new key.',
      );
    }

    const partitions = placeRecords(records, pin.partitionCount, {
      turn: pin.producerId + pin.producerEpoch,
    });
    const shares = Array.from(indexesByPartition(partitions), ([partition, indexes]) =>
      split(records, { partition, indexes }, pin.maxBatchBytes),
    );
    if (pin.baseOffsets) return resultOf(partitions, shares.flat(), pin.baseOffsets);
    const outcomes = (await Promise.all(shares.map((share) => this.#deliver(write, pin, share)))).flat();

    const failures = outcomes.filter((outcome) => typeof outcome !== 'number');
    // A use that overlapped this one has finished, and its producer has moved on.
    if (mayRepeat && failures.some(({ code }) => code === 'INVALID_PRODUCER_EPOCH'))
      return this.write(write, false);
    if (failures.length === 0 && outcomes.length <= MAX_FINISHED_BATCHES) {
      this.#coordinator
        .callOnce(FinishPin, { keyDigest, pin: { ...pin, baseOffsets: outcomes as number[] } })
        .then(
          () => isFirstUse && this.#release(own),
          // An unfinished pin still works, and keeps its producer.
          () => {},
        );
    }
    // What this use could not store, an earlier one may have.
    const known = outcomes.map((outcome) =>
      isFirstUse || typeof outcome === 'number' ? outcome : { ...outcome, outcome: 'unknown' as const },
    );
    return resultOf(partitions, shares.flat(), known);
  }

  /** One partition's batches in order, and none after a gap. */
  async #deliver(
    { topic, records }: KeyedWrite,
    pin: Pin,
    share: readonly PlannedBatch[],
  ): Promise<(number | WriteFailure)[]> {
    const startMs = this.#context.clock.monotonicMs();
    const outcomes: (number | WriteFailure)[] = [];
    for (const [count, { partition, indexes }] of share.entries()) {
      const previous = outcomes.at(-1);
      if (typeof previous === 'object') {
        outcomes.push({ ...previous, outcome: 'rejected' });
        continue;
      }
      const stamp = { producerId: pin.producerId + count, producerEpoch: pin.producerEpoch, baseSequence: 0 };
      const batch = encodeBatch(
        indexes.map((index) => records[index] as RecordToWrite),
        stamp,
      );
      outcomes.push(await deliver(this.#context, destinationOf(topic, partition, true), batch, startMs));
    }
    return outcomes;
  }

  #release({ producerId, producerEpoch }: Producer): void {
    if (producerEpoch < MAX_PRODUCER_EPOCH && this.#spare.length < MAX_SPARE_PRODUCERS)
      this.#spare.push({ producerId, producerEpoch: producerEpoch + 1 });
  }
}

function split(
  records: readonly RecordToWrite[],
  { partition, indexes }: PlannedBatch,
  maxBatchBytes: number,
): PlannedBatch[] {
  const batches: { partition: number; indexes: number[] }[] = [];
  let sizeBytes = Number.POSITIVE_INFINITY;
  for (const index of indexes) {
    const recordBytes =
      loneRecordBatchBytes(records[index] as RecordToWrite) - BATCH_HEADER_BYTES + MAX_DELTA_BYTES;
    if (sizeBytes + recordBytes > maxBatchBytes) {
      batches.push({ partition, indexes: [] });
      sizeBytes = BATCH_HEADER_BYTES;
    }
    batches.at(-1)?.indexes.push(index);
    sizeBytes += recordBytes;
  }
  return batches;
}
