import { AlterPartitionReassignments, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { refusalOf, type Status, SUCCESS, statusOf } from '../admin/outcomes.ts';
import { defineHandler } from '../handler.ts';

const NOT_MOVING: Status = {
  errorCode: KAFKA_ERRORS.NO_REASSIGNMENT_IN_PROGRESS,
  errorMessage: 'The partition is not being moved.',
};

/** These moves have no throttle of their own. The brokers' copy rates apply, since Kafka's tool sets those. */
export const alterPartitionReassignments = defineHandler({
  api: AlterPartitionReassignments,
  async handle({ topics, allowReplicationFactorChange }, { broker }) {
    const partitions = topics.flatMap(({ name, partitions }) =>
      partitions.map(({ partitionIndex, replicas }) => ({
        topic: name,
        partition: partitionIndex,
        replicas,
      })),
    );
    const refused = new Map<string, Status>();
    let status = SUCCESS;
    try {
      const { moves, refusals } = await broker.moves.alter({
        kind: 'reassign',
        partitions,
        isPartial: true,
        keepsReplicaCount: !allowReplicationFactorChange,
        throttle: null,
      });
      for (const { topic, partition, replicas } of partitions)
        if (replicas === null) refused.set(`${topic}/${partition}`, NOT_MOVING);
      for (const { topic, partition } of moves) refused.delete(`${topic}/${partition}`);
      for (const refusal of refusals) refused.set(`${refusal.topic}/${refusal.partition}`, statusOf(refusal));
    } catch (error) {
      status = refusalOf(error);
    }
    const responses = topics.map(({ name, partitions }) => ({
      name,
      partitions: partitions.map(({ partitionIndex }) => ({
        partitionIndex,
        ...(refused.get(`${name}/${partitionIndex}`) ?? status),
      })),
    }));
    return { ...status, allowReplicationFactorChange, responses };
  },
});
