import { ConsumerAssignment, ConsumerSubscription } from '@highwater/protocol/kafka';
import {
  type GroupReport,
  type KafkaListing,
  type KafkaView,
  type PartitionKey,
  partitionKey,
  splitPartitionKey,
} from '@highwater/rpc';
import type { HttpGroup } from '../groups/http-group.ts';
import type { Ledger } from '../groups/ledger.ts';
import { ownedBy } from '../groups/ownership.ts';
import type { MemberRecord } from '../log/records.ts';
import type { StoredGroup } from '../log/state.ts';
import { assignedPartitions, CONSUMER, metadataOf, subscribedTopics } from './protocols.ts';

// How each kind of group looks from the other kind's side.

/** Every client can read it. */
const OLDEST_VERSION = 0;

/** Kafka members for the HTTP API, each with the assignment that it was last given. */
export function reportKafkaMembers(
  ledger: Ledger,
  stored: StoredGroup,
): Pick<GroupReport, 'strategy' | 'members'> {
  const { protocolType, protocolName = '' } = stored.record?.kafka ?? {};
  const keysOf = ({ topic, partitions }: { topic: string; partitions: number[] }): PartitionKey[] => {
    const { id = '', partition_count = 0 } = ledger.topicNamed(topic) ?? {};
    return partitions
      .filter((index) => index >= 0 && index < partition_count)
      .map((index) => partitionKey(id, index));
  };
  const members = Array.from(stored.kafkaMembers, ([name, member]) => ({
    name,
    clientId: member.clientId,
    host: member.host,
    topics: protocolType === CONSUMER ? (subscribedTopics(member, protocolName) ?? []) : [],
    owned: protocolType === CONSUMER ? assignedPartitions(member.assignment).flatMap(keysOf) : [],
  }));
  return { strategy: protocolName || null, members };
}

export function listForKafka(
  { name, members, record }: StoredGroup,
  http: HttpGroup | undefined,
): KafkaListing {
  if (http && members.size > 0) return { name, state: http.state, protocolType: CONSUMER };
  return { name, state: record?.kafka?.state ?? 'Empty', protocolType: record?.kafka?.protocolType ?? '' };
}

export function describeForKafka(
  name: string,
  stored: StoredGroup | undefined,
  http: HttpGroup | undefined,
): KafkaView {
  if (!stored) return { name, state: 'Dead', protocolType: '', protocolName: '', members: [] };
  const listing = listForKafka(stored, http);
  if (http && stored.members.size > 0) {
    const members = Array.from(stored.members, ([id, member]) => viewHttpMember(id, member));
    return { ...listing, protocolName: http.describe().strategy ?? '', members };
  }
  const isStable = listing.state === 'Stable';
  const protocolName = isStable ? (stored.record?.kafka?.protocolName ?? '') : '';
  const members = Array.from(stored.kafkaMembers, ([memberId, member]) => ({
    memberId,
    instanceId: member.instanceId,
    clientId: member.clientId,
    host: member.host,
    metadata: isStable ? (metadataOf(member, protocolName) ?? '') : '',
    assignment: member.assignment,
  }));
  return { ...listing, protocolName, members };
}

function viewHttpMember(memberId: string, member: MemberRecord): KafkaView['members'][number] {
  const { topics, clientId } = member.settings;
  const owned = new Map(topics.map(({ id, name }) => [id, { topic: name, partitions: [] as number[] }]));
  for (const { topicId, partition } of ownedBy(member).map(splitPartitionKey))
    owned.get(topicId)?.partitions.push(partition);
  const assignment = {
    assignedPartitions: [...owned.values()].filter(({ partitions }) => partitions.length > 0),
  };
  const subscription = { topics: topics.map(({ name }) => name) };
  return {
    memberId,
    instanceId: null,
    clientId,
    host: member.host,
    metadata: ConsumerSubscription.encode(subscription, OLDEST_VERSION).toString('base64'),
    assignment: ConsumerAssignment.encode(assignment, OLDEST_VERSION).toString('base64'),
  };
}
