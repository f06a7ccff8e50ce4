import { counter, gauge, type Metric, type Sample, type TopicTraffic } from '@highwater/service';
import type { ReplicaManager } from '../partition/replica-manager.ts';

/**
 * Counts this broker's replicas that are out of the ISR. A partition without a leader has nothing to catch up with, and
 * nothing depends yet on a copy that a move is making, so neither counts.
 */
export function countOutOfSync(replicas: ReplicaManager, brokerId: number): number {
  return [...replicas.all()].filter(
    ({ state }) =>
      state.leader !== null && state.replicas.includes(brokerId) && !state.isr.includes(brokerId),
  ).length;
}

/**
 * The metrics of this broker's replicas. No label names a partition, so thousands of them cost no more series than one.
 */
export function replicaMetrics(
  replicas: ReplicaManager,
  brokerId: number,
  traffic: readonly TopicTraffic[],
): Metric[] {
  const held = [...replicas.all()];
  const sizes = new Map<string, number>();
  for (const { id, storage } of held)
    sizes.set(id.topic, (sizes.get(id.topic) ?? 0) + (storage.log?.sizeBytes ?? 0));
  const byTopic = (field: Exclude<keyof TopicTraffic, 'topic'>): Sample[] =>
    traffic.map((counts) => ({ labels: { topic: counts.topic }, value: counts[field] }));
  const troubles = replicas.troubles();
  return [
    counter('highwater_records_in_total', 'Records appended as a leader.', byTopic('recordsIn')),
    counter('highwater_bytes_in_total', 'Bytes of batches appended as a leader.', byTopic('bytesIn')),
    counter('highwater_bytes_out_total', 'Bytes of batches read for clients.', byTopic('bytesOut')),
    gauge(
      'highwater_log_size_bytes',
      "The size of this broker's replicas.",
      Array.from(sizes, ([topic, value]) => ({ labels: { topic }, value })),
    ),
    gauge('highwater_replicas', 'Replicas on this broker.', held.length),
    gauge(
      'highwater_leaders',
      'Partitions that this broker leads.',
      held.filter(({ leadership }) => leadership).length,
    ),
    gauge(
      'highwater_out_of_sync_replicas',
      'Replicas on this broker that are out of the ISR.',
      countOutOfSync(replicas, brokerId),
    ),
    gauge(
      'highwater_faulty_replicas',
      'Replicas that are offline for a failed or damaged log.',
      troubles.filter(({ fault }) => fault !== undefined).length,
    ),
    gauge(
      'highwater_disk_full',
      'Whether records are refused for the lack of room.',
      troubles.some(({ diskFull }) => diskFull),
    ),
  ];
}
