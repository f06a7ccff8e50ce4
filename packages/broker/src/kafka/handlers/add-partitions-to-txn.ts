import { AddPartitionsToTxn, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { MAX_TRANSACTION_PARTITIONS, type PartitionKey, partitionKey } from '@highwater/rpc';
import { refuseMember } from '../groups/coordinator.ts';
import { defineHandler } from '../handler.ts';
import { extendTransaction } from '../transactions/coordinator.ts';
import { codeOf, producerOf } from '../transactions/fields.ts';

/** Adds all of the partitions to the transaction, or none. */
export const addPartitionsToTxn = defineHandler({
  api: AddPartitionsToTxn,
  async handle(request, context) {
    const { topics, version } = context;
    const keyOf = (name: string, partition: number): PartitionKey | undefined => {
      const topic = topics.byName(name);
      return topic && partition >= 0 && partition < topic.partition_count
        ? partitionKey(topic.id, partition)
        : undefined;
    };
    const keys = request.topics.map(({ name, partitions }) =>
      partitions.map((partition) => keyOf(name, partition)),
    );
    const partitions = [...new Set(keys.flat())];
    let errorCode: number = KAFKA_ERRORS.OPERATION_NOT_ATTEMPTED;
    if (partitions.length > MAX_TRANSACTION_PARTITIONS) errorCode = KAFKA_ERRORS.POLICY_VIOLATION;
    else if (partitions.every((key) => key !== undefined)) {
      const extension = { ...producerOf(request), partitions };
      const { error } = await extendTransaction(context, extension).catch(refuseMember);
      errorCode = codeOf(error, version >= 2);
    }
    return {
      topics: request.topics.map(({ name, partitions }, topicAt) => ({
        name,
        partitions: partitions.map((partitionIndex, at) => ({
          partitionIndex,
          errorCode: keys[topicAt]?.[at] ? errorCode : KAFKA_ERRORS.UNKNOWN_TOPIC_OR_PARTITION,
        })),
      })),
    };
  },
});
