import type { PartitionState, Quorum } from '@highwater/metadata';
import { withIsr } from '../partition-state.ts';
import { directoryOf, hasSaved, isOnItsDirectory, type ReplicaViews } from '../views.ts';

/**
 * How many of a partition's replicas must report before the partition is recovered. The quorum is a majority, so that
 * two recoveries always share a replica. It is also more than (replicas − minimum), so that it includes a member of
 * any ISR that has committed a record. With 3 replicas and a minimum of 2, it is 2.
 */
export function recoveryQuorum(replicaCount: number, minIsr: number): number {
  return Math.max(Math.floor(replicaCount / 2), replicaCount - minIsr) + 1;
}

function quorumOf({ replicas, directories, min_isr }: Quorum): Quorum {
  return { replicas, directories, min_isr };
}

export function haveSameMembers(a: readonly number[], b: readonly number[]): boolean {
  return a.length === b.length && a.every((id) => b.includes(id));
}

/**
 * Takes the next step towards other replicas or another minimum. Returns the same object if there is none to take
 * now. Such a change alters the recovery quorum, so it goes through a joint quorum, like a change of members in Raft:
 *
 * 1. Announce: the wanted quorum is written as `joint`. From then on a recovery needs both quorums.
 * 2. Swap: once that write is confirmed, records are committed under the new quorum, and `joint` holds the old one.
 * 3. Finish: once that write is confirmed, `joint` is dropped.
 *
 * `state` must be exactly as the store has it, because replicas confirm a state by its stamp.
 */
export function changeQuorum(state: PartitionState, wanted: Quorum, views: ReplicaViews): PartitionState {
  const { joint } = state;
  if (joint && !isConfirmed(state, views)) return state;
  if (isSameQuorum(state, wanted)) return joint ? { ...state, joint: undefined } : state;
  // The old recovery quorum would find whatever a higher minimum commits, so a higher minimum skips the first step.
  const isStricter = haveSameMembers(state.replicas, wanted.replicas) && wanted.min_isr > state.min_isr;
  if (!isStricter && !(joint && isSameQuorum(joint, wanted))) return { ...state, joint: wanted };

  const stays = (id: number): boolean => wanted.replicas.includes(id);
  const leaving = state.replicas.filter((id) => !stays(id));
  const [isr, eligible] = [state.isr.filter(stays), state.eligible.filter(stays)];
  return retire(withIsr({ ...state, ...wanted, isr, eligible, joint: quorumOf(state) }, isr), leaving);
}

/**
 * Marks brokers to delete their logs. They wait until `joint` is gone, which happens only after this write is
 * confirmed.
 */
export function retire(state: PartitionState, brokers: readonly number[]): PartitionState {
  if (brokers.length === 0) return state;
  return { ...state, retired: [...(state.retired ?? []), ...brokers], joint: state.joint ?? quorumOf(state) };
}

/** Whether every recovery quorum includes a replica that has this state on disk, so that no recovery can miss it. */
function isConfirmed(state: PartitionState, views: ReplicaViews): boolean {
  // A replica on a new disk does not count, because it may have promised to a later store generation and forgotten.
  const informed = state.replicas
    .map(views)
    .filter((view) => view.liveness === 'alive' && isOnItsDirectory(state, view) && hasSaved(view, state));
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
