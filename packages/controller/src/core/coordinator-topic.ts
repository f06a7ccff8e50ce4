import { type ClusterImage, COORDINATOR_TOPIC } from '@highwater/metadata';
import type { Random } from '@highwater/service';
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

/**
 * Creates the coordinator's partition, and gives it one more replica while it has too few. Adding one
 * at once is safe at these sizes: the recovery quorum of one or two replicas is all of them, so it
 * cannot miss a change that was acted on.
 */
export function tendCoordinatorTopic(image: ClusterImage, random: Random, draft: Draft): void {
  const live = [...image.brokers.values()].filter((broker) => broker.live);
  const topic = image.topics.get(COORDINATOR_TOPIC);
  if (!topic) {
    if (live.length === 0 || 2 * live.length < image.brokers.size) return;
    const replicationFactor = Math.min(REPLICATION_FACTOR, image.brokers.size);
    createTopic(
      image,
      { name: COORDINATOR_TOPIC, id: random.id(), partitions: 1, replicationFactor, config: CONFIG },
      draft,
    );
    return;
  }

  const state = image.partition(topic, 0);
  if (state?.generation !== draft.stamp.generation || state.replicas.length >= REPLICATION_FACTOR) return;
  // A higher minimum must not arrive while the replicas that it has cannot meet it.
  if (state.isr.length < state.replicas.length) return;
  const usedRacks = state.replicas.map((id) => image.brokers.get(id)?.rack);
  const others = live.filter(({ id }) => !state.replicas.includes(id));
  const added = others.find(({ rack }) => !usedRacks.includes(rack)) ?? others[0];
  if (!added) return;
  draft.putPartition(topic.name, 0, {
    ...state,
    replicas: [...state.replicas, added.id],
    directories: [...state.directories, added.directory_id],
  });
}
