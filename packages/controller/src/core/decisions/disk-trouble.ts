import type { PartitionState } from '@highwater/metadata';
import { isStalled, isUsable, type ReplicaView, type ReplicaViews, withIsr } from './replica-view.ts';

function isFull(view: ReplicaView): boolean {
  return view.liveness === 'alive' && view.trouble?.diskFull === true;
}

function canTakeOver(view: ReplicaView): boolean {
  return isUsable(view) && !isStalled(view) && !view.trouble?.cutTail;
}

/**
 * Takes replicas whose disks hold up the partition out of the ISR, and so out of the lead. A full one
 * stays if writes could not go on without it either, since below the minimum reads would suffer too.
 */
export function dropHinderedReplicas(state: PartitionState, views: ReplicaViews): PartitionState {
  let { isr } = state;
  if (isr.some((id) => isStalled(views(id))) && [...isr, ...state.eligible].map(views).some(canTakeOver))
    isr = isr.filter((id) => !isStalled(views(id)));
  const withRoom = isr.filter((id) => !isFull(views(id)));
  if (withRoom.length < isr.length && withRoom.map(views).filter(canTakeOver).length >= state.min_isr)
    isr = withRoom;
  return isr === state.isr ? state : withIsr(state, isr);
}

/** Names the full disks for as long as they leave too few replicas for a write. */
export function markFullDisks(state: PartitionState, views: ReplicaViews): PartitionState {
  const full = state.replicas.filter((id) => isFull(views(id)));
  if (full.length === 0 && !state.full_disks) return state;
  const replicas = state.replicas.map(views);
  if (replicas.some(({ liveness }) => liveness === 'unknown')) return state;
  const isBlocked =
    full.length > 0 && replicas.filter((view) => isUsable(view) && !isFull(view)).length < state.min_isr;
  const fullDisks = isBlocked ? full : undefined;
  return fullDisks?.join() === state.full_disks?.join() ? state : { ...state, full_disks: fullDisks };
}
