import type { ClusterImage } from '@highwater/metadata';
import {
  AwaitRecords,
  EARLIEST,
  type Environment,
  type GroupReport,
  type PartitionKey,
  type PartitionRange,
  partitionKey,
  splitPartitionKey,
} from '@highwater/service';

const LEADER_TIMEOUT_MS = 2000;

export type Ranges = ReadonlyMap<PartitionKey, PartitionRange>;

/** One call to each leader. A partition whose latest offset nobody can tell in time is left out. */
export async function findRanges({ transport }: Environment, image: ClusterImage): Promise<Ranges> {
  const byLeader = new Map<string, [PartitionKey, number][]>();
  for (const topic of image.userTopics) {
    for (const [partition, { leader }] of image.partitionsOf(topic)) {
      const address = image.brokers.get(leader ?? -1)?.address;
      if (address === undefined) continue;
      const positions = byLeader.get(address) ?? [];
      positions.push([partitionKey(topic.id, partition), EARLIEST]);
      byLeader.set(address, positions);
    }
  }
  const replies = await Promise.allSettled(
    Array.from(byLeader, ([address, positions]) =>
      transport.call(
        address,
        AwaitRecords,
        { positions, isolation: 'read_committed', waitMs: 0 },
        { timeoutMs: LEADER_TIMEOUT_MS },
      ),
    ),
  );
  const ranges = replies.flatMap((reply) => (reply.status === 'fulfilled' ? reply.value.ranges : []));
  return new Map(ranges.filter(({ isLatest }) => isLatest).map((range) => [range.key, range]));
}

/**
 * By the topic's id, over the partitions that the group owns or has an offset in. Null where one of them
 * is unknown, since a part of the sum would pass for progress.
 */
export function lagByTopic({ offsets, members }: GroupReport, ranges: Ranges): Map<string, number | null> {
  const owned = members.flatMap((member) => member.owned.map((key) => [key, EARLIEST] as const));
  const lags = new Map<string, number | null>();
  for (const [key, offset] of new Map<PartitionKey, number>([...owned, ...offsets])) {
    const { topicId } = splitPartitionKey(key);
    const range = ranges.get(key);
    const sum = lags.get(topicId);
    if (!range || sum === null) lags.set(topicId, null);
    else
      lags.set(topicId, (sum ?? 0) + Math.max(0, range.readableOffset - Math.max(offset, range.startOffset)));
  }
  return lags;
}
