import { BATCH_HEADER_BYTES, type ErrorCode, readBatchHeader } from '@highwater/protocol';
import type { Clock } from '@highwater/runtime';

/** Long enough for the batches that were on their way when the first was refused. */
const REMEMBERED_MS = 1000;
const MAX_REMEMBERED = 10_000;

interface Refused {
  readonly producerEpoch: number;
  readonly baseSequence: number;
  readonly untilMs: number;
  readonly code: ErrorCode;
}

/**
 * A log takes any sequence from a producer that it does not know. So if a first batch came just before
 * the partition was ready, the next would be stored ahead of it, and its retry would be out of order.
 */
export class RefusedBatches {
  readonly #clock: Clock;
  /** Oldest first. */
  readonly #refused = new Map<string, Refused>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** For a refusal that the producer will retry. */
  remember(topic: string, partition: number, batch: Buffer, code: ErrorCode): void {
    if (batch.length < BATCH_HEADER_BYTES || this.#refused.size >= MAX_REMEMBERED) return;
    const { producerId, producerEpoch, baseSequence } = readBatchHeader(batch);
    if (producerId < 0) return;
    const untilMs = this.#clock.monotonicMs() + REMEMBERED_MS;
    this.#refused.set(keyOf(topic, partition, producerId), { producerEpoch, baseSequence, untilMs, code });
  }

  /** The refusal of an earlier batch that this one would overtake. */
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

/** A longer name is no topic's, and is not worth its memory. */
function keyOf(topic: string, partition: number, producerId: number): string {
  return [producerId, partition, topic.slice(0, 250)].join(' ');
}
