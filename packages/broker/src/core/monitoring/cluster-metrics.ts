import { countUnhealthy } from '@highwater/metadata';
import { gauge, type Metric } from '@highwater/service';
import type { LocalMetadata } from '../membership/local-metadata.ts';
import type { ClusterHealth } from './cluster-health.ts';

/**
 * The metrics of the whole cluster as this broker knows it. Every broker exports them, so they exist while any broker
 * runs.
 */
export function clusterMetrics({ image, header, promise }: LocalMetadata, health: ClusterHealth): Metric[] {
  const topics = [...image.topics.values()].map((topic) => ({
    all: topic.partition_count,
    ...countUnhealthy(image, topic, health.isUp),
  }));
  const sum = (field: keyof (typeof topics)[number]): number =>
    topics.reduce((total, counts) => total + counts[field], 0);
  return [
    gauge(
      'highwater_cluster_broker_live',
      'Whether a registered broker is running.',
      Array.from(image.brokers.values(), ({ id }) => ({
        labels: { broker: `${id}` },
        value: Number(health.isUp(id)),
      })),
    ),
    gauge(
      'highwater_cluster_active',
      'Whether some controller, or some coordinator, is active and able to work.',
      (['controller', 'coordinator'] as const).map((role) => ({
        labels: { role },
        value: Number(health[role] !== null && health[role].fault === undefined),
      })),
    ),
    gauge('highwater_cluster_partitions', 'Partitions, those of internal topics included.', sum('all')),
    gauge(
      'highwater_cluster_under_replicated_partitions',
      'Partitions with a replica that is out of sync.',
      sum('underReplicated'),
    ),
    gauge(
      'highwater_cluster_under_min_isr_partitions',
      'Partitions with too few replicas in sync to take a write.',
      sum('underMinIsr'),
    ),
    gauge('highwater_cluster_offline_partitions', 'Partitions with no leader.', sum('offline')),
    gauge(
      'highwater_store_generation',
      'Grows each time the metadata store may have forgotten something.',
      promise?.number ?? 0,
    ),
    gauge(
      'highwater_store_restoring',
      "Whether the metadata store is being checked against the brokers' copies.",
      header.generation?.settled === false,
    ),
  ];
}
