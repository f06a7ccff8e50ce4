import {
  type ClusterImage,
  COORDINATOR_TOPIC,
  originOf,
  type PartitionState,
  placementOf,
} from '@highwater/metadata';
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

/** Creates the coordinator's topic (Kafka's `__consumer_offsets`), and moves it as brokers join and are drained. */
export function reconcileCoordinatorTopic(image: ClusterImage, random: Random, txn: StoreTransaction): void {
  if (!image.topics.has(COORDINATOR_TOPIC)) {
    const live = [...image.brokers.values()].filter((broker) => broker.live);
    const replicationFactor = Math.min(REPLICATION_FACTOR, image.activeBrokers.length);
    if (replicationFactor === 0 || live.length === 0 || 2 * live.length < image.brokers.size) return;
    // This throws while too few brokers are up for the partition's minimum, and a later round tries again.
    createTopic(
      image,
      {
        name: COORDINATOR_TOPIC,
        id: random.id(),
        partitions: 1,
        replicationFactor,
        config: INTERNAL_TOPIC_CONFIG,
      },
      txn,
    );
    return;
  }
  const move = moveCoordinatorTopic(image, (id) => image.brokerModeOf(id) !== 'active');
  if (move?.state.generation === txn.stamp.generation)
    txn.putPartition(COORDINATOR_TOPIC, 0, withTarget(move.state, move.target));
}

/**
 * Returns the replicas that the coordinator's partition should have, or undefined if it has them or is moving to
 * them. The partition loses a replica only when fewer than three brokers are left.
 */
export function moveCoordinatorTopic(
  image: ClusterImage,
  isDrained: (brokerId: number) => boolean,
): { state: PartitionState; target: number[] } | undefined {
  const topic = image.topics.get(COORDINATOR_TOPIC);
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
  return target.length === 0 || haveSameMembers(target, placementOf(state)) ? undefined : { state, target };
}
