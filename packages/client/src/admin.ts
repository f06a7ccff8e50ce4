import {
  type ClusterDescription,
  checkTopicName,
  type TopicDescription,
  type TopicSummary,
} from '@highwater/protocol';
import { Connection, type ConnectionOptions } from './connection.ts';

export interface TopicChange {
  /** The new total. Partitions can be added, never removed. */
  partitions?: number;
  config?: Record<string, string>;
}

/** What is left out comes from the brokers' defaults. */
export interface NewTopic {
  name: string;
  partitions?: number;
  replicationFactor?: number;
  config?: Record<string, string>;
}

/** Manages a cluster's topics. Its methods reject with a `HighwaterError`. */
export class Admin {
  readonly #connection: Connection;

  constructor(options: ConnectionOptions) {
    this.#connection = new Connection(options);
  }

  describeCluster(): Promise<ClusterDescription> {
    return this.#connection.send({ method: 'GET', path: '/v1/cluster', field: 'clusterId' });
  }

  async listTopics(): Promise<TopicSummary[]> {
    const { topics } = await this.#connection.send<{ topics: TopicSummary[] }>({
      method: 'GET',
      path: '/v1/topics',
      field: 'topics',
    });
    return topics;
  }

  /** Resolves once the topic takes writes. */
  createTopic(topic: NewTopic): Promise<TopicDescription> {
    return this.#connection.send({ method: 'POST', path: '/v1/topics', body: topic, field: 'name' });
  }

  async describeTopic(name: string): Promise<TopicDescription> {
    return this.#connection.send({ method: 'GET', path: pathOf(name), field: 'name' });
  }

  async alterTopic(name: string, change: TopicChange): Promise<TopicDescription> {
    return this.#connection.send({ method: 'PATCH', path: pathOf(name), body: change, field: 'name' });
  }

  async deleteTopic(name: string): Promise<void> {
    await this.#connection.send({ method: 'DELETE', path: pathOf(name) });
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

function pathOf(topic: string): string {
  checkTopicName(topic);
  return `/v1/topics/${topic}`;
}
