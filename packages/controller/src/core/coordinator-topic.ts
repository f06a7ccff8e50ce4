import {
  type ClusterImage,
  COORDINATOR_TOPIC,
  originOf,
  type PartitionState,
  placementOf,
} from '@highwater/metadata';
import type { Random } from '@highwater/runtime';
import { withTarget } from './decisions/move.ts';
import { haveSameMembers } from './decisions/quorum.ts';
import type { Draft } from './draft.ts';
import { createTopic } from './topics.ts';

const REPLICATION_FACTOR = 3;

/** Its safety is not left to the brokers' defaults. Small segments let compaction keep a replay short. */
const CONFIG = {
  'cleanup.policy': 'compact',
  'delete.retention.ms': '60000',
  'flush.before.ack': 'true',
  'min.cleanable.dirty.ratio': '0.5',
  'min.compaction.lag.ms': '0',
  'segment.bytes': `${2 * 1024 * 1024}`,
  'unclean.leader.election.enable': 'false',
};

/** A new cluster's brokers register one by one, and the first alone would commit offsets on one disk. */
export function expectsMoreBrokers(image: ClusterImage): boolean {
  if (image.topics.has(COORDINATOR_TOPIC) || image.brokers.size >= REPLICATION_FACTOR) return false;
  const { size } = image.brokers;
  return [...image.brokers.values()].some((broker) => broker.default_replication_factor > size);
}

/** Creates the coordinator's partition, and moves it as brokers join and are drained. */
export function tendCoordinatorTopic(image: ClusterImage, random: Random, draft: Draft): void {
  if (!image.topics.has(COORDINATOR_TOPIC)) {
    const live = [...image.brokers.values()].filter((broker) => broker.live);
    const replicationFactor = Math.min(REPLICATION_FACTOR, image.openBrokers.length);
    if (replicationFactor === 0 || live.length === 0 || 2 * live.length < image.brokers.size) return;
    // This throws while too few brokers are up for the partition's minimum, and a later round tries again.
    createTopic(
      image,
      { name: COORDINATOR_TOPIC, id: random.id(), partitions: 1, replicationFactor, config: CONFIG },
      draft,
    );
    return;
  }
  const move = moveCoordinatorTopic(image, (id) => image.brokerModeOf(id) !== 'active');
  if (move?.state.generation === draft.stamp.generation)
    draft.putPartition(COORDINATOR_TOPIC, 0, withTarget(move.state, move.target));
}

/** Where it belongs, unless it is there or on its way. It loses a replica only when too few brokers are left for three. */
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
  // A newcomer that dies gives way to another, or it would hold up the rest.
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
