import type { PartitionState, TopicRecord } from '@highwater/metadata';
import { checkTopicName, type Failure, HighwaterError, isInternalTopic } from '@highwater/protocol';
import { type CallOptions, partitionKey, type Route } from '@highwater/rpc';
import { groupBy } from '@highwater/runtime';
import type { PartitionId } from '@highwater/storage';
import type { BrokerContext } from '../context.ts';
import type { LocalMetadata } from '../membership/local-metadata.ts';
import { describeOffline, describeUnrestored } from './outages.ts';
import { ReadLimiter } from './read/read-limiter.ts';
import { SharedReads } from './read/shared-reads.ts';

/** When the metadata says that a request cannot succeed, the request still waits this long in case the metadata is about to change. */
export const HOPELESS_GRACE_MS = 1000;

export const ELECTING: Failure = {
  code: 'LEADER_NOT_AVAILABLE',
  message: 'The partition is electing a leader.',
};

const FIRST_RETRY_DELAY_MS = 2;
const MAX_RETRY_DELAY_MS = 100;

export function checkUserTopicName(name: string): void {
  checkTopicName(name);
  if (!isInternalTopic(name.toLowerCase())) return;
  throw new HighwaterError(
    'INVALID_TOPIC_EXCEPTION',
    `Topic "${name}" is internal, and can only be described.`,
  );
}

export function unknownTopic(name: string): HighwaterError {
  return new HighwaterError('UNKNOWN_TOPIC_OR_PARTITION', `Topic "${name}" does not exist.`);
}

export function unheardTopic(name: string): HighwaterError {
  return new HighwaterError(
    'BROKER_NOT_AVAILABLE',
    `This broker has not heard of topic "${name}" yet. Try again, or try another broker.`,
  );
}

export function unknownPartition(topic: string, partition: number, partitionCount: number): Failure {
  const message = `Topic "${topic}" has partitions 0 to ${partitionCount - 1}, and no partition ${partition}.`;
  return { code: 'UNKNOWN_TOPIC_OR_PARTITION', message };
}

/** Finds partitions' leaders, for requests that this broker answers on behalf of the cluster. */
export class Router {
  readonly metadata: LocalMetadata;
  readonly #readLimiter: ReadLimiter;
  /** Partitions below min ISR get their own limiter, so that their slow reads cannot starve others. */
  readonly #underMinIsrLimiter: ReadLimiter;
  readonly #sharedReads: SharedReads;
  readonly #context: BrokerContext;

  constructor(context: BrokerContext, metadata: LocalMetadata) {
    this.#context = context;
    this.metadata = metadata;
    this.#sharedReads = new SharedReads(context.clock);
    this.#readLimiter = new ReadLimiter(context.clock, context.config['request.timeout.ms']);
    this.#underMinIsrLimiter = new ReadLimiter(context.clock, context.config['request.timeout.ms']);
  }

  /** Finds a user's topic. Internal topics are hidden. */
  findTopic(name: string): TopicRecord | undefined {
    return isInternalTopic(name) ? undefined : this.metadata.image.topics.get(name);
  }

  topic(name: string, id?: string): TopicRecord {
    const topic = this.findTopic(name);
    if (topic && topic.id === (id ?? topic.id)) return topic;
    checkUserTopicName(name);
    if (id !== undefined && this.metadata.image.deletions.has(id))
      throw new HighwaterError(
        'UNKNOWN_TOPIC_ID',
        `Topic "${name}" was deleted, and its offsets mean nothing in a new topic of that name.`,
      );
    if (!topic) throw unknownTopic(name);
    throw new HighwaterError(
      'UNKNOWN_TOPIC_OR_PARTITION',
      `Topic "${name}" has the id ${topic.id}, not the one given.`,
    );
  }

  /** Whether this broker knows that the topic exists, or that it was deleted. */
  hasHeardOf(name: string, id: string): boolean {
    return this.findTopic(name)?.id === id || this.metadata.image.deletions.has(id);
  }

  stateOf(id: PartitionId): PartitionState | undefined {
    const { image } = this.metadata;
    const topic = image.topics.get(id.topic);
    return topic?.id === id.topicId ? image.partition(topic, id.partition) : undefined;
  }

  /** Partitions with no leader are grouped under null. */
  groupByLeader<Item extends { readonly id: PartitionId }>(
    items: readonly Item[],
  ): Map<number | null, Item[]> {
    return groupBy(items, ({ id }) => this.stateOf(id)?.leader ?? null);
  }

