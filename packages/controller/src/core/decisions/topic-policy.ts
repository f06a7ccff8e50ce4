import type { ClusterImage, PartitionState, TopicRecord } from '@highwater/metadata';
import { holdsForHalf } from './broker-quorum.ts';
import { hasHeard, type ReplicaViews } from './replica-view.ts';

/** The topic's setting, else the controller's, else what all the replicas' brokers agree on. */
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

/** Whether the replicas that commit a record could all be missing from a majority that restores the store. */
export function needsAnnouncing(replicaCount: number, minIsr: number, brokerCount: number): boolean {
  return 2 * Math.min(minIsr, Math.ceil(replicaCount / 2)) < brokerCount;
}

/** Once half of the brokers know of a partition, its name cannot be given out again. */
export function announce(state: PartitionState, image: ClusterImage, views: ReplicaViews): PartitionState {
  return holdsForHalf(image, (id) => hasHeard(views(id), state))
    ? { ...state, unannounced: undefined }
    : state;
}
