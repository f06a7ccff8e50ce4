import { HighwaterError } from '@highwater/protocol';
import {
  type Answered,
  type EndRequest,
  EndTransaction,
  type ExtendRequest,
  ExtendTransaction,
  MARKER_WAIT_MS,
  numberToExtend,
  type ObservedTransaction,
  ObserveTransaction,
  type Route,
} from '@highwater/rpc';
import type { ActiveLink } from '../membership/active-link.ts';
import type { SeenTransactions } from './seen-transactions.ts';

const WAITING = { waitMs: MARKER_WAIT_MS };

/** The client on whose behalf the broker asks. Its signal aborts when it hangs up. */
export interface ProducerConnection {
  readonly broker: { readonly coordinator: ActiveLink };
  readonly signal: AbortSignal;
  readonly seenTransactions: SeenTransactions;
}

/**
 * Passes on a request that does not say which transaction it is for. A client hangs up before it gives up on
 * a request and moves on, so the request is for the one that the coordinator has while the client is still
 * there. However late this broker then is, it cannot touch a later transaction or producer (KAFKA-17754).
 */
export async function callBound<
  Request extends { readonly transactionalId: string; readonly observed: ObservedTransaction },
  Reply extends object,
>(
  connection: ProducerConnection,
  route: Route<Request, Reply>,
  request: Omit<Request, 'observed'>,
): Promise<Reply> {
  const observed = await findStanding(connection, request.transactionalId);
  return connection.broker.coordinator.call(route, { ...request, observed } as Request, WAITING);
}

/** Bound as by `callBound`. */
export async function extendTransaction(
  connection: ProducerConnection,
  request: Omit<ExtendRequest, 'observed'>,
): Promise<Answered> {
  const { broker, signal, seenTransactions } = connection;
  const observed = await findStanding(connection, request.transactionalId);
  const answer = await broker.coordinator.call(
    ExtendTransaction,
    { ...request, observed },
    { ...WAITING, signal },
  );
  if (answer.error === 'NONE') seenTransactions.note(observed.producerId, numberToExtend(observed));
  return answer;
}

/**
 * Bound as by `callBound`, but the client may have left with no sign of that here yet. So a connection that has
 * missed the open transaction is refused once: only a client that is still there asks again.
 */
export async function endTransaction(
  connection: ProducerConnection,
  request: Omit<EndRequest, 'observed'>,
): Promise<Answered> {
  const { broker, seenTransactions } = connection;
  const observed = await findStanding(connection, request.transactionalId);
  const isCurrent =
    observed.producerId === request.producerId && observed.producerEpoch === request.producerEpoch;
  if (isCurrent && seenTransactions.hasMissed(observed)) {
    seenTransactions.note(observed.producerId, observed.number);
    return { error: 'CONCURRENT_TRANSACTIONS' };
  }
  return broker.coordinator.call(EndTransaction, { ...request, observed }, WAITING);
}

async function findStanding(
  { broker, signal }: ProducerConnection,
  transactionalId: string,
): Promise<ObservedTransaction> {
  const observed = await broker.coordinator.call(ObserveTransaction, { transactionalId }, { signal });
  if (signal.aborted) throw new HighwaterError('COORDINATOR_NOT_AVAILABLE', 'The client has hung up.');
  return observed;
}
