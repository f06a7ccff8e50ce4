import { hostsOf, originOf, type PartitionMove, type PartitionState, type Quorum } from '@highwater/metadata';
import { changeQuorum, haveSameMembers, retire } from './quorum.ts';
import { directoryOf, isStalled, isUsable, type ReplicaViews } from './replica-view.ts';

export interface MovePolicy {
  minIsrOf(replicas: readonly number[]): number;
  /** Takes one of the broker's turns to copy, if it has one free. */
  takeTurn(brokerId: number): boolean;
}

export function isSameList(a: readonly number[], b: readonly number[]): boolean {
  return a.length === b.length && a.every((id, index) => id === b[index]);
}

/** Starts a move, or turns the one under way. Moving to where it began cancels it. */
export function withTarget(
  state: PartitionState,
  target: readonly number[],
  options: Pick<PartitionMove, 'throttle' | 'elects'> = {},
): PartitionState {
  const { copying = [], copied = [] } = state.move ?? {};
  const original = originOf(state);
  const isWanted = (id: number): boolean => target.includes(id);
  const isBack = isSameList(target, original) && haveSameMembers(target, state.replicas);
  const move = {
    original,
    target,
    copying: copying.filter(isWanted),
    copied: copied.filter(isWanted),
    ...options,
  };
  return retire(
    isBack ? inOrder({ ...state, move: undefined }, target) : { ...state, move },
    [...copying, ...copied].filter((id) => !isWanted(id)),
  );
}

/**
 * One step of a move, or of a change of the minimum. New brokers copy the log while they count for nothing.
 * Then they become replicas beside the old ones, join the ISR as any follower does, and the old ones leave.
 */
export function advanceReplicas(
  state: PartitionState,
  views: ReplicaViews,
  policy: MovePolicy,
): PartitionState {
  const { move } = state;
  if (!move) {
    const minIsr = policy.minIsrOf(state.replicas);
    if (minIsr === state.min_isr && !state.joint) return state;
    return changeQuorum(state, quorumFor(state, state.replicas, minIsr, views), views);
  }

  const finalMinIsr = policy.minIsrOf(move.target);
  if (mayFinish(state, move, finalMinIsr, views)) {
    const next = changeQuorum(state, quorumFor(state, move.target, finalMinIsr, views), views);
    return haveSameMembers(next.replicas, move.target)
      ? inOrder({ ...next, move: undefined }, move.target)
      : next;
  }

  const absent = move.target.filter((id) => !state.replicas.includes(id));
  const areReady = absent.every((id) => move.copied.includes(id) && isUsable(views(id)));
  const replicas = areReady ? [...state.replicas, ...absent] : state.replicas;
  const next = changeQuorum(state, quorumFor(state, replicas, policy.minIsrOf(move.original), views), views);
  if (next.replicas.length > state.replicas.length) return { ...next, move: { ...move, copied: [] } };
  return admit(next, move, absent, views, policy);
}

/** A move never leaves fewer sound copies than it found, unless it was asked for fewer replicas. */
function mayFinish(
  state: PartitionState,
  { original, target }: PartitionMove,
  minIsr: number,
  views: ReplicaViews,
): boolean {
  if (haveSameMembers(target, original) && haveSameMembers(target, state.replicas)) return true;
  const sound = state.isr.filter((id) => {
    const view = views(id);
    if (!isUsable(view) || isStalled(view) || view.trouble?.cutTail) return false;
    return (
      view.trouble?.incompleteSinceEpoch === undefined &&
      view.status.identity.directory_id === directoryOf(state, id)
    );
  });
  if (!target.every((id) => original.includes(id) || sound.includes(id))) return false;
  const found = state.isr.filter((id) => original.includes(id)).length;
  return sound.filter((id) => target.includes(id)).length >= Math.max(minIsr, Math.min(found, target.length));
}

function admit(
  state: PartitionState,
  move: PartitionMove,
  absent: readonly number[],
  views: ReplicaViews,
  { takeTurn }: MovePolicy,
): PartitionState {
  if (state.leader === null) return state;
  const hosts = hostsOf(state);
  const admitted = absent.filter((id) => !hosts.includes(id) && isUsable(views(id)) && takeTurn(id));
  if (admitted.length === 0) return state;
  const retired = state.retired?.filter((id) => !admitted.includes(id));
  return {
    ...state,
    move: { ...move, copying: [...move.copying, ...admitted] },
    retired: retired?.length ? retired : undefined,
  };
}

function quorumFor(
  state: PartitionState,
  replicas: readonly number[],
  minIsr: number,
  views: ReplicaViews,
): Quorum {
  const directories = replicas.map((id) => {
    const view = views(id);
    return directoryOf(state, id) ?? (view.liveness === 'alive' ? view.status.identity.directory_id : '');
  });
  return { replicas, directories, min_isr: minIsr };
}

function inOrder(state: PartitionState, replicas: readonly number[]): PartitionState {
  return { ...state, replicas, directories: replicas.map((id) => directoryOf(state, id) as string) };
}
