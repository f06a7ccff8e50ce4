import { type Admin, HighwaterError, type NewTopic, type TopicDescription } from '@highwater/client';
import { type Connection, hasCode, invalidConfig, topicPath } from '@highwater/client/internal';
import type { Plan, SubTopology } from '../core/plan.ts';

/** Internal topics have short segments, since only closed segments are compacted or removed. */
const SEGMENTS = { 'segment.bytes': String(64 * 1024 * 1024), 'segment.ms': '3600000' };
const CHANGELOG = { ...SEGMENTS, 'cleanup.policy': 'compact' };
/** Every instance reads the time topic from its start, so little of it is left uncompacted. */
const TIME = { ...CHANGELOG, 'segment.bytes': String(4 * 1024 * 1024) };
const REPARTITION = {
  ...SEGMENTS,
  'cleanup.policy': 'delete',
  'retention.ms': '604800000',
  'retention.bytes': '-1',
};

interface KnownTopic {
  readonly id: string;
  /** The count that the topic must keep. It is absent for a topic that may gain partitions. */
  readonly partitionCount?: number;
}

/**
 * Creates an application's internal topics and checks co-partitioning, as Kafka Streams' `InternalTopicManager` and
 * `CopartitionedTopicsEnforcer` do. It also remembers each topic's id and limits.
 */
export class Topics {
  readonly #plan: Plan;
  readonly #warn: (warning: HighwaterError) => void;
  readonly #admin: Admin;
  readonly #connection: Connection;
  readonly #known = new Map<string, KnownTopic>();
  readonly #maxMessageBytes = new Map<string, number>();
  readonly #compactedOutputs = new Set<string>();

  constructor(plan: Plan, admin: Admin, connection: Connection, warn: (warning: HighwaterError) => void) {
    this.#plan = plan;
    this.#warn = warn;
    this.#admin = admin;
    this.#connection = connection;
  }

