import type { ClusterImage, PartitionState, TopicRecord } from '@highwater/metadata';
import type { LogEnd } from '@highwater/rpc';
import { completeReplicas, withDirectory, withIsr } from '../partition-state.ts';
import { isOnItsDirectory, isStalled, isUsable, type LiveReplica, type ReplicaViews } from '../views.ts';
import { crashedUnsynced, describeMissingLogs, reviewCompleteReplicas } from './complete-replicas.ts';
import { dropBadDisks, markFullDisks } from './disk-trouble.ts';

export interface ElectionPolicy {
  /** Whether an incomplete replica may lead when no complete one can. */
  readonly unclean: boolean;
  /** Whether to move the leadership back to the first replica, if that replica is in sync. */
  readonly restorePreferred: boolean;
  /** The broker that `restorePreferred` moves the leadership to, if that is not the first replica. */
  readonly preferred?: number | undefined;
}

/**
 * Returns the partition's next state, given what is known of its replicas, or the same object if nothing changes.
 * Kafka's counterpart is `PartitionChangeBuilder`. See "Elections" in docs/internals/controller.md.
 */
export function electLeader(
  state: PartitionState,
  views: ReplicaViews,
  policy: ElectionPolicy,
): PartitionState {
  const pruned = dropBadDisks(reviewCompleteReplicas(state, views), views);
  return markFullDisks(chooseLeader(pruned, views, policy), views);
}

/**
 * The topic's setting decides. Without one, the controller's default or the defaults of all the replicas' brokers
 * must allow it.
 */
export function allowsUncleanElection(
  image: ClusterImage,
  topic: TopicRecord,
  replicas: readonly number[],
  controllerDefault: boolean,
): boolean {
  const setting = topic.config['unclean.leader.election.enable'];
  if (setting !== undefined) return setting === 'true';
  return controllerDefault || replicas.every((id) => image.brokers.get(id)?.unclean_leader_election);
}

function chooseLeader(state: PartitionState, views: ReplicaViews, policy: ElectionPolicy): PartitionState {
  const preferred = policy.preferred ?? (state.replicas[0] as number);
  if (policy.restorePreferred && state.leader !== preferred && state.isr.includes(preferred)) {
    const view = views(preferred);
    if (isUsable(view) && !view.trouble?.cutTail) return withLeader(state, view);
  }
  if (keepsLeader(state, views)) return state;

  const usable = state.replicas.map(views).filter(isUsable);
  const among = (ids: readonly number[]): LiveReplica[] => usable.filter((view) => ids.includes(idOf(view)));
  const candidates = [...among(state.isr), ...among(state.eligible)];
  const uncut = candidates.filter((view) => !view.trouble?.cutTail);
  const clean = uncut.find((view) => !isStalled(view)) ?? uncut[0];
  if (clean) return withLeader(state, clean);

  const compared = logsToCompare(state, candidates, usable);
  if (compared) {
    const best = compared.length === 1 ? compared[0] : highestLog(state, compared);
    return best ? withLeader(state, best) : withoutLeader(state, faultOf(state, views));
  }

  const unclean = uncleanCandidate(state, usable, views, policy);
  if (unclean) return withUncleanLeader(state, unclean);
  return withoutLeader(
    state,
    faultOf(state, views) ?? describeCutTail(candidates) ?? describeMissingLogs(state, views),
  );
}

/** Makes `leader` the only complete replica, which gives up any record that only the others hold. */
export function withUncleanLeader(state: PartitionState, leader: LiveReplica): PartitionState {
  const cleared = { ...state, isr: [], eligible: [], suspended: undefined };
  const next = withLeader(withDirectory(cleared, leader), leader);
  return { ...next, unclean_epoch: next.leader_epoch };
}

/** Sorts logs by their last epoch and then by their end offset, highest first. */
export function highestFirst(a: LogEnd, b: LogEnd): number {
  return b.lastEpoch - a.lastEpoch || b.endOffset - a.endOffset;
}

function idOf({ status }: LiveReplica): number {
  return status.identity.id;
}

/**
 * Chooses the logs to compare when every candidate has cut a tail. Returns undefined while too few are present.
 *
 * After a power cut, a damaged batch at the end of a log looks like a torn write, and the broker cuts it even if it
 * was committed. Unless two disks are damaged, the higher of two logs still has that batch.
 */
function logsToCompare(
  state: PartitionState,
  candidates: readonly LiveReplica[],
  usable: readonly LiveReplica[],
): LiveReplica[] | undefined {
  const complete = completeReplicas(state);
  if (candidates.length === 0) return undefined;
  // In a power cut, the first broker to be missed leaves the ISR though nothing more is committed. Its log can still
  // serve as the second one.
  const formerHolders = usable.filter(
    (view) =>
      !complete.includes(idOf(view)) &&
      isOnItsDirectory(state, view) &&
      view.trouble?.incompleteSinceEpoch === undefined &&
      !isStalled(view) &&
      candidates.every(({ trouble }) => trouble?.cutTail?.heldBy.includes(idOf(view))),
  );
  const present = [...candidates, ...formerHolders];
  return present.length >= Math.min(2, state.min_isr, complete.length) ? present : undefined;
}

function describeCutTail([candidate]: readonly LiveReplica[]): string | undefined {
  return (
    candidate &&
    `Broker ${idOf(candidate)} may have lost the end of its log, and must compare logs with another.`
  );
}

/** Whether the leader is in the ISR, and is not known to have restarted or resigned. */
function keepsLeader(state: PartitionState, views: ReplicaViews): boolean {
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
  const complete = completeReplicas(state);
  if (complete.some((id) => views(id).liveness === 'unknown')) return undefined;
  if (policy.unclean) return highestLog(state, usable);
  // Without an operator, records are given up only to a risk that the user chose, and once every log can be compared.
  const mayElect =
    crashedUnsynced(state, views) && complete.length === 0 && usable.length === state.replicas.length;
  return mayElect ? highestLog(state, usable) : undefined;
}

/**
 * Returns the candidate with the highest log, or the first of several equal ones. The result is undefined until every
 * candidate has seen that there is no leader, because a log can grow until then.
 */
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
