import { InitProducerId, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { defineHandler } from '../handler.ts';

/** Ids are random, so any broker hands them out. A producer that asks to bump its epoch gets a new id, as in Kafka. */
export const initProducerId = defineHandler({
  api: InitProducerId,
  handle({ transactionalId, producerId, producerEpoch }, { random }) {
    if (transactionalId === '' || (producerId === -1) !== (producerEpoch === -1))
      return { errorCode: KAFKA_ERRORS.INVALID_REQUEST, producerEpoch: -1 };
    // Kafka has no code for "transactions are not supported", and this is one that clients do not retry.
    if (transactionalId !== null)
      return { errorCode: KAFKA_ERRORS.TRANSACTIONAL_ID_AUTHORIZATION_FAILED, producerEpoch: -1 };
    return { errorCode: KAFKA_ERRORS.NONE, producerId: random.integer(), producerEpoch: 0 };
  },
});
