import type { ClusterImage } from './image.ts';
import type { TopicRecord } from './records.ts';

/** The topic's setting, else the strictest default among the replicas' brokers, else half of them. */
export function wantedMinIsr(
  image: ClusterImage,
  config: TopicRecord['config'],
  replicas: readonly number[],
): number {
  const defaults = replicas.flatMap((id) => image.brokers.get(id)?.min_insync_replicas ?? []);
  const fallback = defaults.length > 0 ? Math.max(...defaults) : Math.ceil(replicas.length / 2);
  return Math.min(Number(config['min.insync.replicas'] ?? fallback), replicas.length);
}