  idOf(topic: string): string {
    return (this.#known.get(topic) as KnownTopic).id;
  }

  /** Only a table, a changelog, or the input of a sub-topology with state has a known count. */
  partitionCountOf(topic: string): number {
    return (this.#known.get(topic) as KnownTopic).partitionCount as number;
  }

  maxMessageBytesOf(topic: string): number {
    return this.#maxMessageBytes.get(topic) as number;
  }

  isCompactedOutput(topic: string): boolean {
    return this.#compactedOutputs.has(topic);
  }

  async prepare(): Promise<void> {
    const subTopologies = [...this.#plan.subTopologies.values()];
    // The topics that the user must provide are all checked before any topic is created.
    const counts = new Map<string, number>();
    for (const table of new Set(subTopologies.flatMap(({ tables }) => [...tables]))) {
      counts.set(table, this.#remember(await this.#describeInput(table), true));
      if ((await this.#policyOf(table)).includes('compact')) continue;
      throw invalidConfig(
        `Topic "${table}" is read as a table, so it must keep each key. Set its cleanup.policy to compact.`,
      );
    }
    for (const subTopology of subTopologies.filter(({ upstreams }) => upstreams.length === 0)) {
      const isFixed =
        subTopology.operators.length + subTopology.tables.size > 0 || counts.has(subTopology.topic);
      counts.set(subTopology.topic, this.#remember(await this.#describeInput(subTopology.topic), isFixed));
      checkJoins(subTopology, counts);
    }
    for (const subTopology of subTopologies) await this.#prepareSubTopology(subTopology, counts);
    if (this.#plan.timeTopic !== undefined) await this.#ensure(this.#plan.timeTopic, 1, TIME);
  }

  /**
   * Throws if a topic was deleted, or if one with state has gained partitions, which moves keys away from their state.
   */
  async checkUnchanged(): Promise<void> {
    const topics = new Map((await this.#admin.listTopics()).map((topic) => [topic.name, topic]));
    for (const [name, { id, partitionCount }] of this.#known) {
      const topic = topics.get(name);
      if (topic?.id !== id)
        throw new HighwaterError(
          'UNKNOWN_TOPIC_OR_PARTITION',
          `Topic "${name}" was deleted while the application ran, or an ACL now hides it.`,
        );
      if (partitionCount === undefined || topic.partitionCount === partitionCount) continue;
      throw mismatch(
        `Topic "${name}" has grown from ${partitionCount} to ${topic.partitionCount} partitions, so its keys no longer meet their state.`,
      );
    }
  }

  async #prepareSubTopology(subTopology: SubTopology, counts: Map<string, number>): Promise<void> {
    const { topic, upstreams, operators, outputs } = subTopology;
    if (upstreams.length > 0) {
      const [joined] = joinedTopicsOf(subTopology);
      const models = joined === undefined ? upstreams.map((upstream) => upstream.topic) : [joined];
      const count = Math.max(...models.map((model) => counts.get(model) as number));
      counts.set(topic, await this.#ensure(topic, count, REPARTITION));
      checkJoins(subTopology, counts);
    }
    const wanted = counts.get(topic) as number;
    for (const { name, changelog } of operators) {
      const count = await this.#ensure(changelog, wanted, CHANGELOG);
      counts.set(changelog, count);
      if (count === wanted) continue;
      throw mismatch(
        `Topic "${topic}" has ${wanted} partitions, and the state of "${name}" was built for ${count}, so keys no longer meet their state. ` +
          'Count again under a new application id, with groupBy in place of groupByKey.',
      );
    }
    for (const output of outputs) await this.#prepareOutput(output);
  }

  async #prepareOutput(topic: string): Promise<void> {
    await this.#prepareWrites(topic);
    const policy = await this.#policyOf(topic).catch((cause) => {
      throw hasCode(cause, 'UNKNOWN_TOPIC_OR_PARTITION') ? beingCreated(topic, cause) : cause;
    });
    if (policy.includes('compact')) this.#compactedOutputs.add(topic);
  }

  /** Creates an internal topic if it is missing, checks its cleanup policy, and resolves to its partition count. */
  async #ensure(name: string, partitions: number, config: typeof CHANGELOG): Promise<number> {
    const topic = await this.#admin.describeTopic(name).catch(async (error) => {
      if (!hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION')) throw error;
      return this.#create({ name, partitions, config });
    });
    const [policy, wanted] = [await this.#policyOf(name), config['cleanup.policy']];
    if (policy !== wanted)
      throw invalidConfig(
        `Topic "${name}" has cleanup.policy=${policy}, which would lose records. Set it to ${wanted}.`,
      );
    await this.#prepareWrites(name);
    return this.#remember(topic, true);
  }

  async #create(topic: NewTopic): Promise<TopicDescription> {
    const hasRun = (await this.#admin.listGroups()).some(({ name }) => name === this.#plan.applicationId);
    try {
      const created = await this.#admin.createTopic(topic);
      const message = `Topic "${topic.name}" is new, and the application has run before. Its results leave out the input that was already read.`;
      if (hasRun && topic.name !== this.#plan.timeTopic)
        this.#warn(new HighwaterError('UNKNOWN_TOPIC_OR_PARTITION', message));
      return created;
    } catch (error) {
      if (!hasCode(error, 'TOPIC_ALREADY_EXISTS')) throw error;
      // Another instance created the topic first, and this broker may not have heard of it yet.
      return this.#admin.describeTopic(topic.name).catch((cause) => {
        throw beingCreated(topic.name, cause);
      });
    }
  }

  /** Learns the topic's `max.message.bytes`. The request also creates a missing topic, if a write would. */
  async #prepareWrites(topic: string): Promise<void> {
    const request = {
      method: 'POST',
      path: `${topicPath(topic)}/producers`,
      field: 'maxMessageBytes',
    } as const;
    const { maxMessageBytes } = await this.#connection.send<{ maxMessageBytes: number }>(request);
    this.#maxMessageBytes.set(topic, maxMessageBytes);
  }

  async #describeInput(topic: string): Promise<TopicDescription> {
    return this.#admin.describeTopic(topic).catch((error) => {
      if (!hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION')) throw error;
      throw new HighwaterError(
        error.code,
        `The application reads topic "${topic}", which does not exist. Create it first.`,
      );
    });
  }

  async #policyOf(topic: string): Promise<string> {
    return (
      (await this.#admin.describeTopicConfig(topic)).find(({ key }) => key === 'cleanup.policy')?.value ?? ''
    );
  }

  #remember({ name, id, partitions }: TopicDescription, isFixed: boolean): number {
    this.#known.set(name, { id, partitionCount: isFixed ? partitions.length : undefined });
    return partitions.length;
  }
}

function joinedTopicsOf({ joinedTotals, tables }: SubTopology): string[] {
  return [...Array.from(joinedTotals, ({ changelog }) => changelog), ...tables];
}

function checkJoins(subTopology: SubTopology, counts: ReadonlyMap<string, number>): void {
  const { topic, upstreams } = subTopology;
  for (const table of joinedTopicsOf(subTopology)) {
    if (counts.get(table) === counts.get(topic)) continue;
    const remedy =
      upstreams.length > 0
        ? 'Put keyBy before the join, and give the join a new name, so that it gets a repartition topic of its own.'
        : 'Give them the same count, or repartition with keyBy((value, { key }) => key) before the join.';
    throw mismatch(
      `Topic "${topic}" has ${counts.get(topic)} partitions, and table "${table}" has ${counts.get(table)}, so they cannot be joined. ${remedy}`,
    );
  }
}

function beingCreated(topic: string, cause: unknown): HighwaterError {
  return new HighwaterError('LEADER_NOT_AVAILABLE', `Topic "${topic}" is being made.`, { cause });
}

function mismatch(message: string): HighwaterError {
  return new HighwaterError('INVALID_PARTITIONS', message);
}
