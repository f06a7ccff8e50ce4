import type { ClusterImage } from './image.ts';
import { placementOf } from './moves.ts';
import type { TopicRecord } from './records.ts';

/**
 * Returns the `min.insync.replicas` that a partition on `replicas` should have: the topic's setting, or else the
 * highest default among those brokers, or else half of them. The result is never more than the number of replicas.
 */
export function wantedMinIsr(
  image: ClusterImage,
  config: TopicRecord['config'],
  replicas: readonly number[],
): number {
  const defaults = replicas.flatMap((id) => image.brokers.get(id)?.min_insync_replicas ?? []);
  const fallback = defaults.length > 0 ? Math.max(...defaults) : Math.ceil(replicas.length / 2);
  return Math.min(Number(config['min.insync.replicas'] ?? fallback), replicas.length);
}

/** The topic's replication factor: the most replicas that any of its partitions has, or is moving to. */
export function replicaCountOf(image: ClusterImage, topic: TopicRecord): number {
  let count = 0;
  for (const [, state] of image.partitionsOf(topic)) count = Math.max(count, placementOf(state).length);
  return count;
}
