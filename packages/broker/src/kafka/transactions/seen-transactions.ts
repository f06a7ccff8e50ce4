import type { ObservedTransaction } from '@highwater/rpc';
import type { Clock } from '@highwater/runtime';

/** A connection seldom serves more than one producer, and forgetting one costs it a retry. */
const MAX_PRODUCERS = 100;

/** The transactions that one Kafka connection's client is known to have reached. */
export class SeenTransactions {
  readonly #clock: Clock;
  readonly #connectedMs: number;
  /** By producer id. */
  readonly #numbers = new Map<number, number>();

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#connectedMs = clock.monotonicMs();
  }

  note(producerId: number, number: number): void {
    this.#numbers.delete(producerId);
    this.#numbers.set(producerId, number);
    if (this.#numbers.size > MAX_PRODUCERS) this.#numbers.delete(this.#numbers.keys().next().value as number);
  }

  /** Whether a transaction is open that began on another connection, while this one could have had a request in flight. */
  hasMissed({ producerId, number, openMs }: ObservedTransaction): boolean {
    if (openMs === null || this.#numbers.get(producerId) === number) return false;
    return openMs <= this.#clock.monotonicMs() - this.#connectedMs;
  }
}
