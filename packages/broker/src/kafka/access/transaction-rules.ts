import type { Failure } from '@highwater/protocol';
import {
  AddOffsetsToTxn,
  AddPartitionsToTxn,
  DescribeTransactions,
  EndTxn,
  InitProducerId,
  KAFKA_ERRORS,
  ListTransactions,
  TxnOffsetCommit,
  wireCodeOf,
} from '@highwater/protocol/kafka';
import type { Caller } from '../../access/caller.ts';
import {
  defineRule,
  filterItems,
  mapReply,
  perItemRule,
  type Rule,
  refusePartitions,
  wholeRequestRule,
} from './rule.ts';

function whyNotProducer(caller: Caller, request: { readonly transactionalId: string }): Failure | undefined {
  return caller.whyNot('write', 'transactionalId', request.transactionalId);
}

function whyNotCommitter(
  caller: Caller,
  request: { readonly transactionalId: string; readonly groupId: string },
): Failure | undefined {
  return whyNotProducer(caller, request) ?? caller.whyNot('read', 'group', request.groupId);
}

/** One denied topic refuses the whole request, as in Kafka. */
const addPartitions = defineRule(AddPartitionsToTxn, ({ request, caller, pass }) => {
  const ofAll = whyNotProducer(caller, request);
  const denials = request.topics.map(({ name }) => ofAll ?? caller.whyNot('write', 'topic', name));
  if (!ofAll && !denials.some(Boolean)) return pass(request);
  return {
    topics: request.topics.map(({ name, partitions }, index) => {
      const denial = denials[index];
      const errorCode = denial ? wireCodeOf(denial.code) : KAFKA_ERRORS.OPERATION_NOT_ATTEMPTED;
      return { name, partitions: partitions.map((partitionIndex) => ({ partitionIndex, errorCode })) };
    }),
  };
});

const describe = defineRule(DescribeTransactions, (guarded) => {
  const { caller } = guarded;
  const answering = filterItems(guarded, {
    from: 'transactionalIds',
    to: 'transactionStates',
    whyNot: (id) => caller.whyNot('describe', 'transactionalId', id),
    refuse: (transactionalId, status) => ({ transactionalId, ...status, transactionState: '', topics: [] }),
  });
  return mapReply<typeof DescribeTransactions>(answering, ({ transactionStates }) => ({
    transactionStates: transactionStates.map((state) => ({
      ...state,
      topics: state.topics.filter(({ topic }) => caller.may('describe', 'topic', topic)),
    })),
  }));
});

export const TRANSACTION_RULES: readonly Rule[] = [
  wholeRequestRule(
    InitProducerId,
    (caller, { transactionalId }) => {
      if (transactionalId !== null) return whyNotProducer(caller, { transactionalId });
      return caller.mayOnSome('write', 'topic') ? undefined : caller.whyNot('idempotentWrite', 'cluster');
    },
    (status) => ({ ...status, producerEpoch: -1 }),
  ),
  addPartitions,
  wholeRequestRule(AddOffsetsToTxn, whyNotCommitter, (status) => status),
  perItemRule(TxnOffsetCommit, {
    from: 'topics',
    to: 'topics',
    whyNot: ({ name }, { caller, request }) =>
      whyNotCommitter(caller, request) ?? caller.whyNot('read', 'topic', name),
    refuse: refusePartitions,
  }),
  wholeRequestRule(EndTxn, whyNotProducer, (status) => status),
  describe,
  defineRule(ListTransactions, ({ request, caller, pass }) =>
    mapReply<typeof ListTransactions>(pass(request), (reply) => ({
      ...reply,
      transactionStates: reply.transactionStates.filter(({ transactionalId }) =>
        caller.may('describe', 'transactionalId', transactionalId),
      ),
    })),
  ),
];
