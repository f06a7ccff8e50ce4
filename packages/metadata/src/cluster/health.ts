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

export function countUnhealthy(image: ClusterImage, topic: TopicRecord): PartitionCounts {
  const counts = { underReplicated: 0, underMinIsr: 0, offline: 0 };
  for (const [, state] of image.partitionsOf(topic)) {
    const { leader, isr, min_isr } = state;
    if (isUnderReplicated(state)) counts.underReplicated++;
    if (isr.length < min_isr) counts.underMinIsr++;
    if (leader === null) counts.offline++;
  }
  return counts;
}
