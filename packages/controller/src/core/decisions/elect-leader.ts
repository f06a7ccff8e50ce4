import type { PartitionState } from '@highwater/metadata';
import type { LogEnd } from '@highwater/rpc';
import { crashedUnsynced, describeMissingLogs, reviewClaims } from './claims.ts';
import { dropHinderedReplicas, markFullDisks } from './disk-trouble.ts';
import {
  isOnItsDirectory,
  isStalled,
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
  const pruned = dropHinderedReplicas(reviewClaims(state, views), views);
  return markFullDisks(chooseLeader(pruned, views, policy), views);
}

function chooseLeader(pruned: PartitionState, views: ReplicaViews, policy: ElectionPolicy): PartitionState {
  const preferred = pruned.replicas[0] as number;
  if (policy.restorePreferred && pruned.leader !== preferred && pruned.isr.includes(preferred)) {
    const view = views(preferred);
    if (isUsable(view) && !view.trouble?.cutTail) return withLeader(pruned, view);
  }
  if (leaderStands(pruned, views)) return pruned;

  const usable = pruned.replicas.map(views).filter(isUsable);
  const among = (ids: readonly number[]): LiveReplica[] => usable.filter((view) => ids.includes(idOf(view)));
  const claimants = [...among(pruned.isr), ...among(pruned.eligible)];
  const whole = claimants.filter((view) => !view.trouble?.cutTail);
  const clean = whole.find((view) => !isStalled(view)) ?? whole[0];
  if (clean) return withLeader(pruned, clean);

  const compared = logsToCompare(pruned, claimants, usable);
  if (compared) {
    const best = compared.length === 1 ? compared[0] : highestLog(pruned, compared);
    return best ? withLeader(pruned, best) : withoutLeader(pruned, faultOf(pruned, views));
  }

  const unclean = uncleanCandidate(pruned, usable, views, policy);
  if (unclean) return withUncleanLeader(pruned, unclean);
  return withoutLeader(
    pruned,
    faultOf(pruned, views) ?? describeCut(claimants) ?? describeMissingLogs(pruned, views),
  );
}

/** Gives up every other replica's claim, and with it whatever only they hold. */
export function withUncleanLeader(state: PartitionState, leader: LiveReplica): PartitionState {
  const unclaimed = { ...state, isr: [], eligible: [], suspended: undefined };
  const next = withLeader(withDirectory(unclaimed, leader), leader);
  return { ...next, unclean_epoch: next.leader_epoch };
}

/** For sorting logs, with the highest last epoch and then the highest end offset first. */
export function highestFirst(a: LogEnd, b: LogEnd): number {
  return b.lastEpoch - a.lastEpoch || b.endOffset - a.endOffset;
}

function idOf({ status }: LiveReplica): number {
  return status.identity.id;
}

/**
 * For claimants that have all cut a tail, which may have been damage to a committed batch: the logs of
 * which one is whole, unless two disks are damaged. Undefined while too few of them are present.
 */
function logsToCompare(
  state: PartitionState,
  claimants: readonly LiveReplica[],
  usable: readonly LiveReplica[],
): LiveReplica[] | undefined {
  const claims = [...state.isr, ...state.eligible];
  if (claimants.length === 0) return undefined;
  // In a power cut, the first broker to be missed loses its claim though nothing more was committed.
  const witnesses = usable.filter(
    (view) =>
      !claims.includes(idOf(view)) &&
      isOnItsDirectory(state, view) &&
      view.trouble?.incompleteSinceEpoch === undefined &&
      !isStalled(view) &&
      claimants.every(({ trouble }) => trouble?.cutTail?.heldBy.includes(idOf(view))),
  );
  const present = [...claimants, ...witnesses];
  return present.length >= Math.min(2, state.min_isr, claims.length) ? present : undefined;
}

function describeCut([claimant]: readonly LiveReplica[]): string | undefined {
  return (
    claimant &&
    `Broker ${idOf(claimant)} may have lost the end of its log, and must compare logs with another.`
  );
}

function leaderStands(state: PartitionState, views: ReplicaViews): boolean {
  if (state.leader === null || !state.isr.includes(state.leader)) return false;
  const view = views(state.leader);
  if (view.liveness !== 'alive') return true;
  const hasResigned = view.trouble?.resignedEpoch === state.leader_epoch;
  return view.status.identity.incarnation === state.leader_incarnation && !hasResigned;
}

function uncleanCandidate(
  state: PartitionState,
  usable: readonly LiveReplica[],
  views: ReplicaViews,
  policy: ElectionPolicy,
): LiveReplica | undefined {
  const claims = [...state.isr, ...state.eligible];
  if (claims.some((id) => views(id).liveness === 'unknown')) return undefined;
  if (policy.unclean) return highestLog(state, usable);
  // Without an operator, records are given up only to a risk that the user chose, and once every log can be compared.
  const mayElect =
    crashedUnsynced(state, views) && claims.length === 0 && usable.length === state.replicas.length;
  return mayElect ? highestLog(state, usable) : undefined;
}

/** Log ends can be compared only once every candidate has seen that there is no leader. Ties go to the first. */
function highestLog(state: PartitionState, candidates: readonly LiveReplica[]): LiveReplica | undefined {
  const ranked = candidates.flatMap((view) => {
    const end = view.trouble?.logEnd;
    return end?.leaderEpoch === state.leader_epoch ? [{ view, ...end }] : [];
  });
  if (ranked.length < candidates.length) return undefined;
  return ranked.sort(highestFirst)[0]?.view;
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

function faultOf(state: PartitionState, views: ReplicaViews): string | undefined {
  return state.replicas.flatMap((id) => {
    const view = views(id);
    return view.liveness === 'alive' && view.trouble?.fault ? [`On broker ${id}: ${view.trouble.fault}`] : [];
  })[0];
}

function withoutLeader(state: PartitionState, fault: string | undefined): PartitionState {
  if (state.leader === null) return fault === state.fault ? state : { ...state, fault };
  return { ...state, leader: null, leader_incarnation: null, leader_epoch: state.leader_epoch + 1, fault };
}
