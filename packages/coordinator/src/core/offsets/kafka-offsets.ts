import {
  type CommitRequest,
  type CommittedOffset,
  checkName,
  type FetchedOffsets,
  type KeyedCommit,
  type Outcomes,
  type PartitionKey,
  partitionKey,
  type Refused,
  type TopicPartitions,
} from '@highwater/rpc';
import { CONSUMER } from '../groups/classic/protocols.ts';
import type { GroupContext } from '../groups/group.ts';
import type { GroupCoordinator } from '../groups/group-coordinator.ts';
import { offsetBytes } from '../log/sizes.ts';
import { CommitSequences } from './commit-sequences.ts';

/** A deletion is one append, in which each offset repeats the group's name. */
const MAX_DELETION_BYTES = 8 * 1024 * 1024;
const OFFSET_OVERHEAD_BYTES = 64;

/** Answers Kafka's OffsetCommit, OffsetFetch and OffsetDelete, for a group of any type. */
export class KafkaOffsets {
  readonly #groups: GroupCoordinator;
  readonly #sequences = new CommitSequences();

  constructor(groups: GroupCoordinator) {
    this.#groups = groups;
  }

  commit(request: CommitRequest): Outcomes | Refused {
    const { groupStore, offsets } = this.#groups.context;
    const refused = this.#groups.validateOffsetCommit(request, false);
    if (refused) return refused;

    const { accepted, errors } = checkMetadataSizes(this.#groups.context, request.offsets);
    if (this.#sequences.isPast(request.sequence)) return { errors };
    const stored = groupStore.getOrCreate(request.group);
    const latest = [...new Map(accepted)];
    const changed = latest.filter(([key, committed]) => !isSame(committed, stored.offsets.get(key)));
    offsets.commit(stored, changed);
    // An offset that is committed again is not written again, but shows that it is still in use.
    offsets.noteCommits(stored, latest);
    groupStore.noteReader(stored, 'kafka');
    this.#sequences.note(request.sequence);
    return { errors };
  }

  fetch(name: string, topics: readonly TopicPartitions[] | null): FetchedOffsets | Refused {
    const { state, offsets, topicNamed } = this.#groups.context;
    const stored = state.groups.get(name);
    const unstable = offsets.pendingPartitions(name);
    if (!stored || !topics) return { offsets: [...(stored?.offsets ?? [])], unstable };
    // A broker that has not heard of a topic would answer "no offset", and the client might skip to the end.
    const started = new Set(stored.record?.started);
    for (const topic of topics) {
      const id = topicNamed(topic.name)?.id;
      if (id !== undefined && id !== topic.id && started.has(id))
        return { error: 'COORDINATOR_LOAD_IN_PROGRESS' };
    }
    const found = [...new Set(topics.flatMap(keysOf))].flatMap((key) => {
      const committed = stored.offsets.get(key);
      return committed ? [[key, committed] as const] : [];
    });
    return { offsets: found, unstable };
  }

  /** Deletes offsets only in topics to which no member subscribes (KIP-496). */
  delete(name: string, topics: readonly TopicPartitions[]): Outcomes | Refused {
    const { state, offsets } = this.#groups.context;
    checkName('group', name);
    const stored = state.groups.get(name);
    if (!stored) return { error: 'GROUP_ID_NOT_FOUND' };
    const group = this.#groups.get(name);
    if (group && group.protocolType !== CONSUMER) return { error: 'NON_EMPTY_GROUP' };
    const subscriptions = group?.subscriptions() ?? [];
    const areAllKnown = !subscriptions.includes(undefined);
    const inUse = new Set(subscriptions.flat().map((topic) => topic?.name));
    const isFree = (topic: TopicPartitions): boolean => areAllKnown && !inUse.has(topic.name);
    const keys = topics.filter(isFree).flatMap(keysOf);
    const storedCount = keys.filter((key) => stored.offsets.has(key)).length;
    if (storedCount * (OFFSET_OVERHEAD_BYTES + Buffer.byteLength(name)) > MAX_DELETION_BYTES)
      return { error: 'MESSAGE_TOO_LARGE' };
    offsets.delete(stored, keys);
    return { errors: topics.map((topic) => (isFree(topic) ? 'NONE' : 'GROUP_SUBSCRIBED_TO_TOPIC')) };
  }
}

/** Returns the commits whose metadata is within `offset.metadata.max.bytes`, and an outcome for every commit. */
export function checkMetadataSizes(
  { config }: GroupContext,
  commits: readonly KeyedCommit[],
): Outcomes & { accepted: KeyedCommit[] } {
  const fits = ([, commit]: KeyedCommit): boolean =>
    offsetBytes(commit) <= config['offset.metadata.max.bytes'];
  const errors = commits.map((commit) => (fits(commit) ? 'NONE' : 'OFFSET_METADATA_TOO_LARGE'));
  return { accepted: commits.filter(fits), errors };
}

function keysOf({ id, partitions }: TopicPartitions): PartitionKey[] {
  return id === null ? [] : partitions.map((partition) => partitionKey(id, partition));
}

function isSame(a: CommittedOffset, b: CommittedOffset | undefined): boolean {
  return (
    a.offset === b?.offset &&
    a.leaderEpoch === b.leaderEpoch &&
    a.validInEpoch === b.validInEpoch &&
    a.metadata === b.metadata
  );
}
