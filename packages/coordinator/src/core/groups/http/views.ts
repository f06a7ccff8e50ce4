import { ConsumerAssignment, ConsumerSubscription } from '@highwater/protocol/kafka';
import { type KafkaView, splitPartitionKey } from '@highwater/rpc';
import type { HttpMemberRecord } from '../../log/records.ts';
import { ownedBy } from './ownership.ts';

/** Every client can read this version of the consumer protocol. */
const OLDEST_VERSION = 0;

/** Shows an HTTP member to Kafka's tools as a consumer. */
export function viewForKafka([memberId, member]: [string, HttpMemberRecord]): KafkaView['members'][number] {
  const { topics, clientId } = member.settings;
  const owned = new Map(topics.map(({ id, name }) => [id, { topic: name, partitions: [] as number[] }]));
  for (const { topicId, partition } of ownedBy(member).map(splitPartitionKey))
    owned.get(topicId)?.partitions.push(partition);
  const assignedPartitions = [...owned.values()].filter(({ partitions }) => partitions.length > 0);
  const subscription = { topics: topics.map(({ name }) => name) };
  return {
    memberId,
    instanceId: null,
    clientId,
    host: member.host,
    metadata: ConsumerSubscription.encode(subscription, OLDEST_VERSION).toString('base64'),
    assignment: ConsumerAssignment.encode({ assignedPartitions }, OLDEST_VERSION).toString('base64'),
  };
}
