import {
  BATCH_HEADER_BYTES,
  MAX_HEADERS_PER_WRITE,
  MAX_RECORDS_PER_WRITE,
  NO_TIMESTAMP,
  RecordReader,
  UnsealedBatchBuilder,
} from '@highwater/protocol/portable';
import type { Delivery } from './delivery.ts';
import type { PartitionChoice, UnplacedRecord } from './placement.ts';

/** How many records gather as objects before they are encoded together. */
const ENCODE_INTERVAL = 16;
/** A timestamp delta can grow from one byte to eight, and its record's length by one more. */
const MAX_TIMESTAMP_GROWTH_BYTES = 8;

/**
 * Records for one partition that are sent together, like Kafka's `ProducerBatch`. Once a batch may have been stored it
 * never changes, so that the broker recognises a repeat.
 */
export class PendingBatch {
  readonly builder = new UnsealedBatchBuilder();
  readonly delivery: Delivery;
  maybeStored = false;
  /** Whether records have been taken out of this batch, or out of the one that it was split from. */
  wasThinned = false;
  failures = 0;
  retryAtMs = 0;
  /** These two hold what it takes to place each record again. Two arrays cost less than an object for each record. */
  readonly #choices: PartitionChoice[] = [];
  readonly #sendNumbers: number[] = [];
  #headerCount = 0;
  #isFirstTimed = false;
  /** How much the batch may grow when the broker gives its time to the records that have none. */
  #growthBytes = 0;

  constructor(delivery: Delivery) {
    this.delivery = delivery;
  }

  get recordCount(): number {
    return this.builder.recordCount;
  }

  /** Adds the record unless the stored batch could then pass `maxBytes` or a write's limits. The first record is always taken. */
  add({ bytes: record, choice, sendNumber }: UnplacedRecord, maxBytes = Number.POSITIVE_INFINITY): boolean {
    const headerCount = this.#headerCount + record.headers.length;
    if (this.recordCount === MAX_RECORDS_PER_WRITE) return false;
    if (this.recordCount > 0 && headerCount > MAX_HEADERS_PER_WRITE) return false;
    const isTimed = record.timestampMs !== NO_TIMESTAMP;
    if (this.recordCount === 0) this.#isFirstTimed = isTimed;
    const growthBytes = this.#growthBytes + (isTimed === this.#isFirstTimed ? 0 : MAX_TIMESTAMP_GROWTH_BYTES);
    if (!this.builder.add(record, maxBytes - growthBytes)) return false;
    this.#choices.push(choice);
    this.#sendNumbers.push(sendNumber);
    this.#headerCount = headerCount;
    this.#growthBytes = growthBytes;
    if (this.recordCount % ENCODE_INTERVAL === 0) this.builder.encodeIfSmall();
    return true;
  }

  halves(): [PendingBatch, PendingBatch] {
    const [first, second] = [new PendingBatch(this.delivery), new PendingBatch(this.delivery)];
    for (const record of this.records())
      (first.recordCount < this.recordCount / 2 ? first : second).add(record);
    first.wasThinned = second.wasThinned = this.wasThinned;
    return [first, second];
  }

  /** Returns a batch of the records whose indexes are not listed. */
  without(indexes: { has(index: number): boolean }): PendingBatch {
    const rest = new PendingBatch(this.delivery);
    rest.wasThinned = true;
    let index = 0;
    for (const record of this.records()) if (!indexes.has(index++)) rest.add(record);
    return rest;
  }

  /** Yields the records as they were added, except that their memory stays counted with `delivery`. */
  *records(): Iterable<UnplacedRecord> {
    const encoded = Buffer.allocUnsafe(this.builder.sizeBytes);
    this.builder.writeUnsealed(encoded);
    const reader = new RecordReader(encoded, encoded.subarray(BATCH_HEADER_BYTES));
    const { queuedMs } = this.delivery;
    for (const [index, sendNumber] of this.#sendNumbers.entries()) {
      reader.advance();
      yield { bytes: reader.record(), choice: this.#choices[index], sendNumber, queuedMs, heldBytes: 0 };
    }
  }
}
