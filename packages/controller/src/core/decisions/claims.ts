import type { PartitionState } from '@highwater/metadata';
import {
  directoryOf,
  isOnItsDirectory,
  isUsable,
  type ReplicaViews,
  unlessEmpty,
  withIsr,
} from './replica-view.ts';

/**
 * Brings the ISR and the eligible replicas up to date with which brokers are running, and on what.
 *
 * A claim belongs to a log, not to a broker. A broker that comes back without the log, as when its volume is not
 * mounted, has its claim suspended. Nothing is committed while the ISR is below the minimum, so the log is still
 * whole when it returns. The same object if nothing changes.
 */
export function reviewClaims(before: PartitionState, views: ReplicaViews): PartitionState {
  const state = dropCalledOffChanges(before, views);
  const lacksLog = (id: number): boolean => hasItsLog(state, id, views) === false;
  const returned = state.suspended?.filter((id) => hasItsLog(state, id, views) && isUsable(views(id))) ?? [];
  const isr = dropDead(
    state.isr.filter((id) => !lacksLog(id)),
    views,
  );
  if (isr.length === state.isr.length && returned.length === 0 && !state.eligible.some(lacksLog))
    return state;

  const next = withIsr(state, isr);
  const stillSuspended = next.suspended?.filter((id) => !returned.includes(id)) ?? [];
  return {
    ...next,
    eligible: [
      ...next.eligible.filter((id) => !lacksLog(id)),
      ...returned.filter((id) => next.suspended?.includes(id)),
    ],
    suspended: unlessEmpty([...stillSuspended, ...next.eligible.filter(lacksLog)]),
  };
}

/** Whether a claim was lost to a crash under `flush.before.ack=false`, so that no log is left to wait for. */
export function crashedUnsynced(state: PartitionState, views: ReplicaViews): boolean {
  return (state.suspended ?? []).some((id) => {
    const view = views(id);
    return isUsable(view) && isOnItsDirectory(state, view) && view.trouble?.lostUnsynced === true;
  });
}

/** For a partition with no leader: which logs are missing. Undefined if it only waits for brokers to start. */
export function describeMissingLogs(state: PartitionState, views: ReplicaViews): string | undefined {
  if (crashedUnsynced(state, views)) return undefined;
  const reasons = (state.suspended ?? [])
    .toSorted((a, b) => a - b)
    .map((id) => {
      const view = views(id);
      const directory = `log directory ${directoryOf(state, id)}`;
      if (view.liveness !== 'alive') return `Broker ${id} last ran without its log in ${directory}.`;
      return isOnItsDirectory(state, view)
        ? `Broker ${id} has lost its log from ${directory}.`
        : `Broker ${id} has an empty or other directory, or an old copy, in place of ${directory}, or has lost its write-ahead log.`;
    });
  if (reasons.length > 0) return reasons.join(' ');
  return state.isr.length + state.eligible.length > 0
    ? undefined
    : 'No replica is sure to hold every record.';
}

/** A broker that is back on its own directory is no longer changing it. */
function dropCalledOffChanges(state: PartitionState, views: ReplicaViews): PartitionState {
  const changing = state.changing_directory?.filter((id) => !hasItsLog(state, id, views));
  if (changing?.length === state.changing_directory?.length) return state;
  return { ...state, changing_directory: unlessEmpty(changing) };
}

/** Undefined for a broker that is not running, or not heard from. */
function hasItsLog(state: PartitionState, brokerId: number, views: ReplicaViews): boolean | undefined {
  const view = views(brokerId);
  if (view.liveness !== 'alive') return undefined;
  if (!isOnItsDirectory(state, view)) return false;
  const lostAtEpoch = view.trouble?.incompleteSinceEpoch;
  if (lostAtEpoch === undefined) return true;
  // It was elected in full knowledge of that loss, and has not heard yet.
  const isLeader = state.leader_incarnation === view.status.identity.incarnation;
  return isLeader && state.unclean_epoch === state.leader_epoch && state.leader_epoch > lostAtEpoch;
}

function dropDead(isr: readonly number[], views: ReplicaViews): readonly number[] {
  const staying = isr.filter((id) => views(id).liveness === 'unknown' || isUsable(views(id)));
  // If the unknown ones prove dead too, dropping all together leaves every one of them eligible.
  const mayAllBeDead = staying.length > 0 && !staying.some((id) => isUsable(views(id)));
  return mayAllBeDead ? isr : staying;
}
