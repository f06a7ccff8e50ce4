import { HighwaterError } from '@highwater/protocol';
import {
  type Answered,
  type EndRequest,
  EndTransaction,
  type ExtendRequest,
  ExtendTransaction,
  FindStanding,
  MARKER_WAIT_MS,
  numberToExtend,
  type Route,
  type Standing,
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
  Request extends { readonly transactionalId: string; readonly standing: Standing },
  Reply extends object,
>(
  connection: ProducerConnection,
  route: Route<Request, Reply>,
  request: Omit<Request, 'standing'>,
): Promise<Reply> {
  const standing = await findStanding(connection, request.transactionalId);
  return connection.broker.coordinator.call(route, { ...request, standing } as Request, WAITING);
}

/** Bound as by `callBound`. */
export async function extendTransaction(
  connection: ProducerConnection,
  request: Omit<ExtendRequest, 'standing'>,
): Promise<Answered> {
  const { broker, signal, seenTransactions } = connection;
  const standing = await findStanding(connection, request.transactionalId);
  const answer = await broker.coordinator.call(
    ExtendTransaction,
    { ...request, standing },
    { ...WAITING, signal },
  );
  if (answer.error === 'NONE') seenTransactions.note(standing.producerId, numberToExtend(standing));
  return answer;
}

/**
 * Bound as by `callBound`, but the client may have left with no sign of that here yet. So a connection that has
 * missed the open transaction is refused once: only a client that is still there asks again.
 */
export async function endTransaction(
  connection: ProducerConnection,
  request: Omit<EndRequest, 'standing'>,
): Promise<Answered> {
  const { broker, seenTransactions } = connection;
  const standing = await findStanding(connection, request.transactionalId);
  const isCurrent =
    standing.producerId === request.producerId && standing.producerEpoch === request.producerEpoch;
  if (isCurrent && seenTransactions.hasMissed(standing)) {
    seenTransactions.note(standing.producerId, standing.number);
    return { error: 'CONCURRENT_TRANSACTIONS' };
  }
  return broker.coordinator.call(EndTransaction, { ...request, standing }, WAITING);
}

async function findStanding(
  { broker, signal }: ProducerConnection,
  transactionalId: string,
): Promise<Standing> {
  const standing = await broker.coordinator.call(FindStanding, { transactionalId }, { signal });
  if (signal.aborted) throw new HighwaterError('COORDINATOR_NOT_AVAILABLE', 'The client has hung up.');
  return standing;
}
