import {
  type ElectionRequest,
  type ElectionResult,
  type Failure,
  HighwaterError,
  type TopicPartition,
} from '@highwater/protocol';
import {
  type ElectionOutcome,
  type ElectionTarget,
  ElectLeaders,
  type PartitionKey,
  partitionKey,
} from '@highwater/rpc';
import type { BrokerContext } from '../context.ts';
import { type Router, unknownPartition, unknownTopic } from '../forwarding/router.ts';
import type { ActiveLink } from '../membership/active-link.ts';
import type { TopicDescriber } from './topic-describer.ts';

/** Keeps each of the controller's transactions short. */
const PARTITIONS_PER_CALL = 1000;
/** How long to wait for replicas to say where their logs end, and for this broker to learn the result. */
const SETTLE_TIMEOUT_MS = 5000;

/** Forwards the preferred and unclean elections that an operator asks for to the controller (KIP-460). */
export class TopicElections {
  readonly #context: BrokerContext;
  readonly #router: Router;
  readonly #controller: ActiveLink;
  readonly #describer: TopicDescriber;

  constructor(context: BrokerContext, router: Router, controller: ActiveLink, describer: TopicDescriber) {
    this.#describer = describer;
    this.#context = context;
    this.#router = router;
    this.#controller = controller;
  }

  async holdOne(partition: TopicPartition, request: ElectionRequest): Promise<ElectionResult> {
    const [outcome] = (await this.hold([partition], request)) as [ElectionOutcome];
    if ('code' in outcome) throw HighwaterError.from(outcome);
    return outcome;
  }

  /** An outcome for each partition, in order. Rejects if no controller answers. */
  async hold(partitions: readonly TopicPartition[], request: ElectionRequest): Promise<ElectionOutcome[]> {
    const found = await this.#withLogEnds(
      partitions.map((partition) => this.#targetOf(partition, request.leader)),
    );
    const targets = found.filter((target): target is ElectionTarget => !('code' in target));
    const outcomes = new Map<ElectionTarget, ElectionOutcome>();
    for (let start = 0; start < targets.length; start += PARTITIONS_PER_CALL)
      await this.#ask(targets.slice(start, start + PARTITIONS_PER_CALL), request, outcomes);
    return found.map((target) => {
      if ('code' in target) return target;
      const outcome = outcomes.get(target) as ElectionOutcome;
      if (!('code' in outcome)) return outcome;
      return {
        ...outcome,
        message: `No leader was elected for ${target.name}-${target.partition}. ${outcome.message}`,
      };
    });
  }

  #targetOf(
    { topic: name, partition }: TopicPartition,
    leader: number | undefined,
  ): ElectionTarget | Failure {
    const { image } = this.#router.metadata;
    const topic = image.topics.get(name);
    if (!topic) return unknownTopic(name);
    const state = image.partition(topic, partition);
    if (state) return { name, id: topic.id, partition, leaderEpoch: state.leader_epoch, leader };
    return {
      code: 'UNKNOWN_TOPIC_OR_PARTITION',
      message: unknownPartition(name, partition, topic.partition_count),
    };
  }

  /**
   * Adds the replicas' log ends for each partition that the current store generation has yet to restore. The controller
   * has no reports on such a partition, and needs the ends to choose a leader.
   */
  async #withLogEnds(found: readonly (ElectionTarget | Failure)[]): Promise<(ElectionTarget | Failure)[]> {
    const { promise } = this.#router.metadata;
    const unrestored = new Map<ElectionTarget | Failure, readonly [PartitionKey, readonly number[]]>();
    for (const target of found) {
      if ('code' in target) continue;
      const { name: topic, id: topicId, partition } = target;
      const state = this.#router.stateOf({ topic, topicId, partition });
      if (state && state.generation !== promise?.number)
        unrestored.set(target, [partitionKey(topicId, partition), state.replicas]);
    }
    const reports = await this.#describer.gather([...unrestored.values()]);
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

  async #ask(
    all: readonly ElectionTarget[],
    { type, dryRun = false }: ElectionRequest,
    outcomes: Map<ElectionTarget, ElectionOutcome>,
  ): Promise<void> {
    const { clock } = this.#context;
    const { metadata } = this.#router;
    const deadlineMs = clock.monotonicMs() + SETTLE_TIMEOUT_MS;
    for (let targets = all, attempt = 0; ; attempt++) {
      const reply = await this.#controller.call(ElectLeaders, { type, targets, dryRun });
      await metadata.awaitChange(reply.stamp, { timeoutMs: SETTLE_TIMEOUT_MS });
      targets = targets.filter((target, index) => {
        const outcome = reply.outcomes[index] as ElectionOutcome;
        outcomes.set(target, outcome);
        return 'code' in outcome && outcome.code === 'LEADER_NOT_AVAILABLE';
      });
      if (targets.length === 0 || clock.monotonicMs() >= deadlineMs) return;
      await this.#router.backOff(attempt);
    }
  }
}
