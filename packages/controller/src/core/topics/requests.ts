// The decisions behind creating, altering and deleting a topic. Kafka has them in `ReplicationControlManager`.

import { applyConfigChange, decodesValues } from '@highwater/config';
import {
  type ClusterImage,
  placementOf,
  replicaCountOf,
  type TopicRecord,
  wantedMinIsr,
} from '@highwater/metadata';
import { checkTopicName, HighwaterError } from '@highwater/protocol';
import type { AlterTopicRequest, CreateTopicRequest, TopicRef } from '@highwater/rpc';
import { alteredTopicConfig, newTopicConfig, putReadAsJson } from '../queues/dead-letter-topics.ts';
import { lagsBehind, putStateTopic, type Site } from '../queues/state-topics.ts';
import { checkHalfAreUp } from '../recovery/broker-quorum.ts';
import type { StoreTransaction, Unstamped } from '../store-transaction.ts';
import { checkAssignments } from './assignments.ts';
import { brokerRing, type PlacementRequest, placeReplicas } from './placement.ts';
import { checkRoomFor, putDeletion, putNewPartition } from './topic-writes.ts';

const MAX_PARTITIONS_PER_TOPIC = 10_000;

export function createTopic(image: ClusterImage, request: CreateTopicRequest, txn: StoreTransaction): void {
  const { name, id, partitions, replicationFactor, assignments } = request;
  checkTopicName(name);
  // A known id marks a request that was repeated after its reply was lost.
  if (image.topics.get(name)?.id === id || image.deletions.has(id)) return;
  if (image.topics.has(name))
    throw new HighwaterError('TOPIC_ALREADY_EXISTS', `Topic "${name}" already exists.`);
  // Names that differ only in letter case would share a folder on the file systems of macOS and Windows.
  const lookalike = [...image.topics.keys()].find((other) => other.toLowerCase() === name.toLowerCase());
  if (lookalike !== undefined) {
    throw new HighwaterError(
      'INVALID_TOPIC_EXCEPTION',
      `Topic "${name}" differs only in letter case from the existing "${lookalike}".`,
    );
  }
  if (assignments) checkAssignments(image, assignments, partitions, replicationFactor);
  checkReplicationFactor(image, replicationFactor);
  checkHalfAreUp(image, 'A topic can be created');

  const config = newTopicConfig(image, name, request.config);
  const topic = { name, id, partition_count: partitions, config };
  // Going on from where the last topic ended keeps leaders even across many small topics.
  const start = image.userTopics.reduce((sum, other) => sum + other.partition_count, 0);
  addPartitions(image, topic, { from: 0, start, replicationFactor, assignments }, txn);
  txn.putTopic(topic);
  txn.log('info', { topic: name, partitions, replicationFactor }, 'topic created');
  if (request.validateOnly) txn.discard();
}

export function alterTopic(image: ClusterImage, request: AlterTopicRequest, txn: StoreTransaction): void {
  const existing = findTopic(image, request);
  const config = alteredTopicConfig(image, existing, applyConfigChange(existing.config, request));
  const topic = { ...existing, config, partition_count: request.partitions ?? existing.partition_count };
  if (topic.partition_count < existing.partition_count) {
    throw new HighwaterError(
      'INVALID_PARTITIONS',
      `Topic "${topic.name}" has ${existing.partition_count} partitions, and that number can only grow.`,
    );
  }
  let newSites = new Map<number, Site>();
  if (topic.partition_count > existing.partition_count) {
    checkHalfAreUp(image, 'Partitions can be added');
    const replicationFactor = replicaCountOf(image, existing);
    const first = image.partition(existing, 0);
    const start = Math.max(
      0,
      brokerRing(image.activeBrokers).findIndex(({ id }) => first && id === placementOf(first)[0]),
    );
    const { assignments } = request;
    const from = existing.partition_count;
    if (assignments) checkAssignments(image, assignments, topic.partition_count - from, replicationFactor);
    checkReplicationFactor(image, replicationFactor);
    newSites = addPartitions(image, topic, { from, start, replicationFactor, assignments }, txn);
  }
  txn.putTopic(topic);
  if (decodesValues(topic) && !decodesValues(existing)) {
    const readers = image.queuesOf(topic).map(({ queue }) => queue);
    putReadAsJson(image, readers, txn);
  }
  for (const stateTopic of image.stateTopicsFor(topic)) {
    if (lagsBehind(stateTopic, topic)) putStateTopic(image, stateTopic, { source: topic, newSites }, txn);
  }
  if (request.validateOnly) txn.discard();
}

