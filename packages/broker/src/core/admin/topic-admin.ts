import {
  applyConfigChange,
  type ConfigChange,
  checkTopicConfig,
  checkTopicConfigKey,
  describeTopicConfig,
  type ListEdit,
} from '@highwater/config';
import { countUnhealthy, replicaCountOf, type TopicRecord, wantedMinIsr } from '@highwater/metadata';
import {
  type ConfigEntry,
  HighwaterError,
  SYSTEM_TOPICS,
  type TopicDescription,
  type TopicSummary,
} from '@highwater/protocol';
import {
  AlterTopic,
  type ChangeReply,
  CreateTopic,
  type CreateTopicRequest,
  DeleteTopic,
  type Route,
  type TopicRequest,
} from '@highwater/rpc';
import { getOrInsert, sleep } from '@highwater/runtime';
import type { NewTopic, TopicChange } from '../api.ts';
import { checkUserTopicName, unknownTopic } from '../forwarding/router.ts';
import type { HealthContext } from '../monitoring/cluster-health.ts';
import { describeTopic } from './topic-describer.ts';

const LARGE_TOPIC_PARTITIONS = 500;
const WAIT_MS_PER_PARTITION = 0.2;

type Options = Pick<TopicRequest, 'assignments' | 'validateOnly'>;

export interface Alteration extends TopicChange, Options {
  /** Drops every override that `config` does not set. */
  readonly replaceConfig?: boolean;
  readonly listEdits?: readonly ListEdit[];
}

export interface CreatedTopic {
  readonly id: string;
  readonly partitions: number;
  readonly replicationFactor: number;
  readonly config: ConfigEntry[];
}

function configChangeOf(config: TopicChange['config'] = {}): ConfigChange {
  const entries = Object.entries(config);
  return {
    setConfig: checkTopicConfig(
      Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== null)),
    ),
    resetConfig: entries.filter(([, value]) => value === null).map(([key]) => checkTopicConfigKey(key)),
  };
}

/** Forwards changes to topics to the controller, and waits until this broker's metadata shows them. */
export class TopicAdmin {
  readonly #context: HealthContext;
  readonly #autoCreating = new Map<string, Promise<TopicRecord>>();

  constructor(context: HealthContext) {
    this.#context = context;
  }

  list(): TopicSummary[] {
    const { metadata, health } = this.#context;
    const { image } = metadata;
    return image.userTopics
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map((topic) => {
        const unhealthyStateTopics = image
          .stateTopicsFor(topic)
          .map((stateTopic) => ({ name: stateTopic.name, ...countUnhealthy(image, stateTopic, health.isUp) }))
          .filter(({ underReplicated, underMinIsr, offline }) => underReplicated + underMinIsr + offline > 0);
        return {
          name: topic.name,
          id: topic.id,
          partitionCount: topic.partition_count,
          replicationFactor: replicaCountOf(image, topic),
          ...countUnhealthy(image, topic, health.isUp),
          ...(unhealthyStateTopics.length > 0 && { unhealthyStateTopics }),
        };
      });
  }

