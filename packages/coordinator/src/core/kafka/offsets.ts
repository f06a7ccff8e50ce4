import {
  type CommitRequest,
  checkName,
  type KeyedCommit,
  type Outcomes,
  type PartitionKey,
  partitionKey,
  type Refused,
  type TopicPartitions,
} from '@highwater/rpc';
import type { Ledger } from '../groups/ledger.ts';
import type { OffsetRecord } from '../log/records.ts';
import { offsetBytes } from '../log/sizes.ts';
import type { StoredGroup } from '../log/state.ts';
import type { KafkaGroups } from './kafka-groups.ts';
import { CONSUMER, subscribedTopics } from './protocols.ts';

/** A deletion is one append, in which each offset repeats the group's name. */
const MAX_DELETION_BYTES = 8 * 1024 * 1024;
const OFFSET_OVERHEAD_BYTES = 64;
const NO_GROUP: Refused = { error: 'GROUP_ID_NOT_FOUND' };

export function commitOffsets(
  ledger: Ledger,
  groups: KafkaGroups,
  { offsets, sequence: turn, ...claim }: CommitRequest,
): Outcomes | Refused {
  const existing = ledger.state.groups.get(claim.group);
  const group = groups.occupied(claim.group);
  // With no members, anyone may commit who claims no generation.
  if (claim.generation >= 0 || group || existing?.members.size) {
    const refused = existing ? groups.checkClaim(claim) : NO_GROUP;
    if (refused) return refused;
    if (group?.state === 'CompletingRebalance') return { error: 'REBALANCE_IN_PROGRESS' };
    group?.heartbeat(claim);
  }

  const fits = ([, committed]: KeyedCommit): boolean =>
    offsetBytes(committed) <= ledger.config['offset.metadata.max.bytes'];
  const errors = offsets.map((commit) => (fits(commit) ? 'NONE' : 'OFFSET_METADATA_TOO_LARGE'));
  if (groups.commitTurns.isPast(turn)) return { errors };
  const stored = ledger.ensureGroup(claim.group);
  const latest = [...new Map(offsets.filter(fits))];
  ledger.putOffsets(
    stored,
    latest.filter(([key, committed]) => !isSame(committed, stored.offsets.get(key))),
  );
  // An offset that is committed again is not written again, but shows that it is still in use.
  ledger.noteCommits(stored, latest);
  ledger.noteReader(stored, 'kafka');
  groups.commitTurns.note(turn);
  return { errors };
}

export function fetchOffsets(
  ledger: Ledger,
  name: string,
  topics: readonly TopicPartitions[] | null,
): { offsets: KeyedCommit[] } | Refused {
  const stored = ledger.state.groups.get(name);
  if (!stored || !topics) return { offsets: [...(stored?.offsets ?? [])] };
  // A broker that has not heard of a topic would answer "no offset", and the client might skip to the end.
  const started = new Set(stored.record?.started);
  for (const topic of topics) {
    const id = ledger.topicNamed(topic.name)?.id;
    if (id !== undefined && id !== topic.id && started.has(id))
      return { error: 'COORDINATOR_LOAD_IN_PROGRESS' };
  }
  const offsets = [...new Set(topics.flatMap(keysOf))].flatMap((key) => {
    const committed = stored.offsets.get(key);
    return committed ? [[key, committed] as const] : [];
  });
  return { offsets };
}

export function deleteOffsets(
  ledger: Ledger,
  name: string,
  topics: readonly TopicPartitions[],
): Outcomes | Refused {
  checkName('group', name);
  const stored = ledger.state.groups.get(name);
  if (!stored) return NO_GROUP;
  if (stored.kafkaMembers.size > 0 && stored.record?.kafka?.protocolType !== CONSUMER)
    return { error: 'NON_EMPTY_GROUP' };
  const inUse = subscribedNames(stored);
  const isFree = (topic: TopicPartitions): boolean => inUse !== undefined && !inUse.has(topic.name);
  const keys = topics
    .filter(isFree)
    .flatMap(keysOf)
    .filter((key) => stored.offsets.has(key));
  if (keys.length * (OFFSET_OVERHEAD_BYTES + Buffer.byteLength(name)) > MAX_DELETION_BYTES)
    return { error: 'MESSAGE_TOO_LARGE' };
  ledger.deleteOffsets(stored, keys);
  return { errors: topics.map((topic) => (isFree(topic) ? 'NONE' : 'GROUP_SUBSCRIBED_TO_TOPIC')) };
}

/** Undefined if some member's subscription cannot be read. */
function subscribedNames({ members, kafkaMembers, record }: StoredGroup): Set<string> | undefined {
  const names = new Set(
    [...members.values()].flatMap(({ settings }) => settings.topics.map(({ name }) => name)),
  );
  for (const member of kafkaMembers.values()) {
    const topics = subscribedTopics(member, record?.kafka?.protocolName ?? '');
    if (!topics) return undefined;
    for (const topic of topics) names.add(topic);
  }
  return names;
}

export function keysOf({ id, partitions }: TopicPartitions): PartitionKey[] {
  return id === null ? [] : partitions.map((partition) => partitionKey(id, partition));
}

function isSame(a: OffsetRecord, b: OffsetRecord | undefined): boolean {
  return (
    a.offset === b?.offset &&
    a.leaderEpoch === b.leaderEpoch &&
    a.validInEpoch === b.validInEpoch &&
    a.metadata === b.metadata
  );
}
