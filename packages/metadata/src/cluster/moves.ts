import type { PartitionState } from './records.ts';

/** The partition's replicas, or its move's target if it is moving. */
export function placementOf({ move, replicas }: PartitionState): readonly number[] {
  return move?.target ?? replicas;
}

/** The partition's replicas, or those that its move began with. Their number sets the minimum until the move ends. */
export function originOf({ move, replicas }: PartitionState): readonly number[] {
  return move?.original ?? replicas;
}

/** The brokers that keep a log of the partition: its replicas, and those that copy it to become one. */
export function hostsOf({ move, replicas }: PartitionState): readonly number[] {
  return move ? [...replicas, ...move.copying, ...move.copied] : replicas;
}

/** The partition's replicas, and the brokers in its move's target. */
export function brokersOf(state: PartitionState): number[] {
  return [...new Set([...state.replicas, ...placementOf(state)])];
}

/** Describes a move as Kafka's ListPartitionReassignments does. */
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

/** Whether the broker must delete its log: the partition has left it, and no loss of the store can undo that. */
export function mustDiscard({ retired, joint }: PartitionState, brokerId: number): boolean {
  return joint === undefined && retired?.includes(brokerId) === true;
}