  describe(name: string): Promise<TopicDescription> {
    const { metadata, router } = this.#context;
    const topic = metadata.image.topics.get(name);
    // A system topic may be described, but exists only once it has been needed.
    if (!topic && SYSTEM_TOPICS.includes(name)) throw unknownTopic(name);
    return describeTopic(this.#context, topic ?? router.topic(name));
  }

  describeConfig(name: string): ConfigEntry[] {
    const { metadata, router } = this.#context;
    const topic = router.topic(name);
    const minimums = Array.from(metadata.image.partitionsOf(topic), ([, { min_isr }]) => min_isr);
    return this.#describeConfig(topic.config, Math.max(1, ...minimums));
  }

  async create(topic: NewTopic): Promise<TopicDescription> {
    await this.#create(topic);
    return this.#describeOnceWritable(topic.name);
  }

  /** Like `create`, with Kafka's extra options. It resolves to the topic's layout and settings, also under `validateOnly`. */
  async createWith(topic: NewTopic & Options): Promise<CreatedTopic> {
    const request = await this.#create(topic);
    if (!topic.validateOnly) await this.#describeOnceWritable(topic.name);
    const { id, partitions, replicationFactor } = request;
    const config = topic.validateOnly
      ? this.#describeConfig(request.config, Math.ceil(replicationFactor / 2))
      : this.describeConfig(topic.name);
    return { id, partitions, replicationFactor, config };
  }

  /** Creates the topic with the defaults for what `layout` leaves out, unless someone else gets there first. */
  ensure(name: string, layout?: Omit<NewTopic, 'name'>): Promise<TopicRecord> {
    return getOrInsert(this.#autoCreating, name, () =>
      this.#createIfMissing({ ...layout, name }).finally(() => this.#autoCreating.delete(name)),
    );
  }

  async alter(name: string, change: TopicChange): Promise<TopicDescription> {
    await this.alterWith(name, change);
    return this.describe(name);
  }

  /** Refuses what `alter` would refuse, and otherwise resolves to the overrides that the topic would have. */
  async checkChange(name: string, change: TopicChange): Promise<TopicRecord['config']> {
    await this.alterWith(name, { ...change, validateOnly: true });
    return applyConfigChange(this.#context.router.topic(name).config, configChangeOf(change.config));
  }

  /** The whole alteration is one transaction in the metadata store. */
  async alterWith(name: string, alteration: Alteration): Promise<void> {
    const { partitions, config = {}, assignments, validateOnly, replaceConfig, listEdits } = alteration;
    const defaults = describeTopicConfig({}, this.#context.config);
    await this.#change(AlterTopic, {
      name,
      id: this.#context.router.topic(name).id,
      partitions,
      assignments,
      validateOnly,
      ...configChangeOf(config),
      ...(replaceConfig && { resetConfig: 'all' as const }),
      listEdits: listEdits?.map((edit) => {
        const key = checkTopicConfigKey(edit.key);
        return { ...edit, key, inherited: defaults.find((entry) => entry.key === key)?.value ?? '' };
      }),
    });
    const mayRaiseMinimum = replaceConfig || 'min.insync.replicas' in config;
    if ((partitions !== undefined || mayRaiseMinimum) && !validateOnly)
      await this.#describeOnceWritable(name);
  }

  async delete(name: string): Promise<void> {
    const { id } = this.#context.router.topic(name);
    if (!this.#context.config['delete.topic.enable']) {
      throw new HighwaterError(
        'TOPIC_DELETION_DISABLED',
        'Topics cannot be deleted, as delete.topic.enable is false.',
      );
    }
    await this.#change(DeleteTopic, { name, id });
  }

  #describeConfig(overrides: TopicRecord['config'], minIsr: number): ConfigEntry[] {
    return describeTopicConfig(overrides, this.#context.config).map((entry) =>
      entry.key === 'min.insync.replicas' ? { ...entry, value: entry.value ?? String(minIsr) } : entry,
    );
  }

  async #create(topic: NewTopic & Options): Promise<CreateTopicRequest> {
    const { config, random } = this.#context;
    checkUserTopicName(topic.name);
    const request = {
      name: topic.name,
      id: random.id(),
      partitions: topic.partitions ?? config['num.partitions'],
      replicationFactor: topic.replicationFactor ?? config['default.replication.factor'],
      config: checkTopicConfig(topic.config ?? {}),
      assignments: topic.assignments,
      validateOnly: topic.validateOnly,
    };
    await this.#change(CreateTopic, request);
    return request;
  }

  async #createIfMissing(topic: NewTopic): Promise<TopicRecord> {
    const { name } = topic;
    const { image, changed } = this.#context.metadata;
    try {
      await this.#create(topic);
    } catch (error) {
      if (!(error instanceof HighwaterError) || error.code !== 'TOPIC_ALREADY_EXISTS') throw error;
      await changed.until(() => image.topics.has(name), this.#context.config['request.timeout.ms']);
    }
    return this.#context.router.topic(name);
  }

  async #change<Request extends object>(route: Route<Request, ChangeReply>, request: Request): Promise<void> {
    const { stamp } = await this.#context.controller.call(route, request);
    await this.#context.metadata.awaitChange(stamp, {
      timeoutMessage: 'The change was made, but this broker cannot read it from the metadata store.',
    });
  }

  /** Waits for leaders to open their new logs and to enforce a raised minimum, but not for a partition that has no leader. */
  async #describeOnceWritable(name: string): Promise<TopicDescription> {
    const { clock, config } = this.#context;
    const deadlineMs = clock.monotonicMs() + config['request.timeout.ms'];
    for (let attempt = 0; ; attempt++) {
      const description = await this.describe(name);
      const { image } = this.#context.metadata;
      const isWritable = description.partitions.every(
        ({ leader, endOffset, offline, replicas, minInsyncReplicas, move }) => {
          const original = replicas.filter((id) => !move?.adding.includes(id));
          const isEnforced =
            offline || minInsyncReplicas >= wantedMinIsr(image, description.config, original);
          return leader === null || (endOffset !== null && isEnforced);
        },
      );
      if (isWritable || clock.monotonicMs() >= deadlineMs) return description;
      // The cost of a description grows with the topic, so a large topic is checked less often.
      const { length } = description.partitions;
      await (length > LARGE_TOPIC_PARTITIONS
        ? sleep(clock, length * WAIT_MS_PER_PARTITION)
        : this.#context.router.backOff(attempt));
    }
  }
}
