import type { ElectionType, TopicPartition } from '@highwater/protocol';
import { ElectLeaders, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import type { ElectionOutcome } from '@highwater/rpc';
import { unknownTopic } from '../../core/kafka-api.ts';
import { refusalOf, refuse, type Status, SUCCESS, statusOf } from '../admin/outcomes.ts';
import { defineHandler, type RequestContext } from '../handler.ts';

const TYPES: readonly ElectionType[] = ['preferred', 'unclean'];

const NOT_NEEDED: Status = {
  errorCode: KAFKA_ERRORS.ELECTION_NOT_NEEDED,
  errorMessage: 'The partition already has such a leader.',
};

export const electLeaders = defineHandler({
  api: ElectLeaders,
  async handle({ electionType, topicPartitions }, context) {
    const asked =
      topicPartitions ??
      context.broker.metadata.image.userTopics.map(({ name, partition_count }) => ({
        topic: name,
        partitions: Array.from({ length: partition_count }, (_, index) => index),
      }));
    const distinct = new Map<string, TopicPartition>();
    for (const { topic, partitions } of asked) {
      if (!context.topics.byName(topic)) continue;
      for (const partition of partitions) distinct.set(`${topic}/${partition}`, { topic, partition });
    }

    let statuses = new Map<string, Status>();
    let refusal: Status | undefined;
    try {
      statuses = await hold(distinct, electionType, context);
    } catch (error) {
      refusal = refusalOf(error);
    }
    const replicaElectionResults = asked.map(({ topic, partitions }) => {
      const known = context.topics.byName(topic) !== undefined;
      const otherwise = refusal ?? statusOf(unknownTopic(topic.slice(0, 249)));
      const partitionResult = partitions.flatMap((partitionId) => {
        const status = (known && statuses.get(`${topic}/${partitionId}`)) || otherwise;
        return topicPartitions === null && status === NOT_NEEDED ? [] : { partitionId, ...status };
      });
      return { topic, partitionResult };
    });
    return { errorCode: (refusal ?? SUCCESS).errorCode, replicaElectionResults };
  },
});

async function hold(
  partitions: ReadonlyMap<string, TopicPartition>,
  electionType: number,
  { broker }: RequestContext,
): Promise<Map<string, Status>> {
  const type = TYPES[electionType] ?? refuse('INVALID_REQUEST', `There is no election type ${electionType}.`);
  const outcomes = await broker.electLeaders([...partitions.values()], { type });
  return new Map(
    Array.from(partitions.keys(), (key, index) => {
      const outcome = outcomes[index] as ElectionOutcome;
      if ('code' in outcome) return [key, statusOf(outcome)];
      return [key, outcome.needed ? SUCCESS : NOT_NEEDED];
    }),
  );
}
