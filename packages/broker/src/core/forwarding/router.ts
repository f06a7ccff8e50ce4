import { COORDINATOR_TOPIC, type PartitionState, type TopicRecord } from '@highwater/metadata';
import { checkTopicName, type Failure, HighwaterError } from '@highwater/protocol';
import { type CallOptions, partitionKey, type Route } from '@highwater/rpc';
import type { PartitionId } from '@highwater/storage';
import type { BrokerContext } from '../context.ts';
import type { LocalMetadata } from '../membership/local-metadata.ts';
import { describeOffline, describeUnrestored } from './outages.ts';
import { ReadTurns } from './read/read-turns.ts';
import { SharedReads } from './read/shared-reads.ts';

/** How long a request outwaits metadata that says it cannot succeed, in case that is about to change. */
export const HOPELESS_GRACE_MS = 1000;

export const ELECTING: Failure = {
  code: 'LEADER_NOT_AVAILABLE',
  message: 'The partition is electing a leader.',
};

const FIRST_RETRY_DELAY_MS = 2;
const MAX_RETRY_DELAY_MS = 100;

export function checkUserTopicName(name: string): void {
  checkTopicName(name);
  if (name.toLowerCase() !== COORDINATOR_TOPIC) return;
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

export function unknownPartition(topic: string, partition: number, partitionCount: number): string {
  return `Topic "${topic}" has partitions 0 to ${partitionCount - 1}, and no partition ${partition}.`;
}

/** Finds partitions' leaders, for requests that this broker answers on behalf of the cluster. */
export class Router {
  readonly metadata: LocalMetadata;
  readonly #readTurns: ReadTurns;
  /** Apart, since a read of such a partition may spend its turn waiting for replicas. */
  readonly #belowMinimumTurns: ReadTurns;
  readonly #sharedReads: SharedReads;
  readonly #context: BrokerContext;

  constructor(context: BrokerContext, metadata: LocalMetadata) {
    this.#context = context;
    this.metadata = metadata;
    this.#sharedReads = new SharedReads(context.clock);
    this.#readTurns = new ReadTurns(context.clock, context.config['request.timeout.ms']);
    this.#belowMinimumTurns = new ReadTurns(context.clock, context.config['request.timeout.ms']);
  }

  /** One that clients may use. */
  findTopic(name: string): TopicRecord | undefined {
    return name === COORDINATOR_TOPIC ? undefined : this.metadata.image.topics.get(name);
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

  /** Those with no leader come under null. */
  groupByLeader<Item extends { readonly id: PartitionId }>(
    items: readonly Item[],
  ): Map<number | null, Item[]> {
    const groups = new Map<number | null, Item[]>();
    for (const item of items) {
      const leader = this.stateOf(item.id)?.leader ?? null;
      const group = groups.get(leader);
      if (group) group.push(item);
      else groups.set(leader, [item]);
    }
    return groups;
  }

  /** Why waiting for this partition is of no use until an operator acts or a broker returns. */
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

  /** Gives undefined once the partition has moved to another leader epoch, as a frozen leader would not answer. */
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
   * Runs a read at the partition's leader in its turn, and once for equal requests that wait together, so callers
   * must not change the result. Gives undefined as `whileLeads` does.
   */
  readInTurn<Request extends object, Result>(
    id: PartitionId,
    state: PartitionState,
    request: Request,
    read: (request: Request & { readerCount: number }) => Promise<Result>,
  ): Promise<Result | undefined> {
    const readIfLed = async (readerCount: number): Promise<Result | undefined> =>
      this.stateOf(id)?.leader_epoch === state.leader_epoch
        ? this.whileLeads(id, state, read({ ...request, readerCount }))
        : undefined;
    const turns = state.isr.length < state.min_isr ? this.#belowMinimumTurns : this.#readTurns;
    const ownLimit = this.metadata.image.topics.get(id.topic)?.config['max.message.bytes'];
    const maxBatchBytes = Number(ownLimit ?? this.#context.config['message.max.bytes']);
    const key = partitionKey(id.topicId, id.partition);
    return this.#sharedReads.run(
      JSON.stringify([state.leader_epoch, request]),
      (work) => turns.run(state.leader ?? -1, key, maxBatchBytes, work),
      readIfLed,
    );
  }

  /** Ends early when the metadata changes. */
  backOff(attempt: number, signal?: AbortSignal): Promise<void> {
    return this.metadata.changed.wait(
      Math.min(MAX_RETRY_DELAY_MS, FIRST_RETRY_DELAY_MS * 2 ** attempt),
      signal,
    );
  }
}
