import { HighwaterError, sleep } from '@highwater/protocol';
import type { Route } from '@highwater/service';
import type { BrokerContext } from '../context.ts';
import type { Membership } from './membership.ts';

const ATTEMPT_TIMEOUT_MS = 5000;
const RETRY_DELAY_MS = 50;

/** Calls whichever controller is active. */
export class ControllerLink {
  readonly #context: BrokerContext;
  readonly #membership: Membership;

  constructor(context: BrokerContext, membership: Membership) {
    this.#context = context;
    this.#membership = membership;
  }

  async callOnce<Request extends object, Reply extends object>(
    route: Route<Request, Reply>,
    request: Request,
  ): Promise<Reply> {
    const { controller } = this.#membership;
    if (!controller) throw new HighwaterError('NOT_CONTROLLER', 'No controller is running.');
    return this.#context.transport.call(controller.address, route, request, {
      timeoutMs: ATTEMPT_TIMEOUT_MS,
    });
  }

  /** Tries again through a change of controller, for up to `request.timeout.ms`. */
  async call<Request extends object, Reply extends object>(
    route: Route<Request, Reply>,
    request: Request,
  ): Promise<Reply> {
    const { clock, config } = this.#context;
    const deadlineMs = clock.monotonicMs() + config['request.timeout.ms'];
    for (;;) {
      try {
        return await this.callOnce(route, request);
      } catch (error) {
        if (!isPassing(error)) throw error;
        if (clock.monotonicMs() >= deadlineMs || this.#membership.stopping) {
          throw new HighwaterError(
            'NOT_CONTROLLER',
            `No controller confirmed the change, which may or may not be made. ${error.message}`,
          );
        }
        await sleep(clock, RETRY_DELAY_MS);
      }
    }
  }
}

/** Whether a call to another service is worth repeating. The secret differs for a moment when it is replaced. */
export function isPassing(error: unknown): error is HighwaterError {
  return (
    error instanceof HighwaterError && (error.retriable || error.code === 'CLUSTER_AUTHORIZATION_FAILED')
  );
}
