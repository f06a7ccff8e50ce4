import type { CopyRates } from '@highwater/metadata';
import { SYSTEM_TOPICS } from '@highwater/protocol';
import type { PartitionContext } from '../context.ts';
import type { Replica } from '../replica.ts';

/** How much unused time the throttle saves up. This sets the size of a burst, and of one throttled fetch. */
const BURST_MS = 100;

/**
 * Limits the rate at which one broker sends or receives logs for moves, like Kafka's replication quotas (KIP-73). Moves
 * with the same rate share it, so a slow move does not hold up a faster one.
 */
export class CopyThrottle {
  readonly #context: PartitionContext;
  readonly #side: keyof CopyRates;
  /** For each rate, the time until which the bytes so far have used it up. A new rate starts unused. */
  readonly #paidUntilMs = new Map<number, number>();

  constructor(context: PartitionContext, side: keyof CopyRates) {
    this.#context = context;
    this.#side = side;
  }

  /** Only a copy that no write waits for is throttled. */
  appliesTo({ id, state }: Replica, follower: number): boolean {
    return state.move?.copying.includes(follower) === true && !SYSTEM_TOPICS.includes(id.topic);
  }

  /** How long the replica's copy must wait before more bytes may pass. */
  delayMs(replica: Replica): number {
    const nowMs = this.#context.clock.monotonicMs();
    return Math.max(0, (this.#paidUntilMs.get(this.#rateOf(replica)) ?? nowMs) - nowMs);
  }

  burstBytes(replica: Replica): number {
    return Math.ceil((this.#rateOf(replica) * BURST_MS) / 1000);
  }

  charge(replica: Replica, sizeBytes: number): void {
    const rate = this.#rateOf(replica);
    const earliestMs = this.#context.clock.monotonicMs() - BURST_MS;
    for (const [other, untilMs] of this.#paidUntilMs)
      if (untilMs < earliestMs) this.#paidUntilMs.delete(other);
    this.#paidUntilMs.set(rate, (this.#paidUntilMs.get(rate) ?? earliestMs) + (1000 * sizeBytes) / rate);
  }

  #rateOf({ state }: Replica): number {
    const { brokerId, config, metadata } = this.#context;
    const own = metadata.image.brokerPolicies.get(brokerId)?.copy_rates?.[this.#side];
    return state.move?.throttle ?? own ?? config['replica.move.bytes.per.second'];
  }
}
