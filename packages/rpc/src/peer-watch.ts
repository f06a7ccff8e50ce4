import { HighwaterError } from '@highwater/protocol';
import { type Clock, sleep } from '@highwater/runtime';
import { type Route, type Transport, TransportError } from './transport/contract.ts';

const HOLD_MS = 2000;
const PROBE_TIMEOUT_MS = 300;
const RETRY_DELAY_MS = 100;
const FIRST_STARTING_DELAY_MS = 4;

export interface WatchRequest {
  /** The incarnation that the caller expects to reach, since a port can pass to another process. */
  readonly incarnation: string;
  /** The peer answers as soon as its status has another sequence number than this, or after `waitMs`. */
  readonly afterSequence: number;
  readonly waitMs: number;
}

interface WatchEnvironment {
  readonly clock: Clock;
  readonly transport: Transport;
  readonly fail: (error: unknown) => void;
}

export interface Peer {
  readonly address: string;
  readonly incarnation: string;
}

/** A route's handler calls this to refuse a caller that expects another process at this address. */
export function checkIncarnation(request: Pick<WatchRequest, 'incarnation'>, incarnation: string): void {
  if (request.incarnation !== incarnation) {
    throw new HighwaterError('BROKER_NOT_AVAILABLE', 'Another process now has this address.');
  }
}

/** Whether a failed call shows that the peer is no longer at its address: nothing listens there, or another process does. */
export function isPeerGone(error: unknown): boolean {
  if (error instanceof TransportError) return error.fault === 'refused';
  return error instanceof HighwaterError && error.code === 'BROKER_NOT_AVAILABLE';
}

/**
 * Keeps a long poll open to another service. A killed process's connections close, so this notices its death long
 * before its lease expires. A peer that is merely silent is not suspected: its lease decides.
 */
export class PeerWatch<Status extends { readonly sequence: number }> {
  readonly peer: Peer;
  /** The peer's latest answer. */
  status: Status | undefined;
  readonly #environment: WatchEnvironment;
  readonly #route: Route<WatchRequest, Status>;
  readonly #onChange: () => void;
  readonly #stopped = new AbortController();
  #goneSinceMs: number | undefined;

  constructor(
    environment: WatchEnvironment,
    route: Route<WatchRequest, Status>,
    peer: Peer,
    onChange: () => void,
  ) {
    this.#environment = environment;
    this.#route = route;
    this.peer = peer;
    this.#onChange = onChange;
    this.#run().catch(environment.fail);
  }

  /**
   * Whether the peer seems dead. Suspicion ends after two lease periods, since a peer that still has its lease by
   * then is alive, and only unreachable from here.
   */
  isSuspected(leaseMs: number): boolean {
    if (this.#goneSinceMs === undefined) return false;
    return this.#environment.clock.monotonicMs() - this.#goneSinceMs < 2 * leaseMs;
  }

  stop(): void {
    this.#stopped.abort();
  }

  async #run(): Promise<void> {
    const { clock, transport } = this.#environment;
    const { signal } = this.#stopped;
    let probing = false;
    let failed = false;
    let earlyRefusals = 0;
    while (!signal.aborted) {
      const waitMs = failed ? 0 : HOLD_MS;
      const request = {
        incarnation: this.peer.incarnation,
        afterSequence: this.status?.sequence ?? -1,
        waitMs,
      };
      const timeoutMs = probing ? PROBE_TIMEOUT_MS : waitMs + HOLD_MS;
      try {
        this.#onStatus(await transport.call(this.peer.address, this.#route, request, { timeoutMs, signal }));
        probing = false;
        failed = false;
      } catch (error) {
        if (signal.aborted) return;
        const fault = error instanceof TransportError ? error.fault : undefined;
        if (isPeerGone(error) || (probing && fault !== undefined)) this.#onGone();
        // A dropped connection alone proves nothing, so one quick call follows at once to see if the peer is there.
        probing = fault === 'dropped' && !failed;
        failed = true;
        // A peer that has just acquired its lease refuses all callers for a few milliseconds, until it has the
        // secret.
        const isStarting =
          !this.status && error instanceof HighwaterError && error.code === 'CLUSTER_AUTHORIZATION_FAILED';
        const delayMs = isStarting ? FIRST_STARTING_DELAY_MS * 2 ** earlyRefusals++ : RETRY_DELAY_MS;
        if (!probing) await sleep(clock, Math.min(delayMs, RETRY_DELAY_MS), signal);
      }
    }
  }

  #onStatus(status: Status): void {
    const changed = this.#goneSinceMs !== undefined || status.sequence !== this.status?.sequence;
    this.#goneSinceMs = undefined;
    this.status = status;
    if (changed && !this.#stopped.signal.aborted) this.#onChange();
  }

  #onGone(): void {
    if (this.#goneSinceMs !== undefined) return;
    this.#goneSinceMs = this.#environment.clock.monotonicMs();
    this.#onChange();
  }
}
