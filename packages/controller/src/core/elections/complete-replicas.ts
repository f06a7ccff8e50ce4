import type { PartitionState } from '@highwater/metadata';
import { completeReplicas, unlessEmpty, withIsr } from '../partition-state.ts';
import { directoryOf, isOnItsDirectory, isUsable, type ReplicaViews } from '../views.ts';

/**
 * Brings the ISR and the eligible replicas up to date with which brokers are running, and on which logs. Returns the
 * same object if nothing changes.
 *
 * Being complete is a property of a log, not of a broker. A broker that starts with its volume not mounted has an
 * empty log, and electing it would make the followers cut theirs. So its replica is suspended. Nothing is committed
 * while the ISR is below the minimum, so the replica becomes eligible again if the log returns in that time.
 */
export function reviewCompleteReplicas(before: PartitionState, views: ReplicaViews): PartitionState {
  const state = dropCancelledDirectoryChanges(before, views);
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

/**
 * Whether a replica was suspended by a crash under `flush.before.ack=false`. What such a replica lost will never
 * return, so there is no log to wait for.
 */
export function crashedUnsynced(state: PartitionState, views: ReplicaViews): boolean {
  return (state.suspended ?? []).some((id) => {
    const view = views(id);
    return isUsable(view) && isOnItsDirectory(state, view) && view.trouble?.lostUnsynced === true;
  });
}

/**
 * Tells an operator which logs a partition with no leader waits for. Undefined if it only waits for brokers to start.
 */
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
  return completeReplicas(state).length > 0 ? undefined : 'No replica is sure to hold every record.';
}

/** Clears the `changing_directory` mark of each broker that is back on its old directory, with its log. */
function dropCancelledDirectoryChanges(state: PartitionState, views: ReplicaViews): PartitionState {
  const changing = state.changing_directory?.filter((id) => !hasItsLog(state, id, views));
  if (changing?.length === state.changing_directory?.length) return state;
  return { ...state, changing_directory: unlessEmpty(changing) };
}

/** Whether the broker still has the log that made its replica complete. Undefined if the broker is dead or unknown. */
function hasItsLog(state: PartitionState, brokerId: number, views: ReplicaViews): boolean | undefined {
  const view = views(brokerId);
  if (view.liveness !== 'alive') return undefined;
  if (!isOnItsDirectory(state, view)) return false;
  const lostAtEpoch = view.trouble?.incompleteSinceEpoch;
  if (lostAtEpoch === undefined) return true;
  // A replica that won an unclean election after its loss is complete again. Its broker goes on reporting the loss
  // until it reads of that election.
  const isLeader = state.leader_incarnation === view.status.identity.incarnation;
  return isLeader && state.unclean_epoch === state.leader_epoch && state.leader_epoch > lostAtEpoch;
}

function dropDead(isr: readonly number[], views: ReplicaViews): readonly number[] {
  const staying = isr.filter((id) => views(id).liveness === 'unknown' || isUsable(views(id)));
  // If only unknown replicas would stay, nobody is dropped yet. Should those prove dead too, all are dropped
  // together, and so all stay eligible.
  const mayAllBeDead = staying.length > 0 && !staying.some((id) => isUsable(views(id)));
  return mayAllBeDead ? isr : staying;
}
