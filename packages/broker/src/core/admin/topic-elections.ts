import type { ClusterImage } from '@highwater/metadata';
import type { ElectionRequest, Failure, TopicPartition } from '@highwater/protocol';
import {
  type ElectionOutcome,
  type ElectionTarget,
  ElectLeaders,
  type PartitionKey,
  partitionKey,
} from '@highwater/rpc';
import { unknownPartition, unknownTopic } from '../forwarding/router.ts';
import type { HealthContext } from '../monitoring/cluster-health.ts';
import { gatherReports } from './topic-describer.ts';

/** Keeps each of the controller's transactions short. */
const PARTITIONS_PER_CALL = 1000;
/** How long to wait for replicas to say where their logs end, and for this broker to learn the result. */
const SETTLE_TIMEOUT_MS = 5000;

/** A partition to hold an election for, or the reason why there is no such partition. */
type Found = ElectionTarget | Failure;

/**
 * Forwards the preferred and unclean elections that an operator asks for to the controller (KIP-460). Resolves to an
 * outcome for each partition, in order. Rejects if no controller answers.
 */
export async function electLeaders(
  context: HealthContext,
  partitions: readonly TopicPartition[],
  request: ElectionRequest,
): Promise<ElectionOutcome[]> {
  const named = partitions.map((partition) => find(context.metadata.image, partition, request.leader));
  const found = await withLogEnds(context, named);
  const targets = found.filter((target): target is ElectionTarget => !('code' in target));
  const outcomes = new Map<ElectionTarget, ElectionOutcome>();
  for (let start = 0; start < targets.length; start += PARTITIONS_PER_CALL)
    await ask(context, targets.slice(start, start + PARTITIONS_PER_CALL), request, outcomes);
  return found.map((target) => {
    if ('code' in target) return target;
    const outcome = outcomes.get(target) as ElectionOutcome;
    if (!('code' in outcome)) return outcome;
    const message = `No leader was elected for ${target.name}-${target.partition}. ${outcome.message}`;
    return { ...outcome, message };
  });
}

function find(image: ClusterImage, { topic: name, partition }: TopicPartition, leader?: number): Found {
  const topic = image.topics.get(name);
  if (!topic) return unknownTopic(name);
  const state = image.partition(topic, partition);
  if (!state) return unknownPartition(name, partition, topic.partition_count);
  return { name, id: topic.id, partition, leaderEpoch: state.leader_epoch, leader };
}

/**
 * Adds the replicas' log ends for each partition that the current store generation has yet to restore. The controller
 * has no reports on such a partition, and needs the ends to choose a leader.
 */
async function withLogEnds(context: HealthContext, found: readonly Found[]): Promise<Found[]> {
  const { promise } = context.metadata;
  const unrestored = new Map<Found, readonly [PartitionKey, readonly number[]]>();
  for (const target of found) {
    if ('code' in target) continue;
    const { name: topic, id: topicId, partition } = target;
    const state = context.router.stateOf({ topic, topicId, partition });
    if (state && state.generation !== promise?.number)
      unrestored.set(target, [partitionKey(topicId, partition), state.replicas]);
  }
  const reports = await gatherReports(context, [...unrestored.values()]);
  return found.map((target) => {
    const [key, replicas] = unrestored.get(target) ?? [];
    if (!key || !replicas || !promise) return target;
    const logEnds = replicas.flatMap((broker) => {
      const logEnd = reports(key)(broker)?.logEnd;
      return logEnd ? [{ broker, ...logEnd }] : [];
    });
    return { ...target, unrestored: { generationId: promise.id, logEnds } };
  });
}

/** Fills in `outcomes`. The controller is asked again about the partitions for which it cannot choose yet. */
async function ask(
  { clock, controller, metadata, router }: HealthContext,
  all: readonly ElectionTarget[],
  { type, dryRun = false }: ElectionRequest,
  outcomes: Map<ElectionTarget, ElectionOutcome>,
): Promise<void> {
  const deadlineMs = clock.monotonicMs() + SETTLE_TIMEOUT_MS;
  for (let targets = all, attempt = 0; ; attempt++) {
    const reply = await controller.call(ElectLeaders, { type, targets, dryRun });
    await metadata.awaitChange(reply.stamp, { timeoutMs: SETTLE_TIMEOUT_MS });
    targets = targets.filter((target, index) => {
      const outcome = reply.outcomes[index] as ElectionOutcome;
      outcomes.set(target, outcome);
      return 'code' in outcome && outcome.code === 'LEADER_NOT_AVAILABLE';
    });
    if (targets.length === 0 || clock.monotonicMs() >= deadlineMs) return;
    await router.backOff(attempt);
  }
}
