import { type ClusterImage, compareStamps, type PartitionState } from '@highwater/metadata';
import type { IsrProposal } from '@highwater/rpc';
import { withDirectory, withIsr } from '../partition-state.ts';
import { recoveryQuorum } from '../recovery/partition-quorum.ts';
import {
  hasSaved,
  isOnItsDirectory,
  isUsable,
  type LiveReplica,
  type ReplicaView,
  type ReplicaViews,
} from '../views.ts';

/**
 * Applies a leader's proposal to change the ISR, as Kafka's AlterPartition does (KIP-497). Returns undefined if the
 * proposal is for another version of the state.
 *
 * Any other proposal gives a state to write, even if no replica may join. The new version stops a delayed copy of the
 * request from succeeding after the leader has given up on it.
 */
export function alterIsr(
  state: PartitionState,
  proposal: IsrProposal,
  views: ReplicaViews,
): PartitionState | undefined {
  if (compareStamps(state, proposal.stamp) !== 0) return undefined;
  const isr = state.isr.filter((id) => !proposal.remove.includes(id));
  let next = withCopied(state, proposal.copied ?? []);
  // A recovery can do without this many replicas. If it needs them all, it hears from the leader, which knows of any
  // change of directory, so such a change need not be written ahead.
  const spareCount = state.replicas.length - recoveryQuorum(state.replicas.length, state.min_isr);
  const changing: number[] = [];
  for (const { broker, incarnation } of proposal.add) {
    const view = views(broker);
    if (!isUsable(view) || view.status.identity.incarnation !== incarnation) continue;
    if (view.trouble?.incompleteSinceEpoch !== undefined) continue;
    if (isOnItsDirectory(state, view) || spareCount === 0 || state.changing_directory?.includes(broker)) {
      isr.push(broker);
      next = withDirectory(next, view);
    } else changing.push(broker);
  }
  next = withIsr(next, isr);
  // A replica on a new directory is first only marked. The leader proposes it again, and `mustWaitForOtherReplicas`
  // holds that proposal until the other replicas have saved the mark.
  if (changing.length > 0)
    next = {
      ...next,
      changing_directory: [...changing, ...(next.changing_directory ?? [])].slice(0, spareCount),
    };
  // A leader that is cut off from its followers offers its place to one of them.
  const successor = proposal.successors
    ?.filter((id) => next.eligible.includes(id))
    .map(views)
    .find(isHealthy);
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
 * Whether the proposal adds a replica on a new disk, and must go unanswered for now.
 *
 * Suppose that Redis is split in two, and broker 3 helps the other half to start a later store generation, by
 * promising to refuse this one. Broker 3 then loses its disk, and the promise with it. If it joined the ISR here,
 * both halves could commit records, and one half's would be lost. So broker 3 joins only when so many other replicas
 * still follow this store generation that the rest, with broker 3, are too few for a recovery quorum. Until then
 * the replicas that do follow it are fewer than the minimum and commit nothing, so the proposal can wait.
 *
 * Those replicas must also have saved the `changing_directory` mark. Without it, broker 3's old disk could come back
 * and count in a recovery, though it knows nothing of what the new disk helped to commit.
 *
 * See "A replica on a new disk joins the ISR" in docs/internals/metadata-recovery.md.
 */
export function mustWaitForOtherReplicas(
  state: PartitionState,
  proposal: IsrProposal,
  views: ReplicaViews,
  image: ClusterImage,
): boolean {
  return proposal.add.some(({ broker }) => {
    const record = image.brokers.get(broker);
    const view = views(broker);
    if (!record || !isUsable(view) || isOnItsDirectory(state, view)) return false;
    const isInformed = (id: number): boolean => hasSaved(views(id), record) && hasSaved(views(id), state);
    const unaccounted = state.replicas.filter((id) => id !== broker && !isInformed(id));
    return unaccounted.length + 1 >= recoveryQuorum(state.replicas.length, state.min_isr);
  });
}

/** Records that these brokers have caught up with the log that they copy for a move. */
function withCopied(state: PartitionState, brokers: readonly number[]): PartitionState {
  const { move } = state;
  if (!move || brokers.length === 0) return state;
  const copying = move.copying.filter((id) => !brokers.includes(id));
  const copied = [...move.copied, ...move.copying.filter((id) => brokers.includes(id))];
  return { ...state, move: { ...move, copying, copied } };
}

function isHealthy(view: ReplicaView): view is LiveReplica {
  return isUsable(view) && view.trouble === undefined;
}
