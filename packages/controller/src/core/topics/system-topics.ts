import {
  type ClusterImage,
  COORDINATOR_TOPIC,
  originOf,
  type PartitionState,
  placementOf,
} from '@highwater/metadata';
import { HighwaterError, SYSTEM_TOPICS, type TopicPartition } from '@highwater/protocol';
import type { TopicRef } from '@highwater/rpc';
import type { Random } from '@highwater/runtime';
import { withTarget } from '../moves/advance-move.ts';
import { haveSameMembers } from '../recovery/partition-quorum.ts';
import type { StoreTransaction } from '../store-transaction.ts';
import { INTERNAL_TOPIC_CONFIG } from './internal-config.ts';
import { createTopic } from './requests.ts';

const REPLICATION_FACTOR = 3;

/**
 * Whether the brokers' default replication factor shows that more brokers are coming. A new cluster's brokers
 * register one by one, and a topic created for the first alone would commit offsets to one disk.
 */
export function expectsMoreBrokers(image: ClusterImage): boolean {
  if (image.topics.has(COORDINATOR_TOPIC) || image.brokers.size >= REPLICATION_FACTOR) return false;
  const { size } = image.brokers;
  return [...image.brokers.values()].some((broker) => broker.default_replication_factor > size);
}

/** Creates the coordinator's topic (Kafka's `__consumer_offsets`), and moves the system topics as brokers join and are drained. */
export function reconcileSystemTopics(image: ClusterImage, random: Random, txn: StoreTransaction): void {
  if (!image.topics.has(COORDINATOR_TOPIC)) {
    const live = [...image.brokers.values()].filter((broker) => broker.live);
    if (image.activeBrokers.length === 0 || live.length === 0 || 2 * live.length < image.brokers.size) return;
    // This throws while too few brokers are up for the partition's minimum, and a later round tries again.
    createSystemTopic(image, { name: COORDINATOR_TOPIC, id: random.id() }, txn);
    return;
  }
  for (const { topic, state, target } of moveSystemTopics(image, (id) => image.brokerModeOf(id) !== 'active'))
    if (state.generation === txn.stamp.generation) txn.putPartition(topic, 0, withTarget(state, target));
}

/** Creates the schema registry's topic, unless there is one. A broker asks for it before the registry's first change. */
export function ensureSchemaRegistryTopic(image: ClusterImage, topic: TopicRef, txn: StoreTransaction): void {
  if (image.topics.has(topic.name)) return;
  // The coordinator's topic is created once the wait for a new cluster's brokers is over.
  if (!image.topics.has(COORDINATOR_TOPIC))
    throw new HighwaterError(
      'BROKER_NOT_AVAILABLE',
      'The cluster is new, and waits for more brokers to register.',
    );
  createSystemTopic(image, topic, txn);
}

function createSystemTopic(image: ClusterImage, topic: TopicRef, txn: StoreTransaction): void {
  const replicationFactor = Math.min(REPLICATION_FACTOR, image.activeBrokers.length);
  createTopic(image, { ...topic, partitions: 1, replicationFactor, config: INTERNAL_TOPIC_CONFIG }, txn);
}

interface SystemTopicMove extends TopicPartition {
  readonly state: PartitionState;
  readonly target: readonly number[];
}

/**
 * Lists the system topics that neither have the replicas that they should, nor are moving to them. Such a topic loses a
 * replica only when fewer than three brokers are left.
 */
export function moveSystemTopics(
  image: ClusterImage,
  isDrained: (brokerId: number) => boolean,
): SystemTopicMove[] {
  return SYSTEM_TOPICS.flatMap((name) => moveSystemTopic(image, name, isDrained) ?? []);
}

function moveSystemTopic(
  image: ClusterImage,
  name: string,
  isDrained: (brokerId: number) => boolean,
): SystemTopicMove | undefined {
  const topic = image.topics.get(name);
  const state = topic && image.partition(topic, 0);
  if (!state) return undefined;
  const open = [...image.brokers.values()].filter(({ id }) => !isDrained(id));
  const count = Math.min(REPLICATION_FACTOR, open.length);
  const original = originOf(state);
  // A new replica whose broker dies is replaced by another, so that it cannot hold up the move.
  const newcomers = placementOf(state).filter((id) => !original.includes(id) && image.isLive(id));
  const target = [...original, ...newcomers].filter((id) => !isDrained(id)).slice(0, count);
  while (target.length < count) {
    const usedRacks = target.map((id) => image.brokers.get(id)?.rack);
    const others = open.filter(({ id, live }) => live && !target.includes(id));
    const added = others.find(({ rack }) => !usedRacks.includes(rack)) ?? others[0];
    if (!added) break;
    target.push(added.id);
  }
  const lacking = Math.min(count, original.length) - target.length;
  if (lacking > 0) target.push(...original.filter(isDrained).slice(0, lacking));
  if (target.length === 0 || haveSameMembers(target, placementOf(state))) return undefined;
  return { topic: name, partition: 0, state, target };
}