export function deleteTopic(image: ClusterImage, request: TopicRef, txn: StoreTransaction): void {
  if (image.deletions.has(request.id)) return;
  const topic = findTopic(image, request);
  for (const stateTopic of image.stateTopicsFor(topic)) putDeletion(image, stateTopic, txn);
  putDeletion(image, topic, txn);
  txn.log('info', { topic: topic.name }, 'topic deleted');
}

function checkReplicationFactor(image: ClusterImage, replicationFactor: number): void {
  const { length } = image.activeBrokers;
  if (Number.isInteger(replicationFactor) && replicationFactor >= 1 && replicationFactor <= length) return;
  const brokers = length < image.brokers.size ? 'brokers that are not drained' : 'registered brokers';
  throw new HighwaterError(
    'INVALID_REPLICATION_FACTOR',
    `The replication factor is ${replicationFactor}, but it must be from 1 to the number of ${brokers}, which is ${length}.`,
  );
}

export function findTopic(image: ClusterImage, { name, id }: TopicRef): TopicRecord {
  const topic = image.topics.get(name);
  if (topic?.id !== id)
    throw new HighwaterError('UNKNOWN_TOPIC_OR_PARTITION', `Topic "${name}" does not exist.`);
  return topic;
}

/** Describes the partitions to add: `from` is the first one's number, and `start` is the topic's place on the ring. */
interface Growth {
  readonly from: number;
  readonly start: number;
  readonly replicationFactor: number;
  readonly assignments: CreateTopicRequest['assignments'];
}

function addPartitions(
  image: ClusterImage,
  topic: Unstamped<TopicRecord>,
  growth: Growth,
  txn: StoreTransaction,
): Map<number, Site> {
  const { from, start, replicationFactor, assignments } = growth;
  const count = topic.partition_count;
  if (!Number.isInteger(count) || count < 1 || count > MAX_PARTITIONS_PER_TOPIC) {
    throw new HighwaterError(
      'INVALID_PARTITIONS',
      `A topic has from 1 to ${MAX_PARTITIONS_PER_TOPIC} partitions, not ${count}.`,
    );
  }
  checkRoomFor(image, (count - from) * replicationFactor * (1 + image.stateTopicsFor(topic).length));
  const sites = new Map<number, Site>();
  const brokers = brokerRing(image.activeBrokers);
  for (let partition = from; partition < count; partition++) {
    const replicas =
      assignments?.[partition - from] ??
      placeWritable(image, topic.config, { brokers, start, partition, replicationFactor });
    const isr = replicas.filter((id) => image.isLive(id));
    const minIsr = wantedMinIsr(image, topic.config, replicas);
    const [leader] = isr;
    if (leader === undefined || isr.length < minIsr) {
      const down = (assignments ? replicas : brokers.map(({ id }) => id)).filter((id) => !image.isLive(id));
      throw new HighwaterError(
        'NOT_ENOUGH_REPLICAS',
        `Partition ${topic.name}-${partition} would have ${isr.length} of its replicas on running brokers, and needs ${minIsr} (min.insync.replicas). Start broker ${down.toSorted((a, b) => a - b).join(' or ')}.`,
      );
    }
    putNewPartition(image, topic, { partition, replicas, leader }, txn);
    sites.set(partition, { replicas, leader });
  }
  return sites;
}

/**
 * Returns the even placement, changed as little as it takes to have the minimum on running brokers, if enough are
 * running. The minimum can depend on the chosen brokers' defaults, so each attempt is checked against its own
 * minimum.
 */
function placeWritable(
  image: ClusterImage,
  config: TopicRecord['config'],
  request: PlacementRequest,
): number[] {
  const mostLive = Math.min(request.replicationFactor, request.brokers.filter(({ live }) => live).length);
  for (let minLive = 0; ; minLive++) {
    const replicas = placeReplicas({ ...request, minLive });
    const liveCount = replicas.filter((id) => image.isLive(id)).length;
    if (liveCount >= wantedMinIsr(image, config, replicas) || minLive === mostLive) return replicas;
  }
}
