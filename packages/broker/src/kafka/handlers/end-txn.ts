import { EndTxn } from '@highwater/protocol/kafka';
import { refuseMember } from '../groups/coordinator.ts';
import { defineHandler } from '../handler.ts';
import { endTransaction } from '../transactions/coordinator.ts';
import { codeOf, producerOf } from '../transactions/fields.ts';

export const endTxn = defineHandler({
  api: EndTxn,
  async handle(request, context) {
    const end = { ...producerOf(request), commit: request.committed };
    const { error } = await endTransaction(context, end).catch(refuseMember);
    return { errorCode: codeOf(error, context.version >= 2) };
  },
});
