import { HighwaterError } from '@highwater/protocol';
import { type Peer, TransportError } from '@highwater/rpc';
import { CheckService } from '@highwater/service';
import type { BrokerContext } from '../context.ts';

/** One failure may be a takeover in progress, or a pause of the broker that asks. */
const FAILURES_TO_BELIEVE = 2;

/** What one other process last said of itself. */
export class ServiceCheck {
  /** Its process has ended: nothing listens at its address, or another process does. */
  isGone = false;
  /** Why it cannot do its job. Two unanswered checks take one lease period. */
  fault: string | undefined;
  readonly #context: BrokerContext;
  readonly #peer: Peer;
  #failureCount = 0;
  #isAsking = false;

  constructor(context: BrokerContext, peer: Peer) {
    this.#context = context;
    this.#peer = peer;
  }

  /** Does nothing while the last question is open. */
  async ask(signal: AbortSignal): Promise<void> {
    if (this.#isAsking) return;
    const { transport, config, brokerId } = this.#context;
    const { address, incarnation } = this.#peer;
    const timeoutMs = config['broker.session.timeout.ms'] / FAILURES_TO_BELIEVE;
    this.#isAsking = true;
    let fault: string | undefined;
    try {
      ({ fault } = await transport.call(address, CheckService, { incarnation }, { timeoutMs, signal }));
      this.isGone = false;
    } catch (error) {
      fault = `It does not answer broker ${brokerId}.`;
      this.isGone ||=
        (error instanceof TransportError && error.fault === 'refused') ||
        (error instanceof HighwaterError && error.code === 'BROKER_NOT_AVAILABLE');
    }
    this.#isAsking = false;
    this.#failureCount = fault === undefined ? 0 : this.#failureCount + 1;
    this.fault = this.#failureCount >= FAILURES_TO_BELIEVE ? fault : undefined;
  }
}
