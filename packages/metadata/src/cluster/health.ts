import type { ClusterImage } from './image.ts';
import type { TopicRecord } from './records.ts';

export interface PartitionCounts {
  underReplicated: number;
  underMinIsr: number;
  offline: number;
}

export function countUnhealthy(image: ClusterImage, topic: TopicRecord): PartitionCounts {
  const counts = { underReplicated: 0, underMinIsr: 0, offline: 0 };
  for (const [, { leader, isr, replicas, min_isr }] of image.partitionsOf(topic)) {
    if (isr.length < replicas.length) counts.underReplicated++;
    if (isr.length < min_isr) counts.underMinIsr++;
    if (leader === null) counts.offline++;
  }
  return counts;
}
