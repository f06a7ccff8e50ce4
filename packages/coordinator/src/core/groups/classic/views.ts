import { type PartitionKey, partitionKey } from '@highwater/rpc';
import type { GenerationRecord } from '../../log/records.ts';
import type { StoredGroup } from '../../log/state.ts';
import type { GroupContext, HttpDescription, KafkaDescription } from '../group.ts';
import { assignedPartitions, metadataOf, subscribedTopics, type TopicAssignment } from './protocols.ts';

/** Shows classic members to the HTTP API, each with the assignment that it was last given. */
export function viewForHttp(
  { topicNamed }: GroupContext,
  stored: StoredGroup,
  current: GenerationRecord,
): HttpDescription {
  const keysOf = ({ topic, partitions }: TopicAssignment): PartitionKey[] => {
    const { id = '', partition_count = 0 } = topicNamed(topic) ?? {};
    return partitions
      .filter((index) => index >= 0 && index < partition_count)
      .map((index) => partitionKey(id, index));
  };
  const members = Array.from(stored.classicMembers, ([name, member]) => ({
    name,
    clientId: member.clientId,
    host: member.host,
    topics: subscribedTopics(member, current) ?? [],
    owned: assignedPartitions(member.assignment, current).flatMap(keysOf),
  }));
  return { strategy: current.protocolName || null, members };
}

/** As in Kafka, only a stable group shows its protocol's name and its members' metadata. */
export function viewForKafka(
  stored: StoredGroup,
  { state, protocolName }: GenerationRecord,
): KafkaDescription {
  const isStable = state === 'Stable';
  const members = Array.from(stored.classicMembers, ([memberId, member]) => ({
    memberId,
    instanceId: member.instanceId,
    clientId: member.clientId,
    host: member.host,
    metadata: isStable ? (metadataOf(member, protocolName) ?? '') : '',
    assignment: member.assignment,
  }));
  return { protocolName: isStable ? protocolName : '', members };
}
