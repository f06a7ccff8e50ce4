import { compareStamps, type PartitionState } from '@highwater/metadata';
import type { IsrProposal } from '@highwater/service';
import { isUsable, type ReplicaViews, withDirectory, withIsr } from './replica-view.ts';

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
  let next = state;
  for (const { broker, incarnation } of proposal.add) {
    const view = views(broker);
    if (!isUsable(view) || view.status.identity.incarnation !== incarnation) continue;
    if (view.trouble?.claimLostAtEpoch !== undefined) continue;
    isr.push(broker);
    next = withDirectory(next, view);
  }
  return withIsr(next, isr);
}
