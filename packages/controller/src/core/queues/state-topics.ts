// A state topic holds one queue's delivery state for one topic, its source. It follows the source: it has the same
// partitions on the same brokers, and the same minimum.

import {
  type ClusterImage,
  compareStamps,
  type PartitionState,
  placementOf,
  type TopicRecord,
} from '@highwater/metadata';
import { parseStateTopicName } from '@highwater/protocol';
import { isSameList } from '@highwater/runtime';
import { withTarget } from '../moves/advance-move.ts';
import type { StoreTransaction, Unstamped } from '../store-transaction.ts';
import { INTERNAL_TOPIC_CONFIG } from '../topics/internal-config.ts';
import { brokerRing, placeReplicas } from '../topics/placement.ts';
import { putDeletion, putNewPartition } from '../topics/topic-writes.ts';

const MIN_ISR = 'min.insync.replicas';

/** Where a partition of the source is, or is about to be. */
export type Site = Pick<PartitionState, 'replicas' | 'leader'>;

/** Whether the state topic lacks partitions of its source, or has another minimum. */
export function lagsBehind(stateTopic: TopicRecord, source: Unstamped<TopicRecord>): boolean {
  return (
    stateTopic.partition_count < source.partition_count ||
    stateTopic.config[MIN_ISR] !== source.config[MIN_ISR]
  );
}

/**
 * Writes the state topic with its source's partitions and minimum, so that the state is as safe as the records.
 * `newSites` has the source's partitions that `txn` adds, which the image does not have yet.
 */
export function putStateTopic(
  image: ClusterImage,
  stateTopic: Omit<Unstamped<TopicRecord>, 'config'>,
  {
    source,
    newSites,
  }: { readonly source: Unstamped<TopicRecord>; readonly newSites?: ReadonlyMap<number, Site> },
  txn: StoreTransaction,
): void {
  const minIsr = source.config[MIN_ISR];
  const next = {
    ...stateTopic,
    partition_count: Math.max(stateTopic.partition_count, source.partition_count),
    config: { ...INTERNAL_TOPIC_CONFIG, ...(minIsr !== undefined && { [MIN_ISR]: minIsr }) },
  };
  for (let partition = stateTopic.partition_count; partition < next.partition_count; partition++) {
    const data = image.partition(source, partition);
    const site = newSites?.get(partition) ?? (data && { replicas: placementOf(data), leader: data.leader });
    const replicas = replicasAt(image, site, partition);
    const live = replicas.filter((id) => image.isLive(id));
    const leader = live.find((id) => id === site?.leader) ?? (live[0] as number);
    putNewPartition(image, next, { partition, replicas, leader }, txn);
  }
  txn.putTopic(next);
}

/**
 * If none of the site's brokers is up, the state partition starts on others, so that one offline partition does not
 * keep the queue from the rest. It moves to the site later.
 */
function replicasAt(image: ClusterImage, site: Site | undefined, partition: number): number[] {
  const replicas = site?.replicas.filter((id) => image.brokers.has(id)) ?? [];
  if (replicas.some((id) => image.isLive(id))) return replicas;
  const running = [...image.brokers.values()].filter(({ live }) => live);
  const active = running.filter(({ id }) => image.brokerModeOf(id) === 'active');
  const brokers = brokerRing(active.length > 0 ? active : running);
  const replicationFactor = Math.min(replicas.length || brokers.length, brokers.length);
  return placeReplicas({ brokers, start: 0, partition, replicationFactor });
}

/** Returns the state partition on its way to where its data partition is going, at the same throttle. */
export function followMove(state: PartitionState, data: PartitionState): PartitionState {
  const target = placementOf(data);
  const throttle = data.move?.throttle;
  const hasThrottle = !state.move || state.move.throttle === throttle;
  return isSameList(placementOf(state), target) && hasThrottle
    ? state
    : withTarget(state, target, { throttle });
}

/**
 * Returns the write that a state topic needs after a recovery of the store, if any. A broker that reports late can
 * bring back a state topic that missed the deletion of its queue, or a change of its source.
 */
export function findRepair(
  image: ClusterImage,
  stateTopic: TopicRecord,
): ((txn: StoreTransaction) => void) | undefined {
  if (isOrphaned(image, stateTopic)) {
    return (txn) => {
      putDeletion(image, stateTopic, txn);
      txn.log('info', { topic: stateTopic.name }, 'deleted a state topic whose queue or topic is gone');
    };
  }
  const source = image.sourceOf(stateTopic);
  return source && lagsBehind(stateTopic, source)
    ? (txn) => putStateTopic(image, stateTopic, { source }, txn)
    : undefined;
}

/** Whether a record shows that the queue or the source was deleted or replaced. A missing record shows nothing. */
function isOrphaned(image: ClusterImage, stateTopic: TopicRecord): boolean {
  const ids = parseStateTopicName(stateTopic.name);
  if (!ids || !stateTopic.state_of) return false;
  const queue = image.queueRecord(stateTopic.state_of.queue);
  const isReplaced = (id: string, holder: TopicRecord | typeof queue): boolean =>
    holder !== undefined && holder.id !== id && compareStamps(holder, stateTopic) > 0;
  return (
    image.deletions.has(ids.topicId) ||
    (queue?.id === ids.queueId && queue.deleted === true) ||
    isReplaced(ids.queueId, queue) ||
    isReplaced(ids.topicId, image.topics.get(stateTopic.state_of.topic))
  );
}
