import type { PartitionState, Quorum } from '@highwater/metadata';
import { directoryOf, hasHeard, type ReplicaViews, withIsr } from './replica-view.ts';

/** How many replicas must promise to a new generation, so that one of them knows the last state acted on. */
export function recoveryQuorum(replicaCount: number, minIsr: number): number {
  return Math.max(Math.floor(replicaCount / 2), replicaCount - minIsr) + 1;
}

export function quorumOf({ replicas, directories, min_isr }: Quorum): Quorum {
  return { replicas, directories, min_isr };
}

export function haveSameMembers(a: readonly number[], b: readonly number[]): boolean {
  return a.length === b.length && a.every((id) => b.includes(id));
}

/**
 * The next step towards other replicas or another minimum, or the same object if there is none to take now.
 *
 * 1. The wanted quorum is announced as `joint`. From then on a new generation needs both.
 * 2. Once that is confirmed, the two swap: records are committed under the new one.
 * 3. Once that is confirmed, the old one is dropped.
 *
 * `state` must be as the store has it, since a confirmation is of that very write.
 */
export function changeQuorum(state: PartitionState, wanted: Quorum, views: ReplicaViews): PartitionState {
  const { joint } = state;
  if (joint && !isConfirmed(state, views)) return state;
  if (isSameQuorum(state, wanted)) return joint ? { ...state, joint: undefined } : state;
  // Whatever a higher minimum commits, the old quorum would find, so it needs no announcing.
  const isStricter = haveSameMembers(state.replicas, wanted.replicas) && wanted.min_isr > state.min_isr;
  if (!isStricter && !(joint && isSameQuorum(joint, wanted))) return { ...state, joint: wanted };

  const stays = (id: number): boolean => wanted.replicas.includes(id);
  const leaving = state.replicas.filter((id) => !stays(id));
  const [isr, eligible] = [state.isr.filter(stays), state.eligible.filter(stays)];
  return retire(withIsr({ ...state, ...wanted, isr, eligible, joint: quorumOf(state) }, isr), leaving);
}

/** The brokers delete their logs once `joint` is gone, which it is only after this write was confirmed. */
export function retire(state: PartitionState, brokers: readonly number[]): PartitionState {
  if (brokers.length === 0) return state;
  return { ...state, retired: [...(state.retired ?? []), ...brokers], joint: state.joint ?? quorumOf(state) };
}

/** Every recovery quorum includes a replica that has this state on disk, so no later generation can miss it. */
function isConfirmed(state: PartitionState, views: ReplicaViews): boolean {
  const informed = state.replicas.filter((id) => {
    const view = views(id);
    // One on a new disk may have promised a later generation, and forgotten.
    const remembers =
      view.liveness === 'alive' && view.status.identity.directory_id === directoryOf(state, id);
    return remembers && hasHeard(view, state);
  });
  const count = state.replicas.length;
  return informed.length + recoveryQuorum(count, state.min_isr) > count;
}

function isSameQuorum(a: Quorum, b: Quorum): boolean {
  return (
    a.min_isr === b.min_isr &&
    a.replicas.length === b.replicas.length &&
    a.replicas.every((id) => directoryOf(a, id) === directoryOf(b, id))
  );
}
