import { HighwaterError } from '@highwater/protocol';
import { type Peer, TransportError } from '@highwater/rpc';
import { CheckService } from '@highwater/service';
import type { BrokerContext } from '../context.ts';

/**
 * A fault is reported after this many failed checks. A single failure may be a takeover in progress, or a pause of this
 * broker.
 */
const FAILURE_THRESHOLD = 2;

/** Asks one other process whether it can do its job, and remembers the answer. */
export class ServiceCheck {
  /** Whether the process has ended: nothing listens at its address, or another process does. */
  isGone = false;
  /** Why the process cannot do its job. A silent process gets a fault after one lease period. */
  fault: string | undefined;
  readonly #context: BrokerContext;
  readonly #peer: Peer;
  #failureCount = 0;
  #isAsking = false;

  constructor(context: BrokerContext, peer: Peer) {
    this.#context = context;
    this.#peer = peer;
  }

  /** Does nothing while the previous check is still waiting for its answer. */
  async ask(signal: AbortSignal): Promise<void> {
    if (this.#isAsking) return;
    const { transport, config, brokerId } = this.#context;
    const { address, incarnation } = this.#peer;
    const timeoutMs = config['broker.session.timeout.ms'] / FAILURE_THRESHOLD;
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
    this.fault = this.#failureCount >= FAILURE_THRESHOLD ? fault : undefined;
  }
}
