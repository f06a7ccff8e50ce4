import type { PartitionState } from '@highwater/metadata';
import type { ElectionType, Failure, PossibleLoss } from '@highwater/protocol';
import { electLeader } from './elect-leader.ts';
import { isUsable, type ReplicaViews } from './replica-view.ts';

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
  const claims = [...state.isr, ...state.eligible];
  const abandoned = (claims.length > 0 ? claims : state.replicas).filter((id) => !isUsable(views(id)));
  return { next, loss: { abandoned: abandoned.sort((a, b) => a - b), fromOffset: logEnd.endOffset } };
}
