import { AddOffsetsToTxn } from '@highwater/protocol/kafka';
import { extendTransaction } from '../../core/transactions/kafka-producers.ts';
import { refuseMember } from '../groups.ts';
import { defineHandler } from '../handler.ts';
import { codeOf, producerOf } from '../transactions.ts';

export const addOffsetsToTxn = defineHandler({
  api: AddOffsetsToTxn,
  async handle(request, context) {
    const extension = { ...producerOf(request), partitions: [], group: request.groupId };
    const { error } = await extendTransaction(context, extension).catch(refuseMember);
    return { errorCode: codeOf(error, context.version >= 2) };
  },
});
