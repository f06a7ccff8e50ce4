import { checkQueueConfig, checkQueueConfigKey } from '@highwater/config';
import type { QueueRecord, TopicRecord } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import { AlterQueue, type AlterQueueRequest, type ChangeReply, checkName, DeleteQueue } from '@highwater/rpc';
import { getOrInsert } from '@highwater/runtime';
import type { QueueAlteration } from '../api.ts';
import type { Subscription } from '../subscriptions.ts';
import { describeQueue } from './describe.ts';
import { type ForwardingContext, unknownQueue } from './leaders.ts';

/** Forwards changes to queues to the controller, and waits until this broker's metadata shows them. */
export class QueueAdmin {
  readonly #context: ForwardingContext;
  /** The workers of a new queue arrive together, and share one call. */
  readonly #subscribing = new Map<string, Promise<QueueRecord>>();

  constructor(context: ForwardingContext) {
    this.#context = context;
  }

  find(name: string): QueueRecord {
    const queue = this.#context.metadata.image.queues.get(name);
    if (!queue) throw unknownQueue(name);
    return queue;
  }

  /** Refuses a topic that the queue does not read, since its name is most likely misspelt. */
  findSubscription(name: string, topicName: string): Subscription {
    const all = this.#context.subscriptions.ofQueue(this.find(name));
    const subscription = all.find(({ topic }) => topic.name === topicName);
    if (subscription) return subscription;
    throw new HighwaterError(
      'UNKNOWN_TOPIC_OR_PARTITION',
      `Queue ${JSON.stringify(name)} does not read topic ${JSON.stringify(topicName)}.`,
    );
  }

  /** The queue, if it exists and reads all of the topics. */
  findSubscribed(name: string, topics: readonly TopicRecord[]): QueueRecord | undefined {
    const { image } = this.#context.metadata;
    const queue = image.queues.get(name);
    return queue && topics.every((topic) => image.stateTopicOf(queue, topic)) ? queue : undefined;
  }

  /** Subscribes for an HTTP worker. It also waits for the leaders, so that the first receive sees every partition. */
  start(name: string, topics: readonly TopicRecord[]): Promise<QueueRecord> {
    return this.subscribe(name, topics, 'http', (queue) => describeQueue(this.#context, queue));
  }

  subscribe(
    name: string,
    topics: readonly TopicRecord[],
    front: AlterQueueRequest['front'],
    afterwards?: (queue: QueueRecord) => Promise<unknown>,
  ): Promise<QueueRecord> {
    const key = JSON.stringify([name, front, topics.map(({ id }) => id)]);
    const subscribe = async (): Promise<QueueRecord> => {
      await this.alter(name, front, {}, topics);
      const queue = this.findSubscribed(name, topics);
      if (!queue)
        throw new HighwaterError(
          'BROKER_NOT_AVAILABLE',
          'The queue or one of its topics was deleted just now.',
        );
      await afterwards?.(queue);
      return queue;
    };
    return getOrInsert(this.#subscribing, key, () =>
      subscribe().finally(() => this.#subscribing.delete(key)),
    );
  }

  async alter(
    name: string,
    front: AlterQueueRequest['front'],
    { setConfig = {}, resetConfig = [], validateOnly }: QueueAlteration,
    topics: readonly TopicRecord[] = [],
  ): Promise<void> {
    const { config, controller, random } = this.#context;
    checkName('queue', name);
    const request = {
      name,
      newId: random.id(),
      front,
      setConfig: checkQueueConfig(setConfig),
      resetConfig: resetConfig === 'all' ? resetConfig : resetConfig.map(checkQueueConfigKey),
      topics: topics.map(({ name, id }) => ({ name, id })),
      validateOnly,
      compactsByDefault: config['log.cleanup.policy'].includes('compact'),
    };
    await this.#await(await controller.call(AlterQueue, request));
  }

  /** With `topics`, the queue stays, and only forgets those. */
  async delete(name: string, topics?: readonly TopicRecord[]): Promise<void> {
    const { controller, metadata } = this.#context;
    const queue = this.find(name);
    const stateTopicIds = topics?.flatMap((topic) => metadata.image.stateTopicOf(queue, topic)?.id ?? []);
    await this.#await(await controller.call(DeleteQueue, { name, id: queue.id, stateTopicIds }));
  }

  #await({ stamp }: ChangeReply): Promise<void> {
    return this.#context.metadata.awaitChange(stamp, {
      timeoutMessage: 'The change was made, but this broker cannot read it from the metadata store.',
    });
  }
}
