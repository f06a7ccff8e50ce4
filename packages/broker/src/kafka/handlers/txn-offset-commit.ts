import { TxnOffsetCommit } from '@highwater/protocol/kafka';
import { StageOffsets } from '@highwater/rpc';
import { memberOf } from '../../core/groups/kafka-members.ts';
import { callForTransaction } from '../../core/transactions/kafka-producers.ts';
import { commitTopics } from '../commit-topics.ts';
import { refuseMember } from '../groups.ts';
import { defineHandler } from '../handler.ts';
import { producerOf } from '../transactions.ts';

export const txnOffsetCommit = defineHandler({
  api: TxnOffsetCommit,
  handle: (request, context) =>
    commitTopics(request, context, async (offsets) => {
      const stage = { ...producerOf(request), ...memberOf(request), offsets };
      const answer = await callForTransaction(context, StageOffsets, stage).catch(refuseMember);
      if ('errors' in answer) return answer.errors;
      if (answer.error === 'INVALID_TXN_STATE' && context.version >= 4) return 'TRANSACTION_ABORTABLE';
      return answer.error === 'PRODUCER_FENCED' ? 'INVALID_PRODUCER_EPOCH' : answer.error;
    }),
});
