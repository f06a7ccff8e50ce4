import { AddOffsetsToTxn } from '@highwater/protocol/kafka';
import { refuseMember } from '../groups/coordinator.ts';
import { defineHandler } from '../handler.ts';
import { extendTransaction } from '../transactions/coordinator.ts';
import { codeOf, producerOf } from '../transactions/fields.ts';

export const addOffsetsToTxn = defineHandler({
  api: AddOffsetsToTxn,
  async handle(request, context) {
    const extension = { ...producerOf(request), partitions: [], group: request.groupId };
    const { error } = await extendTransaction(context, extension).catch(refuseMember);
    return { errorCode: codeOf(error, context.version >= 2) };
  },
});
