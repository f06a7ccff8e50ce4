import { BATCH_HEADER_BYTES, type ErrorCode, readBatchHeader } from '@highwater/protocol';
import type { Clock } from '@highwater/runtime';

/** A refusal is remembered long enough to catch the batches that were already on their way. */
const REMEMBERED_MS = 1000;
const MAX_REMEMBERED = 10_000;

interface Refused {
  readonly producerEpoch: number;
  readonly baseSequence: number;
  readonly untilMs: number;
  readonly code: ErrorCode;
}

/**
 * Keeps a producer's batches in order after a refusal. A log accepts any sequence from a producer that it does not
 * know. If a first batch arrived just before the partition was ready, the second would be stored ahead of it, and the
 * first one's retry would be out of order.
 */
export class RefusedBatches {
  readonly #clock: Clock;
  /** The last refusal for each producer and partition, oldest first. */
  readonly #refused = new Map<string, Refused>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Records a refusal that the producer will answer by sending the batch again. */
  remember(topic: string, partition: number, batch: Buffer, code: ErrorCode): void {
    if (batch.length < BATCH_HEADER_BYTES || this.#refused.size >= MAX_REMEMBERED) return;
    const { producerId, producerEpoch, baseSequence } = readBatchHeader(batch);
    if (producerId < 0) return;
    const untilMs = this.#clock.monotonicMs() + REMEMBERED_MS;
    this.#refused.set(keyOf(topic, partition, producerId), { producerEpoch, baseSequence, untilMs, code });
  }

  /** Returns the error of a refused, earlier batch that this batch would overtake. */
  check(topic: string, partition: number, batch: Buffer): ErrorCode | undefined {
    if (this.#refused.size === 0 || batch.length < BATCH_HEADER_BYTES) return undefined;
    this.#expire();
    const { producerId, producerEpoch, baseSequence } = readBatchHeader(batch);
    const key = keyOf(topic, partition, producerId);
    const earlier = this.#refused.get(key);
    if (earlier?.producerEpoch === producerEpoch && baseSequence > earlier.baseSequence) return earlier.code;
    this.#refused.delete(key);
    return undefined;
  }

  #expire(): void {
    const nowMs = this.#clock.monotonicMs();
    for (const [key, { untilMs }] of this.#refused) {
      if (untilMs > nowMs) return;
      this.#refused.delete(key);
    }
  }
}

/** The name is cut to bound the memory that a client can use. No topic has a longer name. */
function keyOf(topic: string, partition: number, producerId: number): string {
  return [producerId, partition, topic.slice(0, 250)].join(' ');
}
