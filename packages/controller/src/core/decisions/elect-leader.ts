import type { PartitionState } from '@highwater/metadata';
import {
  directoryOf,
  isUsable,
  type LiveReplica,
  type ReplicaViews,
  withDirectory,
  withIsr,
} from './replica-view.ts';

export interface ElectionPolicy {
  readonly unclean: boolean;
  /** Move leadership back to the first replica, if it is in sync. */
  readonly restorePreferred: boolean;
}

/** The partition's next state, given what is known of its replicas. The same object if nothing changes. */
export function electLeader(
  state: PartitionState,
  views: ReplicaViews,
  policy: ElectionPolicy,
): PartitionState {
  const pruned = dropDeadReplicas(dropLostClaims(state, views), views);
  const preferred = pruned.replicas[0] as number;
  if (policy.restorePreferred && pruned.leader !== preferred && pruned.isr.includes(preferred)) {
    const view = views(preferred);
    if (isUsable(view)) return withLeader(pruned, view);
  }
  if (leaderStands(pruned, views)) return pruned;

  const usable = pruned.replicas.map(views).filter(isUsable);
  const firstOf = (ids: readonly number[]): LiveReplica | undefined =>
    usable.find((view) => ids.includes(view.status.identity.id));
  const clean = firstOf(pruned.isr) ?? firstOf(pruned.eligible);
  if (clean) return withLeader(pruned, clean);

  const unclean = uncleanCandidate(pruned, usable, views, policy);
  if (!unclean) return withoutLeader(pruned, views);
  const next = withLeader(withDirectory({ ...pruned, isr: [], eligible: [] }, unclean), unclean);
  return { ...next, unclean_epoch: next.leader_epoch };
}

function dropLostClaims(state: PartitionState, views: ReplicaViews): PartitionState {
  const keepsClaim = (id: number): boolean => {
    const view = views(id);
    if (view.liveness !== 'alive') return true;
    if (view.status.identity.directory_id !== directoryOf(state, id)) return false;
    const lostAtEpoch = view.trouble?.claimLostAtEpoch;
    if (lostAtEpoch === undefined) return true;
    // It was elected in full knowledge of that loss, and has not heard yet.
    const isLeader = state.leader_incarnation === view.status.identity.incarnation;
    return isLeader && state.unclean_epoch === state.leader_epoch && state.leader_epoch > lostAtEpoch;
  };
  if (state.isr.every(keepsClaim) && state.eligible.every(keepsClaim)) return state;
  return { ...state, isr: state.isr.filter(keepsClaim), eligible: state.eligible.filter(keepsClaim) };
}

function dropDeadReplicas(state: PartitionState, views: ReplicaViews): PartitionState {
  const staying = state.isr.filter((id) => views(id).liveness === 'unknown' || isUsable(views(id)));
  // If the unknown ones prove dead too, dropping all together leaves every one of them eligible.
  const mayAllBeDead = staying.length > 0 && !staying.some((id) => isUsable(views(id)));
  return staying.length === state.isr.length || mayAllBeDead ? state : withIsr(state, staying);
}

function leaderStands(state: PartitionState, views: ReplicaViews): boolean {
  if (state.leader === null || !state.isr.includes(state.leader)) return false;
  const view = views(state.leader);
  return view.liveness !== 'alive' || view.status.identity.incarnation === state.leader_incarnation;
}

function uncleanCandidate(
  state: PartitionState,
  usable: readonly LiveReplica[],
  views: ReplicaViews,
  policy: ElectionPolicy,
): LiveReplica | undefined {
  const claims = [...state.isr, ...state.eligible];
  if (claims.some((id) => views(id).liveness === 'unknown')) return undefined;
  if (!policy.unclean && (claims.length > 0 || usable.length < state.replicas.length)) return undefined;

  // Log ends can be compared only once every candidate has seen that there is no leader.
  const ranked = usable.flatMap((view) => {
    const end = view.trouble?.logEnd;
    return end?.leaderEpoch === state.leader_epoch ? [{ view, ...end }] : [];
  });
  if (ranked.length < usable.length) return undefined;
  return ranked.sort((a, b) => b.lastEpoch - a.lastEpoch || b.endOffset - a.endOffset)[0]?.view;
}

function withLeader(state: PartitionState, { status }: LiveReplica): PartitionState {
  const { id, incarnation } = status.identity;
  return {
    ...(state.isr.includes(id) ? state : withIsr(state, [...state.isr, id])),
    leader: id,
    leader_incarnation: incarnation,
    leader_epoch: state.leader_epoch + 1,
    fault: undefined,
  };
}

function withoutLeader(state: PartitionState, views: ReplicaViews): PartitionState {
  const [fault] = state.replicas.flatMap((id) => {
    const view = views(id);
    return view.liveness === 'alive' && view.trouble?.fault ? [`On broker ${id}: ${view.trouble.fault}`] : [];
  });
  if (state.leader === null) return fault === state.fault ? state : { ...state, fault };
  return { ...state, leader: null, leader_incarnation: null, leader_epoch: state.leader_epoch + 1, fault };
}
