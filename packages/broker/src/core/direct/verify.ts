import { BATCH_HEADER_BYTES, type Failure, isTransactionData, readBatchHeader } from '@highwater/protocol';
import { type Producer, VerifyTransaction } from '@highwater/service';
import { isPassing } from '../membership/active-link.ts';
import type { ProducerConnection } from '../transactions/kafka-producers.ts';
import type { Led } from './leaders.ts';

const NOT_ADDED: Failure = {
  code: 'INVALID_TXN_STATE',
  message: 'The partition is not part of an open transaction of this producer.',
};
const FENCED: Failure = {
  code: 'INVALID_PRODUCER_EPOCH',
  message: 'A newer producer has this transactional id, or its transaction timed out.',
};
/** As in Kafka, since every producer retries this code. */
const UNVERIFIED: Failure = {
  code: 'NOT_ENOUGH_REPLICAS',
  message: 'The coordinator could not confirm the transaction.',
};

/** The batch's producer, if storing the batch would open a transaction on the partition. */
export function producerToVerify({ leadership: { log } }: Led, batch: Buffer): Producer | undefined {
  if (batch.length < BATCH_HEADER_BYTES) return undefined;
  const header = readBatchHeader(batch);
  const { producerId, producerEpoch } = header;
  if (!isTransactionData(header) || log.findDuplicate(batch)) return undefined;
  const continues =
    log.openTransactions.has(producerId) && log.describeProducer(producerId)?.producerEpoch === producerEpoch;
  return continues ? undefined : { producerId, producerEpoch };
}

/**
 * Resolves to the transaction's number for each partition that it has. The log refuses that number if the
 * marker lands first. The batch of a client that has hung up may be of an earlier transaction, so it is refused.
 */
export async function verifyTransaction(
  { broker: { coordinator }, signal }: ProducerConnection,
  transactionalId: string,
  producer: Producer,
  leds: readonly Led[],
): Promise<(led: Led) => number | Failure> {
  const partitions = leds.map(({ replica }) => replica.key);
  const answer = await coordinator
    .call(VerifyTransaction, { transactionalId, ...producer, partitions }, { signal })
    .catch((error: unknown) => {
      if (!isPassing(error)) throw error;
    });
  if (!answer || signal.aborted) return () => UNVERIFIED;
  if ('error' in answer) return () => (answer.error === 'PRODUCER_FENCED' ? FENCED : NOT_ADDED);
  const added = new Set(partitions);
  for (const key of answer.missing) added.delete(key);
  return ({ replica }) => (added.has(replica.key) ? answer.number : NOT_ADDED);
}
