import type { Change } from '../store/contract.ts';
import { epochOf } from './directory-history.ts';
import type { ClusterImage } from './image.ts';
import { KEYS, parseStampedKey, type StampedKey } from './keys.ts';
import {
  compareStamps,
  type DeletionRecord,
  type DirectoryRecord,
  type PartitionState,
  type Stamp,
  type TopicRecord,
} from './records.ts';

export interface MergeOptions {
  /**
   * A replica may not adopt a partition state from a store generation below this one. Such a state is
   * taken only if the image has no other, and without its leader, so that the partition is at least known to be
   * offline.
   */
  readonly minPartitionGeneration: number;
  /**
   * Whether the image is that of a broker on a new disk. Such a broker has no complete replica, so a state from an
   * earlier store generation may also replace an older one.
   */
  readonly isBlank?: boolean;
}

/**
 * Returns the changes that bring `image` up to date with the `offered` records. A broker merges the store into its
 * own copy in this way, and a recovery merges the brokers' copies into the store.
 *
 * No record goes back to an older version. A record that is missing or null in `offered` stays, because the source
 * may have lost it. Only a deletion record removes a topic.
 */
export function changesToMerge(
  image: ClusterImage,
  offered: Iterable<Change>,
  options: MergeOptions,
): Change[] {
  const newer = new Map<string, { key: StampedKey; record: Stamp; value: string }>();
  const deletedNames = new Map<string, string>();
  const parsed = [...offered].flatMap(([path, value]) => {
    const key = parseStampedKey(path);
    return key && value !== null ? [{ path, key, value, record: JSON.parse(value) as Stamp }] : [];
  });
  // Topics come first, because a partition's state is taken only if it has its topic's id.
  parsed.sort((a, b) => Number(b.key.kind === 'topic') - Number(a.key.kind === 'topic'));
  for (const { path, key, value, record } of parsed) {
    let held = newer.get(path)?.record ?? image.records.get(path);
    if (key.kind === 'partition') {
      // Two topics of one name can meet in a recovery. The stamps of one's states say nothing about the other's.
      const topic =
        (newer.get(KEYS.topic(key.topic))?.record as TopicRecord | undefined) ?? image.topics.get(key.topic);
      const topicId = owningTopicId(key, record);
      if (topic && topic.id !== topicId) continue;
      if (topic && held && owningTopicId(key, held) !== topicId) held = undefined;
    }
    if (held && !supersedes(key, record, held)) continue;
    if (key.kind !== 'partition' || record.generation >= options.minPartitionGeneration)
      newer.set(path, { key, record, value });
    else if (!held || options.isBlank)
      newer.set(path, {
        key,
        record,
        value: JSON.stringify({ ...record, leader: null, leader_incarnation: null }),
      });
    if (key.kind === 'deletion') deletedNames.set(key.topicId, (record as DeletionRecord).name);
  }

  const changes = new Map<string, string | null>();
  for (const [topicId, name] of deletedNames) {
    const topic = image.topics.get(name);
    if (topic?.id === topicId) for (const key of keysOfTopic(image, topic)) changes.set(key, null);
  }
  for (const [path, { key, record, value }] of newer) {
    const topicId = owningTopicId(key, record);
    if (topicId !== undefined && (deletedNames.has(topicId) || image.deletions.has(topicId))) continue;
    changes.set(path, value);
  }
  return [...changes];
}

/**
 * The higher stamp wins, except for a directory's record, where the higher epoch wins. A store that has forgotten a
 * directory may have taken an old copy's epoch, and given it a newer stamp.
 */
function supersedes(key: StampedKey, record: Stamp, held: Stamp): boolean {
  if (key.kind !== 'directory') return compareStamps(record, held) > 0;
  return epochOf((record as DirectoryRecord).history) > epochOf((held as DirectoryRecord).history);
}

export function keysOfTopic(image: ClusterImage, topic: TopicRecord): string[] {
  const partitionKeys = Array.from(image.partitionsOf(topic), ([partition]) =>
    KEYS.partition(topic.name, partition),
  );
  return [KEYS.topic(topic.name), ...partitionKeys];
}

function owningTopicId(key: StampedKey, record: Stamp): string | undefined {
  if (key.kind === 'topic') return (record as TopicRecord).id;
  return key.kind === 'partition' ? (record as PartitionState).topic_id : undefined;
}
