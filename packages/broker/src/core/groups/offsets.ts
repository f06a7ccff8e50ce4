import type { TopicRecord } from '@highwater/metadata';
import {
  HighwaterError,
  type Isolation,
  type OffsetWithTopicId,
  type RefusedOffset,
} from '@highwater/protocol';
import {
  type CommittedOffset,
  type Cursor,
  EARLIEST,
  type KeyedOffset,
  type PartitionKey,
  partitionKey,
  splitPartitionKey,
} from '@highwater/rpc';
import type { PartitionId } from '@highwater/storage';
import type { ReadPosition } from '../api.ts';
import type { Wanted } from '../forwarding/read/range-finder.ts';
import { unheardTopic, unknownPartition } from '../forwarding/router.ts';
import type { GroupContext } from './context.ts';

export function allPartitions(topic: TopicRecord): number[] {
  return Array.from({ length: topic.partition_count }, (_, partition) => partition);
}

/** Leaves out the partitions of deleted topics, and sorts the rest. */
export function namePartitions({ metadata }: GroupContext): (keys: Iterable<PartitionKey>) => PartitionId[] {
  const names = new Map(metadata.image.userTopics.map(({ id, name }) => [id, name]));
  return (keys) =>
    Array.from(keys, splitPartitionKey)
      .flatMap((id) => (names.has(id.topicId) ? [{ ...id, topic: names.get(id.topicId) as string }] : []))
      .sort((a, b) => (a.topic === b.topic ? a.partition - b.partition : a.topic < b.topic ? -1 : 1));
}

/** Asks from before the log's start, so that a probe gets the partition's range even if nothing is left to read. */
export function fromEarliest(id: PartitionId): Wanted {
  return { id, key: partitionKey(id.topicId, id.partition), offset: EARLIEST };
}

export async function listOffsets(
  { reader }: GroupContext,
  topic: TopicRecord,
  position: ReadPosition,
  isolation?: Isolation,
  partitions = allPartitions(topic),
): Promise<number[]> {
  return (await reader.locate(topic.name, partitions, position, isolation)).map(({ offset }) => offset);
}

/** Adds leader epochs to the offsets that `find` gives. The epochs are read first, so that an election in between is noticed later. */
export async function withEpochs(
  { metadata }: GroupContext,
  topic: TopicRecord,
  partitions: readonly number[],
  find: () => Promise<number[]>,
): Promise<CommittedOffset[]> {
  const epochs = partitions.map((partition) => metadata.image.partition(topic, partition)?.leader_epoch);
  return (await find()).map((offset, index) => ({ offset, validInEpoch: epochs[index] }));
}

/** Like `checkOffsets`, but the offsets of deleted topics are returned as `gone`, and do not fail the rest. */
export async function checkLiveOffsets(
  context: GroupContext,
  offsets: readonly OffsetWithTopicId[],
  cursor: Cursor | undefined,
): Promise<{ live: KeyedOffset[]; gone: RefusedOffset[] }> {
  const { router } = context;
  const isGone = ({ topic, topicId }: OffsetWithTopicId): boolean => {
    const id = router.findTopic(topic)?.id;
    return id === undefined || id !== (topicId ?? id);
  };
  const gone = offsets.filter(isGone).map(({ topic, partition, offset }) => {
    return { topic, partition, offset, reason: 'The topic does not exist, or was made anew since.' };
  });
  const live = offsets.filter((offset) => !isGone(offset));
  try {
    return { live: await checkOffsets(context, live, cursor), gone };
  } catch (error) {
    if (live.some(isGone)) return checkLiveOffsets(context, offsets, cursor);
    throw error;
  }
}

/** Throws a retriable error for a topic that is in the cursor and is new to this broker, which must not take it for deleted. */
export function checkHeardOf(
  { router }: GroupContext,
  offsets: readonly OffsetWithTopicId[],
  cursor: Cursor,
): void {
  for (const { topic, topicId, partition } of offsets) {
    if (topicId === undefined || router.hasHeardOf(topic, topicId)) continue;
    if (cursor.positions.has(partitionKey(topicId, partition))) throw unheardTopic(topic);
  }
}

/** Refuses an offset past its partition's end, since the group would then skip records that are yet to be written. */
export async function checkOffsets(
  context: GroupContext,
  offsets: readonly OffsetWithTopicId[],
  cursor: Cursor | undefined,
): Promise<KeyedOffset[]> {
  const checked = new Map<KeyedOffset[0], number>();
  for (const { topic: name, topicId, partition, offset } of offsets) {
    const topic = context.router.topic(name, topicId);
    const key = partitionKey(topic.id, partition);
    if (partition >= topic.partition_count)
      throw HighwaterError.from(unknownPartition(name, partition, topic.partition_count));
    if (checked.has(key))
      throw new HighwaterError('INVALID_REQUEST', `Partition ${name}-${partition} is given two offsets.`);
    checked.set(key, offset);
    if (offset <= (cursor?.positions.get(key)?.offset ?? 0)) continue;
    const [latest = 0] = await listOffsets(context, topic, 'latest', 'read_uncommitted', [partition]);
    if (offset <= latest) continue;
    throw new HighwaterError(
      'OFFSET_OUT_OF_RANGE',
      `Offset ${offset} is past the end of ${name}-${partition}, whose high watermark is ${latest}.`,
    );
  }
  return [...checked];
}
