import { InitProducerId, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { InitProducer } from '@highwater/rpc';
import { refuseMember } from '../groups/coordinator.ts';
import { defineHandler } from '../handler.ts';
import { callForTransaction } from '../transactions/coordinator.ts';
import { codeOf } from '../transactions/fields.ts';

export const initProducerId = defineHandler({
  api: InitProducerId,
  async handle({ transactionalId, transactionTimeoutMs: timeoutMs, producerId, producerEpoch }, context) {
    if (transactionalId === '' || (producerId === -1) !== (producerEpoch === -1))
      return { errorCode: KAFKA_ERRORS.INVALID_REQUEST, producerEpoch: -1 };
    // Ids are random, so any broker hands them out. A producer that asks to bump its epoch gets a new id, as in Kafka.
    if (transactionalId === null)
      return { errorCode: KAFKA_ERRORS.NONE, producerId: context.random.integer(), producerEpoch: 0 };
    const request = { transactionalId, producerId, producerEpoch, timeoutMs };
    const answer = await callForTransaction(context, InitProducer, request).catch(refuseMember);
    if ('error' in answer)
      return { errorCode: codeOf(answer.error, context.version >= 4), producerEpoch: -1 };
    return { errorCode: KAFKA_ERRORS.NONE, ...answer };
  },
});
