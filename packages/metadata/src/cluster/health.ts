import type { ClusterImage } from './image.ts';
import { originOf } from './moves.ts';
import type { PartitionState, TopicRecord } from './records.ts';

export interface PartitionCounts {
  underReplicated: number;
  underMinIsr: number;
  offline: number;
}

/** A replica that a move adds does not count, unless it stands in for one that is out of sync. */
export function isUnderReplicated(state: PartitionState): boolean {
  return state.isr.length < originOf(state).length;
}

/**
 * A state names brokers that are down for as long as no controller can change it. Such a leader serves nothing, and such
 * a member of the ISR holds up every write, however many others are in sync.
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
    if (isBlocked || isUnderReplicated(state)) counts.underReplicated++;
    if (isBlocked || isr.length < min_isr) counts.underMinIsr++;
    if (leader === null || !isUp(leader)) counts.offline++;
  }
  return counts;
}
