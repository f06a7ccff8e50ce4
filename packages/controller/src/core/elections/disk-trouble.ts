import type { PartitionState } from '@highwater/metadata';
import { completeReplicas, withIsr } from '../partition-state.ts';
import { canTakeOver, isStalled, isUsable, type ReplicaView, type ReplicaViews } from '../views.ts';

function isFull(view: ReplicaView): boolean {
  return view.liveness === 'alive' && view.trouble?.diskFull === true;
}

/**
 * Takes replicas on stalled or full disks out of the ISR, and so out of the lead, if others can take over. A full one
 * stays unless the others meet the minimum: writes would fail either way, and below the minimum reads would suffer
 * too.
 */
export function dropBadDisks(state: PartitionState, views: ReplicaViews): PartitionState {
  let { isr } = state;
  if (isr.some((id) => isStalled(views(id))) && completeReplicas(state).map(views).some(canTakeOver))
    isr = isr.filter((id) => !isStalled(views(id)));
  const withRoom = isr.filter((id) => !isFull(views(id)));
  if (withRoom.length < isr.length && withRoom.map(views).filter(canTakeOver).length >= state.min_isr)
    isr = withRoom;
  return isr === state.isr ? state : withIsr(state, isr);
}

/** Sets `full_disks` for as long as full disks leave too few replicas for a write. */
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
