import { EndTxn } from '@highwater/protocol/kafka';
import { endTransaction } from '../../core/transactions/kafka-producers.ts';
import { refuseMember } from '../groups.ts';
import { defineHandler } from '../handler.ts';
import { codeOf, producerOf } from '../transactions.ts';

export const endTxn = defineHandler({
  api: EndTxn,
  async handle(request, context) {
    const end = { ...producerOf(request), commit: request.committed };
    const { error } = await endTransaction(context, end).catch(refuseMember);
    return { errorCode: codeOf(error, context.version >= 2) };
  },
});
