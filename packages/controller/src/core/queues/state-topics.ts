// A state topic holds one queue's delivery state for one topic. It has that topic's partitions, on the same brokers.

import { type ClusterImage, type PartitionState, placementOf, type TopicRecord } from '@highwater/metadata';
import type { StoreTransaction, Unstamped } from '../store-transaction.ts';
import { INTERNAL_TOPIC_CONFIG } from '../topics/internal-config.ts';
import { brokerRing, placeReplicas } from '../topics/placement.ts';
import { putNewPartition } from '../topics/topic-writes.ts';

/** Where a partition of the topic is, or is about to be. */
export type Site = Pick<PartitionState, 'replicas' | 'leader'>;

/** Delivery state is as safe as the records that it is about, and can be written whenever they can. */
export function stateTopicConfig({ config }: Unstamped<TopicRecord>): TopicRecord['config'] {
  const minIsr = config['min.insync.replicas'];
  return { ...INTERNAL_TOPIC_CONFIG, ...(minIsr !== undefined && { 'min.insync.replicas': minIsr }) };
}

export function siteOf(image: ClusterImage, topic: TopicRecord, partition: number): Site | undefined {
  const state = image.partition(topic, partition);
  return state && { replicas: placementOf(state), leader: state.leader };
}

/**
 * Adds a state partition at its data partition's site. If none of those brokers is up, it starts on others, so that
 * one offline partition does not keep the queue from the rest. It moves to the site later.
 */
export function addStatePartition(
  image: ClusterImage,
  stateTopic: Unstamped<TopicRecord>,
  { partition, site }: { readonly partition: number; readonly site: Site | undefined },
  txn: StoreTransaction,
): void {
  let replicas = site?.replicas.filter((id) => image.brokers.has(id)) ?? [];
  if (!replicas.some((id) => image.isLive(id))) {
    const running = [...image.brokers.values()].filter(({ live }) => live);
    const active = running.filter(({ id }) => image.brokerModeOf(id) === 'active');
    const brokers = brokerRing(active.length > 0 ? active : running);
    const replicationFactor = Math.min(replicas.length || brokers.length, brokers.length);
    replicas = placeReplicas({ brokers, start: 0, partition, replicationFactor });
  }
  const live = replicas.filter((id) => image.isLive(id));
  const leader = live.find((id) => id === site?.leader) ?? (live[0] as number);
  putNewPartition(image, stateTopic, { partition, replicas, leader }, txn);
}
