import { BATCH_HEADER_BYTES, isTransactionData, readBatchHeader } from '@highwater/protocol';
import type { KafkaErrorName } from '@highwater/protocol/kafka';
import { type Producer, VerifyTransaction } from '@highwater/rpc';
import { type ActiveLink, isTransient } from '../../membership/active-link.ts';
import { abortOpenTransaction } from '../requests/markers.ts';
import type { LeaderPartition } from './leader-partition.ts';

/** A Kafka client's connection, on whose behalf the broker calls the coordinator. */
export interface KafkaConnection {
  readonly broker: { readonly coordinator: Pick<ActiveLink, 'call'> };
  /** Aborts when the client hangs up. */
  readonly signal: AbortSignal;
}

export interface Rejection {
  readonly code: KafkaErrorName;
  readonly message: string;
}

const NOT_ADDED: Rejection = {
  code: 'INVALID_TXN_STATE',
  message: 'The partition is not part of an open transaction of this producer.',
};
const UNKNOWN_PRODUCER: Rejection = {
  code: 'INVALID_PRODUCER_ID_MAPPING',
  message: 'The transactional id is unknown, or has another producer id.',
};
const FENCED: Rejection = {
  code: 'INVALID_PRODUCER_EPOCH',
  message: 'A newer producer has this transactional id, or its transaction timed out.',
};
/** Kafka uses this code for the same case, because every producer retries it. */
const UNVERIFIED: Rejection = {
  code: 'NOT_ENOUGH_REPLICAS',
  message: 'The coordinator could not confirm the transaction.',
};

/**
 * Whether the producer's open transaction began under an earlier leader. An unclean election may have lost its marker.
 */
function hasInheritedTransaction(
  { leadership: { log, epochStartOffset } }: LeaderPartition,
  producerId: number,
): boolean {
  return (log.openTransactions.get(producerId) ?? epochStartOffset) < epochStartOffset;
}

/**
 * Returns the producer of a transactional batch that the coordinator must verify. A batch that continues a transaction
 * which opened under this leader needs no verification.
 */
export function producerToVerify(leader: LeaderPartition, batch: Buffer): Producer | undefined {
  const { log } = leader.leadership;
  if (batch.length < BATCH_HEADER_BYTES) return undefined;
  const header = readBatchHeader(batch);
  const { producerId, producerEpoch } = header;
  if (!isTransactionData(header) || log.findDuplicate(batch)) return undefined;
  const continues =
    log.openTransactions.has(producerId) && log.describeProducer(producerId)?.producerEpoch === producerEpoch;
  return continues && !hasInheritedTransaction(leader, producerId)
    ? undefined
    : { producerId, producerEpoch };
}

/**
 * Asks the coordinator whether these partitions are part of the producer's open transaction (KIP-890). Resolves to a
 * function that gives each partition's verdict: the transaction's number, or a rejection. The log refuses that number
 * if the marker arrives first. A client that has hung up is rejected, as its batch may be of an earlier transaction.
 */
export async function verifyTransaction(
  { broker: { coordinator }, signal }: KafkaConnection,
  transactionalId: string,
  producer: Producer,
  leaders: readonly LeaderPartition[],
): Promise<(leader: LeaderPartition) => number | Rejection> {
  const partitions = leaders.map(
    ({ replica, leadership }) => [replica.key, leadership.state.leader_epoch] as const,
  );
  const answer = await coordinator
    .call(VerifyTransaction, { transactionalId, ...producer, partitions }, { signal })
    .catch((error: unknown) => {
      if (!isTransient(error)) throw error;
    });
  if (!answer || signal.aborted) return () => UNVERIFIED;
  if ('error' in answer) {
    if (answer.error === 'INVALID_PRODUCER_ID_MAPPING') return () => UNKNOWN_PRODUCER;
    return () => (answer.error === 'PRODUCER_FENCED' ? FENCED : NOT_ADDED);
  }
  // A later leader epoch must ask for itself, or the coordinator would not know that the epoch had written.
  if (leaders.some(({ leadership }) => leadership.ended)) return () => UNVERIFIED;
  const [missing, fresh] = [new Set(answer.missing), new Set(answer.fresh)];
  const { producerId } = producer;
  for (const leader of leaders) {
    if (!fresh.has(leader.replica.key) || !hasInheritedTransaction(leader, producerId)) continue;
    if (!abortOpenTransaction(leader.replica, leader.leadership, producerId, answer.number - 1))
      return () => UNVERIFIED;
  }
  return ({ replica }) => (missing.has(replica.key) ? NOT_ADDED : answer.number);
}
