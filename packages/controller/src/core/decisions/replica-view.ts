import type { PartitionState, Quorum, Stamp } from '@highwater/metadata';
import type { BrokerStatus, ReplicaTrouble } from '@highwater/rpc';

/** What the controller knows of one replica. `unknown` is neither elected nor removed. */
export type ReplicaView =
  | { readonly liveness: 'dead' | 'unknown' }
  | {
      readonly liveness: 'alive';
      readonly status: BrokerStatus;
      readonly trouble: ReplicaTrouble | undefined;
    };

export type LiveReplica = Extract<ReplicaView, { liveness: 'alive' }>;

export type ReplicaViews = (brokerId: number) => ReplicaView;

export function isUsable(view: ReplicaView): view is LiveReplica {
  return view.liveness === 'alive' && view.trouble?.fault === undefined;
}

/** Its broker cannot save metadata, and so would not hear of its election. */
export function isStalled(view: ReplicaView): boolean {
  return view.liveness === 'alive' && view.status.stalled === true;
}

/** Its broker has that write on disk, and follows no later generation. */
export function hasHeard(
  view: { readonly liveness: 'dead' | 'unknown' } | Pick<LiveReplica, 'liveness' | 'status'>,
  stamp: Stamp,
): boolean {
  if (view.liveness !== 'alive') return false;
  return view.status.promise?.number === stamp.generation && view.status.revision >= stamp.version;
}

export function directoryOf({ replicas, directories }: Quorum, brokerId: number): string | undefined {
  return directories[replicas.indexOf(brokerId)];
}

export function isOnItsDirectory(state: PartitionState, { status }: LiveReplica): boolean {
  return status.identity.directory_id === directoryOf(state, status.identity.id);
}

/** Records that this replica's claim now refers to the directory that it has today. */
export function withDirectory(state: PartitionState, { status }: LiveReplica): PartitionState {
  const index = state.replicas.indexOf(status.identity.id);
  return { ...state, directories: state.directories.with(index, status.identity.directory_id) };
}

/** Members of the ISR that leave it stay eligible, and suspended claims stand, for as long as it is below the minimum. */
export function withIsr(state: PartitionState, isr: readonly number[]): PartitionState {
  const isOut = (id: number): boolean => !isr.includes(id) && state.replicas.includes(id);
  const isBelowMinimum = isr.length < state.min_isr;
  return {
    ...state,
    isr,
    eligible: isBelowMinimum ? [...state.eligible, ...state.isr].filter(isOut) : [],
    suspended: isBelowMinimum ? unlessEmpty(state.suspended?.filter(isOut)) : undefined,
    changing_directory: unlessEmpty(state.changing_directory?.filter(isOut)),
  };
}

/** An optional list is left out of the stored state while it is empty. */
export function unlessEmpty(brokers: readonly number[] | undefined): readonly number[] | undefined {
  return brokers?.length ? brokers : undefined;
}
