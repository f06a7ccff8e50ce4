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
import type { KafkaConnection } from '../../core/kafka-api.ts';
import type { SeenTransactions } from './seen-transactions.ts';

const WAITING = { waitMs: MARKER_WAIT_MS };

interface ProducerConnection extends KafkaConnection {
  readonly seenTransactions: SeenTransactions;
}

/**
 * Forwards a request together with the transaction that it is for, which Kafka's requests do not name.
 *
 * A client closes its connection before it gives up on a request and moves on. So the request belongs to the transaction
 * that the coordinator has while the connection is still open. The broker observes that transaction first, and names it
 * in the call. However late the call then arrives, it cannot touch a later transaction or producer (KAFKA-17754).
 */
export async function callForTransaction<
  Request extends { readonly transactionalId: string; readonly observed: ObservedTransaction },
  Reply extends object,
>(
  connection: ProducerConnection,
  route: Route<Request, Reply>,
  request: Omit<Request, 'observed'>,
): Promise<Reply> {
  const observed = await observeTransaction(connection, request.transactionalId);
  return connection.broker.coordinator.call(route, { ...request, observed } as Request, WAITING);
}

/** Adds partitions or a group to the observed transaction. See `callForTransaction`. */
export async function extendTransaction(
  connection: ProducerConnection,
  request: Omit<ExtendRequest, 'observed'>,
): Promise<Answered> {
  const { broker, signal, seenTransactions } = connection;
  const observed = await observeTransaction(connection, request.transactionalId);
  const answer = await broker.coordinator.call(
    ExtendTransaction,
    { ...request, observed },
    { ...WAITING, signal },
  );
  if (answer.error === 'NONE') seenTransactions.note(observed.producerId, numberToExtend(observed));
  return answer;
}

/**
 * Ends the observed transaction. The client may have left before this broker has noticed, and begun a new transaction
 * through another connection. So if the open transaction is new to this connection, the request is refused once with
 * a retriable error. Only a client that is still there asks again.
 */
export async function endTransaction(
  connection: ProducerConnection,
  request: Omit<EndRequest, 'observed'>,
): Promise<Answered> {
  const { broker, seenTransactions } = connection;
  const observed = await observeTransaction(connection, request.transactionalId);
  const isCurrent =
    observed.producerId === request.producerId && observed.producerEpoch === request.producerEpoch;
  if (isCurrent && seenTransactions.hasMissed(observed)) {
    seenTransactions.note(observed.producerId, observed.number);
    return { error: 'CONCURRENT_TRANSACTIONS' };
  }
  return broker.coordinator.call(EndTransaction, { ...request, observed }, WAITING);
}

async function observeTransaction(
  { broker, signal }: ProducerConnection,
  transactionalId: string,
): Promise<ObservedTransaction> {
  const observed = await broker.coordinator.call(ObserveTransaction, { transactionalId }, { signal });
  if (signal.aborted) throw new HighwaterError('COORDINATOR_NOT_AVAILABLE', 'The client has hung up.');
  return observed;
}
