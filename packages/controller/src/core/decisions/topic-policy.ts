import type { ClusterImage, PartitionState, TopicRecord } from '@highwater/metadata';
import { hasHeard, type ReplicaViews, withIsr } from './replica-view.ts';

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

/** How many replicas must promise to a new generation, so that one of them knows the last state acted on. */
export function recoveryQuorum(replicaCount: number, minIsr: number): number {
  return Math.max(Math.floor(replicaCount / 2), replicaCount - minIsr) + 1;
}

/**
 * A higher minimum applies at once. A lower one needs a larger recovery quorum, so it is first only
 * announced, and applies when every quorum of the old size includes a replica that has heard of it.
 */
export function adjustMinIsr(state: PartitionState, wanted: number, views: ReplicaViews): PartitionState {
  if (wanted === state.min_isr && state.next_min_isr === undefined) return state;
  if (wanted < state.min_isr) {
    if (state.next_min_isr !== wanted) return { ...state, next_min_isr: wanted };
    const informed = state.replicas.map(views).filter((view) => hasHeard(view, state));
    const count = state.replicas.length;
    if (informed.length + recoveryQuorum(count, state.min_isr) <= count) return state;
  }
  return withIsr({ ...state, min_isr: wanted, next_min_isr: undefined }, state.isr);
}

/** Whether the replicas that commit a record could all be missing from a majority that restores the store. */
export function needsAnnouncing(replicaCount: number, minIsr: number, brokerCount: number): boolean {
  return 2 * Math.min(minIsr, Math.ceil(replicaCount / 2)) < brokerCount;
}

/** Once half of the brokers know of a partition, its name cannot be given out again. */
export function announce(state: PartitionState, image: ClusterImage, views: ReplicaViews): PartitionState {
  if (!state.unannounced) return state;
  const informed = [...image.brokers.keys()].filter((id) => hasHeard(views(id), state));
  return 2 * informed.length < image.brokers.size ? state : { ...state, unannounced: undefined };
}
