import type { PartitionState } from '@highwater/metadata';
import type { ElectionType, Failure, PossibleLoss } from '@highwater/protocol';
import type { LogEnd } from '@highwater/rpc';
import { reviewClaims } from './claims.ts';
import { electLeader, highestFirst, withUncleanLeader } from './elect-leader.ts';
import { isOnItsDirectory, isUsable, type ReplicaViews } from './replica-view.ts';

export interface Decided {
  /** The same object if no election is needed. */
  readonly next: PartitionState;
  readonly loss?: PossibleLoss;
}

/** An election that an operator asked for. `LEADER_NOT_AVAILABLE` means that it is too early to tell. */
export function decideElection(
  state: PartitionState,
  views: ReplicaViews,
  type: ElectionType,
): Decided | Failure {
  return type === 'preferred' ? electPreferred(state, views) : electAnySurvivor(state, views);
}

function electPreferred(state: PartitionState, views: ReplicaViews): Decided | Failure {
  const preferred = state.replicas[0] as number;
  if (state.leader === preferred) return { next: state };
  const next = electLeader(state, views, { unclean: false, restorePreferred: true });
  if (next.leader === preferred && next.unclean_epoch === state.unclean_epoch) return { next };
  const cause = views(preferred).liveness === 'alive' ? 'is not in sync' : 'is down';
  return {
    code: 'PREFERRED_LEADER_NOT_AVAILABLE',
    message: `Its first replica, on broker ${preferred}, ${cause}.`,
  };
}

function electAnySurvivor(state: PartitionState, views: ReplicaViews): Decided | Failure {
  if (state.leader !== null) return { next: state };
  if (state.replicas.map(views).every((view) => view.liveness !== 'unknown' && !isUsable(view))) {
    return {
      code: 'ELIGIBLE_LEADERS_NOT_AVAILABLE',
      message: `No replica is running with a usable log. Start broker ${state.replicas.join(' or ')}.`,
    };
  }
  const next = electLeader(state, views, { unclean: true, restorePreferred: false });
  if (next.leader === null)
    return { code: 'LEADER_NOT_AVAILABLE', message: 'Its replicas have not all said where their logs end.' };
  const chosen = views(next.leader);
  const logEnd = isUsable(chosen) ? chosen.trouble?.logEnd : undefined;
  if (next.unclean_epoch === state.unclean_epoch || !logEnd) return { next };
  const claims = [...state.isr, ...state.eligible, ...(state.suspended ?? [])];
  const abandoned = absentAmong(claims.length > 0 ? claims : state.replicas, state, views);
  return { next, loss: { abandoned, fromOffset: logEnd.endOffset } };
}

/**
 * An unclean election of a partition that waits for directories after the store lost changes. `state` is the latest
 * that is known, carried into this generation. A claim under it is no longer sure, but it is still the best there is.
 */
export function electUnrestored(
  state: PartitionState,
  views: ReplicaViews,
  logEnds: readonly (LogEnd & { readonly broker: number })[],
): Decided | Failure {
  const reviewed = reviewClaims(state, views);
  const ranked = logEnds.filter(({ broker }) => state.replicas.includes(broker)).sort(highestFirst);
  const claims = [...reviewed.isr, ...reviewed.eligible];
  const best = ranked.find(({ broker }) => claims.includes(broker)) ?? ranked[0];
  const leader = best && views(best.broker);
  if (!leader || !isUsable(leader))
    return { code: 'ELIGIBLE_LEADERS_NOT_AVAILABLE', message: 'No replica is running with a usable log.' };
  const loss = { abandoned: absentAmong(state.replicas, state, views), fromOffset: best.endOffset };
  return { next: withUncleanLeader(state, leader), loss };
}

/** Those that are down, faulty, or on another directory. */
function absentAmong(brokers: readonly number[], state: PartitionState, views: ReplicaViews): number[] {
  const isPresent = (id: number): boolean => {
    const view = views(id);
    return isUsable(view) && isOnItsDirectory(state, view);
  };
  return brokers.filter((id) => !isPresent(id)).sort((a, b) => a - b);
}
