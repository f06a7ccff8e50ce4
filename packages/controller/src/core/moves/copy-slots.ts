import type { ClusterImage, TopicRecord } from '@highwater/metadata';
import { SYSTEM_TOPICS } from '@highwater/protocol';

/** More copies at once would only share the same throttle, and keep more logs on two brokers at a time. */
const MAX_COPIES_PER_BROKER = 8;

/**
 * Limits how many partitions each broker copies at once, for one round. The returned function takes one of a broker's
 * slots, or returns false if none is free. `topics` must include every topic that has a move.
 */
export function copySlots(
  image: ClusterImage,
  topics: readonly TopicRecord[],
): (topic: TopicRecord, brokerId: number) => boolean {
  let copies: Map<number, number> | undefined;
  return (topic, brokerId) => {
    // A system topic's partition is small, and waits for no other.
    if (SYSTEM_TOPICS.includes(topic.name)) return true;
    copies ??= countCopies(image, topics);
    const count = copies.get(brokerId) ?? 0;
    if (count >= MAX_COPIES_PER_BROKER) return false;
    copies.set(brokerId, count + 1);
    return true;
  };
}

function countCopies(image: ClusterImage, topics: readonly TopicRecord[]): Map<number, number> {
  const copies = new Map<number, number>();
  for (const topic of topics) {
    for (const [, { move, leader }] of image.partitionsOf(topic)) {
      // A partition with no leader copies nothing, and could otherwise hold its slot for ever.
      if (leader === null) continue;
      for (const id of move?.copying ?? []) copies.set(id, (copies.get(id) ?? 0) + 1);
    }
  }
  return copies;
}
