import { hostsOf, originOf, type PartitionMove, type PartitionState, type Quorum } from '@highwater/metadata';
import { isSameList } from '@highwater/runtime';
import { unlessEmpty } from '../partition-state.ts';
import { changeQuorum, haveSameMembers, retire } from '../recovery/partition-quorum.ts';
import { canTakeOver, directoryOf, isOnItsDirectory, isUsable, type ReplicaViews } from '../views.ts';

export interface MovePolicy {
  minIsrOf(replicas: readonly number[]): number;
  /** Takes one of the broker's copy slots. Returns false if none is free. */
  takeCopySlot(brokerId: number): boolean;
}

/** Starts a move, or gives the one under way a new target. A move back to the original replicas is a cancel. */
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
 * Takes one step of a move (Kafka's partition reassignment, KIP-455), or of a change of the minimum.
 *
 * The new brokers first copy the log, while no write or quorum counts them. They then become replicas beside the old
 * ones and join the ISR as any follower does. Last, the old replicas leave. See "Moves" in
 * docs/internals/controller.md.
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
  return startCopies(next, move, absent, views, policy);
}

/**
 * Whether the old replicas may leave. A move never leaves fewer sound copies than it found, unless its target is
 * smaller.
 */
function mayFinish(
  state: PartitionState,
  { original, target }: PartitionMove,
  minIsr: number,
  views: ReplicaViews,
): boolean {
  if (haveSameMembers(target, original) && haveSameMembers(target, state.replicas)) return true;
  const sound = state.isr.filter((id) => {
    const view = views(id);
    return (
      canTakeOver(view) && view.trouble?.incompleteSinceEpoch === undefined && isOnItsDirectory(state, view)
    );
  });
  if (!target.every((id) => original.includes(id) || sound.includes(id))) return false;
  const found = state.isr.filter((id) => original.includes(id)).length;
  return sound.filter((id) => target.includes(id)).length >= Math.max(minIsr, Math.min(found, target.length));
}

/** Lets each of the `absent` brokers start to copy the log, if the broker is running and has a free slot. */
function startCopies(
  state: PartitionState,
  move: PartitionMove,
  absent: readonly number[],
  views: ReplicaViews,
  { takeCopySlot }: MovePolicy,
): PartitionState {
  if (state.leader === null) return state;
  const hosts = hostsOf(state);
  const starting = absent.filter((id) => !hosts.includes(id) && isUsable(views(id)) && takeCopySlot(id));
  if (starting.length === 0) return state;
  const retired = unlessEmpty(state.retired?.filter((id) => !starting.includes(id)));
  return { ...state, move: { ...move, copying: [...move.copying, ...starting] }, retired };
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
