import { BATCH_HEADER_BYTES, isTransactionData, readBatchHeader } from '@highwater/protocol';
import type { KafkaErrorName } from '@highwater/protocol/kafka';
import { type Producer, VerifyTransaction } from '@highwater/rpc';
import { isPassing } from '../../membership/active-link.ts';
import type { ProducerConnection } from '../../transactions/kafka-producers.ts';
import { abortLeftOver } from '../leader/markers.ts';
import type { Led } from './leaders.ts';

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
/** As in Kafka, since every producer retries this code. */
const UNVERIFIED: Rejection = {
  code: 'NOT_ENOUGH_REPLICAS',
  message: 'The coordinator could not confirm the transaction.',
};

/** An unclean election may have lost the marker of such a transaction. */
function hasInherited({ leadership: { log, epochStartOffset } }: Led, producerId: number): boolean {
  return (log.openTransactions.get(producerId) ?? epochStartOffset) < epochStartOffset;
}

/** The batch's producer, unless the batch continues a transaction that opened under this leader. */
export function producerToVerify(led: Led, batch: Buffer): Producer | undefined {
  const { log } = led.leadership;
  if (batch.length < BATCH_HEADER_BYTES) return undefined;
  const header = readBatchHeader(batch);
  const { producerId, producerEpoch } = header;
  if (!isTransactionData(header) || log.findDuplicate(batch)) return undefined;
  const continues =
    log.openTransactions.has(producerId) && log.describeProducer(producerId)?.producerEpoch === producerEpoch;
  return continues && !hasInherited(led, producerId) ? undefined : { producerId, producerEpoch };
}

/**
 * Resolves to the transaction's number for each partition that it has. The log refuses that number if the
 * marker lands first. The batch of a client that has hung up may be of an earlier transaction, so it is refused.
 */
export async function verifyTransaction(
  { broker: { coordinator }, signal }: Pick<ProducerConnection, 'broker' | 'signal'>,
  transactionalId: string,
  producer: Producer,
  leds: readonly Led[],
): Promise<(led: Led) => number | Rejection> {
  const partitions = leds.map(
    ({ replica, leadership }) => [replica.key, leadership.state.leader_epoch] as const,
  );
  const answer = await coordinator
    .call(VerifyTransaction, { transactionalId, ...producer, partitions }, { signal })
    .catch((error: unknown) => {
      if (!isPassing(error)) throw error;
    });
  if (!answer || signal.aborted) return () => UNVERIFIED;
  if ('error' in answer) {
    if (answer.error === 'INVALID_PRODUCER_ID_MAPPING') return () => UNKNOWN_PRODUCER;
    return () => (answer.error === 'PRODUCER_FENCED' ? FENCED : NOT_ADDED);
  }
  // Another leader epoch must ask for itself, or the coordinator would not know that it had written.
  if (leds.some(({ leadership }) => leadership.ended)) return () => UNVERIFIED;
  const [missing, fresh] = [new Set(answer.missing), new Set(answer.fresh)];
  const { producerId } = producer;
  for (const led of leds) {
    if (!fresh.has(led.replica.key) || !hasInherited(led, producerId)) continue;
    if (!abortLeftOver(led.replica, led.leadership, producerId, answer.number - 1)) return () => UNVERIFIED;
  }
  return ({ replica }) => (missing.has(replica.key) ? NOT_ADDED : answer.number);
}
