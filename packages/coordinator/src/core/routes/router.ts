import type { CallContext, Route, Transport } from '@highwater/rpc';
import type { ActiveCoordinator } from '../active-coordinator.ts';

/** Registers a route's handler. On a standby the request fails, and the handler does not run. */
export type AddRoute<Base = object> = <Request extends Base & object, Reply extends object>(
  route: Route<Request, Reply>,
  handler: (active: ActiveCoordinator, request: Request, call: CallContext) => Reply | Promise<Reply>,
) => void;

export interface Router {
  /** Adds a route whose reply waits for an append, which is what most routes need. */
  readonly serve: AddRoute;
  /** Adds a route whose handler decides for itself what the reply waits for. */
  readonly handle: AddRoute;
}

/** `getActive` throws on a standby. */
export function createRouter(transport: Transport, getActive: () => ActiveCoordinator): Router {
  const handle: AddRoute = (route, handler) =>
    transport.handle(route, (request, call) => handler(getActive(), request, call));
  const serve: AddRoute = (route, handler) =>
    handle(route, (active, request, call) => active.serve(() => handler(active, request, call)));
  return { serve, handle };
}
