import { DescribeTransactions, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { DescribeTransactionView, type TransactionView } from '@highwater/rpc';
import { askEach, namePartitions, refuseAdmin } from '../groups/coordinator.ts';
import { defineHandler } from '../handler.ts';

const PARTITION_BYTES = 64;

export const describeTransactions = defineHandler({
  api: DescribeTransactions,
  async handle({ transactionalIds }, context) {
    const answers = await askEach(transactionalIds, context, {
      ask: (transactionalId) => context.broker.coordinator.call(DescribeTransactionView, { transactionalId }),
      refuse: refuseAdmin,
      sizeBytesOf: ({ partitions }: TransactionView) => PARTITION_BYTES * partitions.length,
    });
    const transactionStates = answers.map(([transactionalId, answer]) => {
      if ('error' in answer)
        return { transactionalId, errorCode: KAFKA_ERRORS[answer.error], transactionState: '', topics: [] };
      return {
        ...answer,
        errorCode: KAFKA_ERRORS.NONE,
        transactionState: answer.state,
        transactionTimeoutMs: answer.timeoutMs,
        transactionStartTimeMs: answer.startedMs,
        topics: namePartitions(answer.partitions, context).map(({ name, partitions }) => ({
          topic: name,
          partitions,
        })),
      };
    });
    return { transactionStates };
  },
});
