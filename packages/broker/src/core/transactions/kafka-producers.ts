import { HighwaterError } from '@highwater/protocol';
import { FindStanding, MARKER_WAIT_MS, type Route, type Standing } from '@highwater/service';
import type { ActiveLink } from '../membership/active-link.ts';

/** The client on whose behalf the broker asks. Its signal aborts when it hangs up. */
export interface ProducerConnection {
  readonly broker: { readonly coordinator: ActiveLink };
  readonly signal: AbortSignal;
}

/**
 * Passes on a request that does not say which transaction it is for. A client hangs up before it gives up on
 * a request and moves on, so the request is for the one that the coordinator has while the client is still
 * there. However late this broker then is, it cannot touch a later transaction or producer (KAFKA-17754).
 */
export async function callBound<
  Request extends { readonly transactionalId: string; readonly standing: Standing },
  Reply extends object,
>(
  { broker: { coordinator }, signal }: ProducerConnection,
  route: Route<Request, Reply>,
  request: Omit<Request, 'standing'>,
): Promise<Reply> {
  const standing = await coordinator.call(
    FindStanding,
    { transactionalId: request.transactionalId },
    { signal },
  );
  if (signal.aborted) throw new HighwaterError('COORDINATOR_NOT_AVAILABLE', 'The client has hung up.');
  return coordinator.call(route, { ...request, standing } as Request, { waitMs: MARKER_WAIT_MS });
}
