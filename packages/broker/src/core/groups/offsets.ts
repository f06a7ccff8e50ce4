import type { TopicRecord } from '@highwater/metadata';
import { HighwaterError, type PartitionOffset } from '@highwater/protocol';
import { type Cursor, type KeyedOffset, partitionKey } from '@highwater/service';
import type { ReadPosition } from '../api.ts';
import { unknownPartition } from '../gateway/router.ts';
import type { GroupContext } from './context.ts';

export function allPartitions(topic: TopicRecord): number[] {
  return Array.from({ length: topic.partition_count }, (_, partition) => partition);
}

export async function listOffsets(
  { reader }: GroupContext,
  topic: TopicRecord,
  position: ReadPosition,
  partitions = allPartitions(topic),
): Promise<number[]> {
  return (await reader.locate(topic.name, partitions, position)).map(({ offset }) => offset);
}

/** Refuses an offset past its partition's end, from where a group would skip records that are yet to come. */
export async function checkOffsets(
  context: GroupContext,
  offsets: readonly PartitionOffset[],
  cursor: Cursor | undefined,
): Promise<KeyedOffset[]> {
  const checked = new Map<KeyedOffset[0], number>();
  for (const { topic: name, partition, offset } of offsets) {
    const topic = context.router.topic(name);
    const key = partitionKey(topic.id, partition);
    if (partition >= topic.partition_count) {
      throw new HighwaterError(
        'UNKNOWN_TOPIC_OR_PARTITION',
        unknownPartition(name, partition, topic.partition_count),
      );
    }
    if (checked.has(key))
      throw new HighwaterError('INVALID_REQUEST', `Partition ${name}-${partition} is given two offsets.`);
    checked.set(key, offset);
    if (offset <= (cursor?.positions.get(key)?.offset ?? 0)) continue;
    const [latest = 0] = await listOffsets(context, topic, 'latest', [partition]);
    if (offset <= latest) continue;
    throw new HighwaterError(
      'OFFSET_OUT_OF_RANGE',
      `Offset ${offset} is past the end of ${name}-${partition}, whose high watermark is ${latest}.`,
    );
  }
  return [...checked];
}