  /** Why the partition cannot serve until an operator acts or a broker returns. Undefined if a short wait may help. */
  whyHopeless(id: PartitionId, needsMinimum: boolean): Failure | undefined {
    const { image } = this.metadata;
    if (image.topics.get(id.topic)?.id !== id.topicId) return unknownTopic(id.topic);
    const state = this.stateOf(id);
    if (!state) return undefined;
    const name = `Partition ${id.topic}-${id.partition}`;
    const frozen = describeUnrestored(this.metadata, state);
    if (frozen)
      return {
        code: 'LEADER_NOT_AVAILABLE',
        message: `${name} cannot change its leader or its ISR. ${frozen.reason}`,
      };
    if (state.leader === null) {
      const { waitingFor, reason } = describeOffline(image, state);
      const isElecting =
        state.fault === undefined &&
        (waitingFor.length === 0 || waitingFor.some((broker) => image.isLive(broker)));
      return isElecting
        ? undefined
        : { code: 'LEADER_NOT_AVAILABLE', message: `${name} has no leader. ${reason}` };
    }
    if (!needsMinimum || state.isr.length >= state.min_isr) return undefined;
    const down = state.replicas.filter((broker) => !image.isLive(broker));
    // A replica on a new disk may have to wait for those that are down.
    const ready = state.replicas.filter(
      (broker) => image.isLive(broker) && !image.isOnNewDisk(state, broker),
    );
    if (down.length === 0 || ready.length >= state.min_isr) return undefined;
    const message = `${name} needs ${state.min_isr} replicas in sync (min.insync.replicas) and has ${state.isr.length}. Start broker ${down.join(' or ')}.`;
    return { code: 'NOT_ENOUGH_REPLICAS', message };
  }

  async call<Request extends object, Reply extends object>(
    brokerId: number,
    route: Route<Request, Reply>,
    request: Request,
    options: CallOptions,
  ): Promise<Reply> {
    const broker = this.metadata.image.brokers.get(brokerId);
    if (!broker) throw new HighwaterError('BROKER_NOT_AVAILABLE', `Broker ${brokerId} is not registered.`);
    return this.#context.transport.call(broker.address, route, request, options).catch((error: unknown) => {
      // The secret differs for a moment when it is replaced, which is no fault of the client's.
      if (!(error instanceof HighwaterError) || error.code !== 'CLUSTER_AUTHORIZATION_FAILED') throw error;
      throw new HighwaterError('BROKER_NOT_AVAILABLE', `Broker ${brokerId} refused a call. ${error.message}`);
    });
  }

  /** Awaits the work, but resolves to undefined as soon as the leader epoch changes, since a frozen leader would never answer. */
  whileLeads<Result>(
    id: PartitionId,
    state: PartitionState,
    work: Promise<Result>,
  ): Promise<Result | undefined> {
    return new Promise((resolve, reject) => {
      const stopListening = this.metadata.listen(() => {
        if (this.stateOf(id)?.leader_epoch === state.leader_epoch) return;
        stopListening();
        resolve(undefined);
      });
      work.finally(stopListening).then(resolve, reject);
    });
  }

  /**
   * Runs a read at the partition's leader once the limiter has a slot. Equal requests that wait together share one read,
   * so callers must not change the result. Resolves to undefined if the leader epoch changes.
   */
  readAtLeader<Request extends object, Result>(
    id: PartitionId,
    state: PartitionState,
    request: Request,
    read: (request: Request & { readerCount: number }) => Promise<Result>,
  ): Promise<Result | undefined> {
    const readIfSameLeader = async (readerCount: number): Promise<Result | undefined> =>
      this.stateOf(id)?.leader_epoch === state.leader_epoch
        ? this.whileLeads(id, state, read({ ...request, readerCount }))
        : undefined;
    const limiter = state.isr.length < state.min_isr ? this.#underMinIsrLimiter : this.#readLimiter;
    const ownLimit = this.metadata.image.topics.get(id.topic)?.config['max.message.bytes'];
    const maxBatchBytes = Number(ownLimit ?? this.#context.config['message.max.bytes']);
    const key = partitionKey(id.topicId, id.partition);
    return this.#sharedReads.run(
      JSON.stringify([state.leader_epoch, request]),
      (work) => limiter.run(state.leader ?? -1, key, maxBatchBytes, work),
      readIfSameLeader,
    );
  }

  /** Waits before a retry, for longer with each attempt. The wait ends early when the metadata changes. */
  backOff(attempt: number, signal?: AbortSignal): Promise<void> {
    return this.metadata.changed.wait(
      Math.min(MAX_RETRY_DELAY_MS, FIRST_RETRY_DELAY_MS * 2 ** attempt),
      signal,
    );
  }
}
