import { EndTxn } from '@highwater/protocol/kafka';
import { EndTransaction } from '@highwater/service';
import { callBound } from '../../core/transactions/kafka-producers.ts';
import { refuseMember } from '../groups.ts';
import { defineHandler } from '../handler.ts';
import { codeOf, producerOf } from '../transactions.ts';

export const endTxn = defineHandler({
  api: EndTxn,
  async handle(request, context) {
    const end = { ...producerOf(request), commit: request.committed };
    const { error } = await callBound(context, EndTransaction, end).catch(refuseMember);
    return { errorCode: codeOf(error, context.version >= 2) };
  },
});
