import { type ClusterImage, compareStamps, type PartitionState } from '@highwater/metadata';
import type { IsrProposal } from '@highwater/rpc';
import { recoveryQuorum } from './quorum.ts';
import {
  hasHeard,
  isOnItsDirectory,
  isUsable,
  type LiveReplica,
  type ReplicaView,
  type ReplicaViews,
  withDirectory,
  withIsr,
} from './replica-view.ts';

/**
 * Undefined if the proposal is for another version. Otherwise there is always a state to write, even
 * when no replica may join: the new version stops a delayed copy of the request from succeeding after
 * the leader has given up on it.
 */
export function alterIsr(
  state: PartitionState,
  proposal: IsrProposal,
  views: ReplicaViews,
): PartitionState | undefined {
  if (compareStamps(state, proposal.stamp) !== 0) return undefined;
  const isr = state.isr.filter((id) => !proposal.remove.includes(id));
  let next = withCopied(state, proposal.copied ?? []);
  // The replicas that a new generation can do without. With none, it hears of any change from the leader itself.
  const spareCount = state.replicas.length - recoveryQuorum(state.replicas.length, state.min_isr);
  const announced: number[] = [];
  for (const { broker, incarnation } of proposal.add) {
    const view = views(broker);
    if (!isUsable(view) || view.status.identity.incarnation !== incarnation) continue;
    if (view.trouble?.incompleteSinceEpoch !== undefined) continue;
    if (isOnItsDirectory(state, view) || spareCount === 0 || state.changing_directory?.includes(broker)) {
      isr.push(broker);
      next = withDirectory(next, view);
    } else announced.push(broker);
  }
  next = withIsr(next, isr);
  // The leader proposes these again, once the other replicas can have heard of the change.
  if (announced.length > 0)
    next = {
      ...next,
      changing_directory: [...announced, ...(next.changing_directory ?? [])].slice(0, spareCount),
    };
  const successor = proposal.successors
    ?.filter((id) => next.eligible.includes(id))
    .map(views)
    .find(isWhole);
  if (!successor || !isOnItsDirectory(next, successor)) return next;
  const { id, incarnation } = successor.status.identity;
  return {
    ...withIsr(next, [id]),
    leader: id,
    leader_incarnation: incarnation,
    leader_epoch: next.leader_epoch + 1,
  };
}

/**
 * A broker on a new disk has forgotten its promises. On a split store it may have helped to start a later
 * generation, so it joins only when too few replicas are unaccounted for to have done that with it. Until then
 * the others are below the minimum, so the proposal can stand unanswered.
 *
 * They must also have heard that it is changing directory. If its old directory came back and helped to restore the
 * store, it would know nothing of what the new one went on to commit.
 */
export function awaitsWitnesses(
  state: PartitionState,
  proposal: IsrProposal,
  views: ReplicaViews,
  image: ClusterImage,
): boolean {
  return proposal.add.some(({ broker }) => {
    const record = image.brokers.get(broker);
    const view = views(broker);
    if (!record || !isUsable(view) || isOnItsDirectory(state, view)) return false;
    const isInformed = (id: number): boolean => hasHeard(views(id), record) && hasHeard(views(id), state);
    const silent = state.replicas.filter((id) => id !== broker && !isInformed(id));
    return silent.length + 1 >= recoveryQuorum(state.replicas.length, state.min_isr);
  });
}

function withCopied(state: PartitionState, brokers: readonly number[]): PartitionState {
  const { move } = state;
  if (!move || brokers.length === 0) return state;
  const copying = move.copying.filter((id) => !brokers.includes(id));
  const copied = [...move.copied, ...move.copying.filter((id) => brokers.includes(id))];
  return { ...state, move: { ...move, copying, copied } };
}

function isWhole(view: ReplicaView): view is LiveReplica {
  return isUsable(view) && view.trouble === undefined;
}
