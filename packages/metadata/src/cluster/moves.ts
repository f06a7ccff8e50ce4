import type { ClusterImage } from './image.ts';
import type { PartitionState, TopicRecord } from './records.ts';

/** Where the partition's replicas are, or will be once its move is done. */
export function placementOf({ move, replicas }: PartitionState): readonly number[] {
  return move?.target ?? replicas;
}

/** The replicas whose number sets the minimum, which a move changes only as it ends. */
export function originOf({ move, replicas }: PartitionState): readonly number[] {
  return move?.original ?? replicas;
}

/** The brokers that keep a log of the partition: its replicas, and those that copy it to become one. */
export function hostsOf({ move, replicas }: PartitionState): readonly number[] {
  return move ? [...replicas, ...move.copying, ...move.copied] : replicas;
}

/** The brokers that have a log of the partition, or are about to get one. */
export function brokersOf(state: PartitionState): number[] {
  return [...new Set([...state.replicas, ...placementOf(state)])];
}

export function changesOfMove(state: PartitionState): {
  adding: number[];
  removing: number[];
  target: number[];
} {
  const target = [...placementOf(state)];
  return {
    adding: target.filter((id) => !originOf(state).includes(id)),
    removing: state.replicas.filter((id) => !target.includes(id)),
    target,
  };
}

/** The partition has left this broker, and no loss of the store can bring it back. */
export function mustDiscard({ retired, joint }: PartitionState, brokerId: number): boolean {
  return joint === undefined && retired?.includes(brokerId) === true;
}

/** The most that any of its partitions has, or is moving to. */
export function replicaCountOf(image: ClusterImage, topic: TopicRecord): number {
  let count = 0;
  for (const [, state] of image.partitionsOf(topic)) count = Math.max(count, placementOf(state).length);
  return count;
}
