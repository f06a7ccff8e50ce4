import type {
  ClusterDescription,
  ConfigEntry,
  ElectionRequest,
  ElectionResult,
  GroupDescription,
  GroupSummary,
  PartitionOffset,
  TopicDescription,
  TopicPartition,
  TopicSummary,
} from '@highwater/protocol';
import { Connection, type ConnectionOptions, type Request } from './connection.ts';
import { groupPath, topicPath } from './paths.ts';

export interface TopicChange {
  /** The new total. Partitions can be added, never removed. */
  partitions?: number;
  /** Null puts a setting back to its default. Those not named stay. */
  config?: Record<string, string | null>;
}

/** What is left out comes from the brokers' defaults. */
export interface NewTopic {
  name: string;
  partitions?: number;
  replicationFactor?: number;
  config?: Record<string, string>;
}

export interface OffsetReset {
  topic: string;
  /** Default: all of them. */
  partitions?: readonly number[];
  /** A time is epoch milliseconds, or ISO 8601 with a zone. An offset or a shift past the log stops at its edge. */
  to: 'earliest' | 'latest' | number | { timestamp: number | string } | { shiftBy: number };
  /** Work out the offsets, and change nothing. */
  dryRun?: boolean;
}

/** Manages a cluster's topics and groups. Its methods reject with a `HighwaterError`. */
export class Admin {
  readonly #connection: Connection;

  constructor(options: ConnectionOptions) {
    this.#connection = new Connection(options);
  }

  describeCluster(): Promise<ClusterDescription> {
    return this.#connection.send({ method: 'GET', path: '/v1/cluster', field: 'clusterId' });
  }

  listTopics(): Promise<TopicSummary[]> {
    return this.#list({ method: 'GET', path: '/v1/topics', field: 'topics' });
  }

  /** Resolves once the topic takes writes. */
  createTopic(topic: NewTopic): Promise<TopicDescription> {
    return this.#connection.send({ method: 'POST', path: '/v1/topics', body: topic, field: 'name' });
  }

  async describeTopic(name: string): Promise<TopicDescription> {
    return this.#connection.send({ method: 'GET', path: topicPath(name), field: 'name' });
  }

  async alterTopic(name: string, change: TopicChange): Promise<TopicDescription> {
    return this.#connection.send({ method: 'PATCH', path: topicPath(name), body: change, field: 'name' });
  }

  async deleteTopic(name: string): Promise<void> {
    await this.#connection.send({ method: 'DELETE', path: topicPath(name) });
  }

  /** An `unclean` election can lose acknowledged records, so look at a `dryRun` first. */
  async electLeader({ topic, partition }: TopicPartition, request: ElectionRequest): Promise<ElectionResult> {
    const path = `${topicPath(topic)}/partitions/${encodeURIComponent(partition)}/election`;
    return this.#connection.send({ method: 'POST', path, body: request, field: 'leader' });
  }

  /** Every setting, with where its value comes from. */
  async describeTopicConfig(name: string): Promise<ConfigEntry[]> {
    return this.#list({ method: 'GET', path: `${topicPath(name)}/config`, field: 'config' });
  }

  describeBrokerConfig(id: number): Promise<ConfigEntry[]> {
    return this.#list({
      method: 'GET',
      path: `/v1/brokers/${encodeURIComponent(id)}/config`,
      field: 'config',
    });
  }

  listGroups(): Promise<GroupSummary[]> {
    return this.#list({ method: 'GET', path: '/v1/groups', field: 'groups' });
  }

  async describeGroup(name: string): Promise<GroupDescription> {
    return this.#connection.send({ method: 'GET', path: groupPath(name), field: 'members' });
  }

  /** The group must have no members. */
  async deleteGroup(name: string): Promise<void> {
    await this.#connection.send({ method: 'DELETE', path: groupPath(name) });
  }

  /** Resolves to the new offsets. The group must have no members, and is created if it is missing. */
  async resetOffsets(group: string, reset: OffsetReset): Promise<PartitionOffset[]> {
    return this.#list({ method: 'PUT', path: `${groupPath(group)}/offsets`, body: reset, field: 'offsets' });
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #list<Item>(request: Request & { field: string }): Promise<Item[]> {
    return (await this.#connection.send<Record<string, Item[]>>(request))[request.field] as Item[];
  }
}
