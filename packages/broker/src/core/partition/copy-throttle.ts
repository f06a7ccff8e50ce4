import { type ClusterImage, COORDINATOR_TOPIC, type CopyRates } from '@highwater/metadata';
import type { BrokerContext } from '../context.ts';
import type { Replica } from './replica.ts';

/** How much unused time is kept, and so the size of a burst. One fetch takes as much. */
const BURST_MS = 100;

/** Paces what one broker sends, or takes in, for moves. Those with the same rate share it, and a slow one holds up no other. */
export class CopyThrottle {
  readonly #context: BrokerContext;
  readonly #image: ClusterImage;
  readonly #side: keyof CopyRates;
  /** For each rate, when the bytes so far are paid for. A new rate starts with no debt. */
  readonly #paidUntilMs = new Map<number, number>();

  constructor(context: BrokerContext, image: ClusterImage, side: keyof CopyRates) {
    this.#context = context;
    this.#image = image;
    this.#side = side;
  }

  /** Only a copy that no write waits for is throttled. */
  appliesTo({ id, state }: Replica, follower: number): boolean {
    return state.move?.copying.includes(follower) === true && id.topic !== COORDINATOR_TOPIC;
  }

  /** How long until more of it may pass. */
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
    const { brokerId, config } = this.#context;
    const own = this.#image.brokerPolicies.get(brokerId)?.copy_rates?.[this.#side];
    return state.move?.throttle ?? own ?? config['replica.move.bytes.per.second'];
  }
}
