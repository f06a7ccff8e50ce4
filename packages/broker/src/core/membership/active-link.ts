import { HighwaterError } from '@highwater/protocol';
import { type Route, TransportError } from '@highwater/rpc';
import type { BrokerContext } from '../context.ts';
import type { ElectedKind, Membership } from './membership.ts';

const ATTEMPT_TIMEOUT_MS = 5000;
const RETRY_DELAY_MS = 50;

const UNAVAILABLE = { controller: 'NOT_CONTROLLER', coordinator: 'COORDINATOR_NOT_AVAILABLE' } as const;

export interface LinkOptions {
  /** How long the request itself asks to be held. */
  readonly waitMs?: number;
  readonly signal?: AbortSignal | undefined;
  /**
   * When this aborts, the attempt in progress finishes and no other starts. A late attempt could undo what the client
   * has done since.
   */
  readonly clientLeft?: AbortSignal | undefined;
}

/** Calls whichever controller, or whichever coordinator, is active. */
export class ActiveLink {
  readonly #context: BrokerContext;
  readonly #membership: Membership;
  readonly #kind: ElectedKind;

  constructor(context: BrokerContext, membership: Membership, kind: ElectedKind) {
    this.#context = context;
    this.#membership = membership;
    this.#kind = kind;
  }

  /**
   * Makes one attempt. The attempt fails as soon as another service becomes active, since a frozen one would never
   * answer.
   */
  callOnce<Request extends object, Reply extends object>(
    route: Route<Request, Reply>,
    request: Request,
    { waitMs = 0, signal }: LinkOptions = {},
  ): Promise<Reply> {
    const kind = this.#kind;
    const { lastActive, activeChanged } = this.#membership;
    const active = lastActive[kind];
    if (!active) return Promise.reject(new HighwaterError(UNAVAILABLE[kind], `No ${kind} is running.`));
    return new Promise((resolve, reject) => {
      const stopListening = activeChanged.listen(() => {
        if (lastActive[kind] !== active) reject(new TransportError('aborted', `The ${kind} was replaced.`));
      });
      this.#context.transport
        .call(active.address, route, request, { timeoutMs: waitMs + ATTEMPT_TIMEOUT_MS, signal })
        .finally(stopListening)
        .then(resolve, reject);
    });
  }

  /** Tries again through a failover, for up to `request.timeout.ms`. */
  async call<Request extends object, Reply extends object>(
    route: Route<Request, Reply>,
    request: Request,
    options: LinkOptions = {},
  ): Promise<Reply> {
    const { clock, config } = this.#context;
    const startMs = clock.monotonicMs();
    const deadlineMs = startMs + config['request.timeout.ms'];
    for (;;) {
      try {
        return await this.callOnce(route, request, options);
      } catch (error) {
        if (!isTransient(error)) throw error;
        const isOver =
          clock.monotonicMs() >= deadlineMs || this.#membership.stopping || options.signal?.aborted;
        // `NOT_ENOUGH_REPLICAS` from the controller means that too few brokers are running. Brokers that only stalled
        // are back within a lease period, so retrying for longer is of no use.
        const hasWaited = isOver || clock.monotonicMs() - startMs >= config['broker.session.timeout.ms'];
        if (this.#kind === 'controller' && error.code === 'NOT_ENOUGH_REPLICAS' && hasWaited) throw error;
        if (!isOver) await this.#membership.activeChanged.wait(RETRY_DELAY_MS, options.clientLeft);
        if (isOver || options.clientLeft?.aborted) {
          throw new HighwaterError(
            UNAVAILABLE[this.#kind],
            `No ${this.#kind} confirmed the request, which may or may not have taken effect. ${error.message}`,
          );
        }
      }
    }
  }
}

/**
 * Whether a failed call to another service is worth repeating. An authorization failure is, because services disagree
 * about the cluster's secret for a moment when it is replaced.
 */
export function isTransient(error: unknown): error is HighwaterError {
  return (
    error instanceof HighwaterError && (error.retriable || error.code === 'CLUSTER_AUTHORIZATION_FAILED')
  );
}
