import { TxnOffsetCommit } from '@highwater/protocol/kafka';
import { AddPendingOffsets } from '@highwater/rpc';
import { commitTopics } from '../groups/commit-topics.ts';
import { refuseMember } from '../groups/coordinator.ts';
import { memberOf } from '../groups/membership.ts';
import { defineHandler } from '../handler.ts';
import { callForTransaction } from '../transactions/coordinator.ts';
import { producerOf } from '../transactions/fields.ts';

export const txnOffsetCommit = defineHandler({
  api: TxnOffsetCommit,
  handle: (request, context) =>
    commitTopics(request, context, async (offsets) => {
      const stage = { ...producerOf(request), ...memberOf(request), offsets };
      const answer = await callForTransaction(context, AddPendingOffsets, stage).catch(refuseMember);
      if ('errors' in answer) return answer.errors;
      if (answer.error === 'INVALID_TXN_STATE' && context.version >= 4) return 'TRANSACTION_ABORTABLE';
      return answer.error === 'PRODUCER_FENCED' ? 'INVALID_PRODUCER_EPOCH' : answer.error;
    }),
});
