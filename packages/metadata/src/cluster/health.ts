import type { ClusterImage } from './image.ts';
import { originOf } from './moves.ts';
import type { TopicRecord } from './records.ts';

export interface PartitionCounts {
  underReplicated: number;
  underMinIsr: number;
  offline: number;
}

/**
 * Counts a topic's unhealthy partitions. While no controller is active, states go on naming brokers that are down, so
 * `isUp` is checked too. A leader that is down serves nothing, and a member of the ISR that is down holds up every
 * write.
 */
export function countUnhealthy(
  image: ClusterImage,
  topic: TopicRecord,
  isUp: (brokerId: number) => boolean = (id) => image.isLive(id),
): PartitionCounts {
  const counts = { underReplicated: 0, underMinIsr: 0, offline: 0 };
  for (const [, state] of image.partitionsOf(topic)) {
    const { leader, isr, min_isr } = state;
    const isBlocked = !isr.every(isUp);
    // A replica that a move adds does not count, unless it stands in for one that is out of sync.
    if (isBlocked || isr.length < originOf(state).length) counts.underReplicated++;
    if (isBlocked || isr.length < min_isr) counts.underMinIsr++;
    if (leader === null || !isUp(leader)) counts.offline++;
  }
  return counts;
}
