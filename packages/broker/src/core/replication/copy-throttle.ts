import { type ClusterImage, COORDINATOR_TOPIC, type CopyRates } from '@highwater/metadata';
import type { BrokerContext } from '../context.ts';
import type { Replica } from './replica.ts';

/** How much unused time is kept, and so the size of a burst. One fetch takes as much. */
const BURST_MS = 100;

/** Paces what one broker sends, or takes in, for all of its moves together. */
export class CopyThrottle {
  readonly #context: BrokerContext;
  readonly #image: ClusterImage;
  readonly #side: keyof CopyRates;
  /** When the bytes so far are paid for, at the rate of the last of them. */
  #paidUntilMs = Number.NEGATIVE_INFINITY;
  #last: { readonly replica: Replica; readonly rate: number } | undefined;

  constructor(context: BrokerContext, image: ClusterImage, side: keyof CopyRates) {
    this.#context = context;
    this.#image = image;
    this.#side = side;
  }

  /** Only a copy that no write waits for is throttled. */
  appliesTo({ id, state }: Replica, follower: number): boolean {
    return state.move?.copying.includes(follower) === true && id.topic !== COORDINATOR_TOPIC;
  }

  /** How long until more may pass. */
  delayMs(): number {
    const nowMs = this.#context.clock.monotonicMs();
    if (!this.#last || this.#paidUntilMs <= nowMs) return 0;
    // A batch passes whole, which at a low rate takes long to pay for. A higher rate must not wait that out.
    const { replica } = this.#last;
    const rate = this.#rateOf(replica);
    this.#paidUntilMs = nowMs + ((this.#paidUntilMs - nowMs) * this.#last.rate) / rate;
    this.#last = { replica, rate };
    return this.#paidUntilMs - nowMs;
  }

  burstBytes(replica: Replica): number {
    return Math.ceil((this.#rateOf(replica) * BURST_MS) / 1000);
  }

  charge(replica: Replica, sizeBytes: number): void {
    const rate = this.#rateOf(replica);
    const fromMs = Math.max(this.#paidUntilMs, this.#context.clock.monotonicMs() - BURST_MS);
    this.#paidUntilMs = fromMs + (1000 * sizeBytes) / rate;
    this.#last = { replica, rate };
  }

  #rateOf({ state }: Replica): number {
    const { brokerId, config } = this.#context;
    const own = this.#image.brokerPolicies.get(brokerId)?.copy_rates?.[this.#side];
    return state.move?.throttle ?? own ?? config['replica.move.bytes.per.second'];
  }
}
