// What the controller knows of the cluster, its brokers and their replicas. Its decisions are pure functions of
// these.

import type { ClusterImage, PartitionState, Quorum, Stamp, StoreGenerationRecord } from '@highwater/metadata';
import type { BrokerStatus, PartitionKey, ReplicaTrouble } from '@highwater/rpc';

export interface ClusterView {
  readonly image: ClusterImage;
  readonly brokers: BrokerViews;
  readonly storeGeneration: StoreGenerationRecord;
  /** The directory id of each broker that has promised to the store generation, and whose report is merged. */
  readonly reported: ReadonlyMap<number, string>;
  /** The brokers in `reported` whose reports alone recover no partition yet. See `ImageReports.recentlyStarted`. */
  readonly recentlyStarted?: ReadonlySet<number>;
}

/** Everything that one round of reconciling decides from. */
export interface RoundInput extends Required<ClusterView> {
  /** The controller's own `unclean.leader.election.enable`. */
  readonly uncleanByDefault: boolean;
  /** Whether leaderships are due to go back to the preferred replicas in this round. */
  readonly restorePreferred: boolean;
}

/**
 * A broker is `unknown` while the metadata calls it live and this controller has no status from it that it can use.
 * Its replicas are then neither elected nor taken out of the ISR.
 */
type NotAlive = { readonly liveness: 'dead' | 'unknown' };
type Alive = { readonly liveness: 'alive'; readonly status: BrokerStatus };

export type BrokerView =
  NotAlive | (Alive & { readonly troubles: ReadonlyMap<PartitionKey, ReplicaTrouble> });

/** A broker that is not in the map is dead. */
export type BrokerViews = ReadonlyMap<number, BrokerView>;

export type LiveReplica = Alive & { readonly trouble: ReplicaTrouble | undefined };

export type ReplicaView = NotAlive | LiveReplica;

/** Gives the view of one partition's replica on any broker. */
export type ReplicaViews = (brokerId: number) => ReplicaView;

const DEAD: NotAlive = { liveness: 'dead' };

export function replicaViews(brokers: BrokerViews, key: PartitionKey): ReplicaViews {
  return (id) => {
    const view = brokers.get(id) ?? DEAD;
    if (view.liveness !== 'alive') return view;
    return { liveness: 'alive', status: view.status, trouble: view.troubles.get(key) };
  };
}

/** Whether the replica's broker is alive and reports no storage fault for it. */
export function isUsable(view: ReplicaView): view is LiveReplica {
  return view.liveness === 'alive' && view.trouble?.fault === undefined;
}

/** Whether the replica's broker cannot save metadata, and so would never learn that it was elected. */
export function isStalled(view: ReplicaView): boolean {
  return view.liveness === 'alive' && view.status.stalled === true;
}

/** Whether the replica is fit to lead now, provided that it is complete. */
export function canTakeOver(view: ReplicaView): view is LiveReplica {
  return isUsable(view) && !isStalled(view) && !view.trouble?.cutTail;
}

/** Whether the broker has the write with this stamp on disk, and has promised to no later store generation. */
export function hasSaved(view: NotAlive | Alive | undefined, stamp: Stamp): boolean {
  if (view?.liveness !== 'alive') return false;
  return view.status.promise?.number === stamp.generation && view.status.revision >= stamp.version;
}

export function directoryOf({ replicas, directories }: Quorum, brokerId: number): string | undefined {
  return directories[replicas.indexOf(brokerId)];
}

/** Whether the broker runs on the log directory that the partition's state names for its replica. */
export function isOnItsDirectory(state: PartitionState, { status }: LiveReplica): boolean {
  return status.identity.directory_id === directoryOf(state, status.identity.id);
}
