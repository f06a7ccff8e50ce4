import type { Isolation } from '@highwater/protocol';
import { KAFKA_ERRORS, type KafkaErrorName } from '@highwater/protocol/kafka';
import type { TransactionalProducer } from '@highwater/rpc';

// What the handlers of the transaction APIs share.

const READ_COMMITTED = 1;

export function isolationOf({ isolationLevel }: { readonly isolationLevel: number }): Isolation {
  return isolationLevel === READ_COMMITTED ? 'read_committed' : 'read_uncommitted';
}

export function producerOf({
  transactionalId,
  producerId,
  producerEpoch,
}: TransactionalProducer): TransactionalProducer {
  return { transactionalId, producerId, producerEpoch };
}

/** PRODUCER_FENCED came with KIP-588, so earlier versions of each API get INVALID_PRODUCER_EPOCH. */
export function codeOf(error: KafkaErrorName, knowsFenced: boolean): number {
  return KAFKA_ERRORS[error === 'PRODUCER_FENCED' && !knowsFenced ? 'INVALID_PRODUCER_EPOCH' : error];
}
