import type { QueueRecord, TopicRecord } from '@highwater/metadata';
import { type PartitionKey, partitionKey, splitPartitionKey } from '@highwater/rpc';
import type { PartitionId } from '@highwater/storage';
import type { LocalMetadata } from '../membership/local-metadata.ts';

/** A queue that reads a topic, and the internal topic with their delivery state. */
export interface Subscription {
  readonly queue: QueueRecord;
  readonly topic: TopicRecord;
  readonly stateTopic: TopicRecord;
}

/** One partition of a subscription. */
export interface ShareTarget {
  /** The partition that is read, whose leader holds the share partition. */
  readonly id: PartitionId;
  /** The partition of the state topic, by which brokers name the share partition. */
  readonly key: PartitionKey;
}

export function targetOf({ topic, stateTopic }: Subscription, partition: number): ShareTarget {
  return {
    id: { topic: topic.name, topicId: topic.id, partition },
    key: partitionKey(stateTopic.id, partition),
  };
}

export function targetsOf(subscription: Subscription): ShareTarget[] {
  return Array.from({ length: subscription.topic.partition_count }, (_, index) =>
    targetOf(subscription, index),
  );
}

/** An index of the subscriptions in this broker's metadata, which is built again at its first use after a change. */
export class Subscriptions {
  readonly #metadata: LocalMetadata;
  #byStateTopicId: Map<string, Subscription> | undefined;

  constructor(metadata: LocalMetadata) {
    this.#metadata = metadata;
    metadata.listen(() => {
      this.#byStateTopicId = undefined;
    });
  }

  all(): Iterable<Subscription> {
    return this.#index.values();
  }

  ofQueue(queue: QueueRecord): Subscription[] {
    const { image } = this.#metadata;
    const found = image.stateTopicsOf(queue).flatMap((stateTopic) => {
      const topic = image.sourceOf(stateTopic);
      return topic ? [{ queue, topic, stateTopic }] : [];
    });
    return found.sort((a, b) => (a.topic.name < b.topic.name ? -1 : 1));
  }

  /** Undefined unless the subscription exists, and has the key's partition. */
  find(key: PartitionKey): Subscription | undefined {
    const { topicId, partition } = splitPartitionKey(key);
    const subscription = this.#index.get(topicId);
    return subscription && partition < subscription.topic.partition_count ? subscription : undefined;
  }

  get #index(): Map<string, Subscription> {
    if (this.#byStateTopicId) return this.#byStateTopicId;
    const all = [...this.#metadata.image.queues.values()].flatMap((queue) => this.ofQueue(queue));
    const index = new Map(all.map((subscription) => [subscription.stateTopic.id, subscription]));
    this.#byStateTopicId = index;
    return index;
  }
}
