import { brokersOf, COORDINATOR_TOPIC, type PartitionState, type TopicRecord } from '@highwater/metadata';
import { checkTopicName, type Failure, HighwaterError } from '@highwater/protocol';
import { type CallOptions, partitionKey, type Route } from '@highwater/service';
import type { PartitionId } from '@highwater/storage';
import type { BrokerContext } from '../context.ts';
import type { LocalMetadata } from '../membership/local-metadata.ts';
import { ReadTurns } from './read/read-turns.ts';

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
  readonly #context: BrokerContext;

  constructor(context: BrokerContext, metadata: LocalMetadata) {
    this.#context = context;
    this.metadata = metadata;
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

  /** For a partition with no leader: whom it waits for, and why. */
  describeOffline(state: PartitionState): { waitingFor: number[]; reason: string } {
    const all = [...state.isr, ...state.eligible];
    const down = all.filter((id) => !this.metadata.image.isLive(id));
    // With a fault, the claimants that are running are not enough.
    const claims = state.fault !== undefined && down.length > 0 ? down : all;
    const waitingFor =
      claims.length > 0 ? claims : state.replicas.filter((id) => !this.metadata.image.isLive(id));
    const reasons = state.fault === undefined ? [] : [state.fault];
    if (claims.length > 0)
      reasons.push(`It waits for broker ${claims.join(' or ')}, as no other is sure to hold every record.`);
    else if (waitingFor.length > 0)
      reasons.push(
        `No replica is sure to hold every record, so it waits for broker ${waitingFor.join(' and ')} to compare logs.`,
      );
    return { waitingFor, reason: reasons.join(' ') || 'Its replicas are comparing logs.' };
  }

  /** For a partition that needs a decision, which a new generation may not make until more replicas have reported. */
  describeFrozen(state: PartitionState): { waitingFor: number[]; reason: string } | undefined {
    const { image, promise, header } = this.metadata;
    if (state.generation === promise?.number || header.generation?.id !== promise?.id) return undefined;
    const down = (ids: Iterable<number>): number[] => [...new Set(ids)].filter((id) => !image.isLive(id));
    let waitingFor = down([...state.replicas, ...(state.joint?.replicas ?? [])]);
    // A replica on a new disk cannot say whether the partition has moved.
    if (waitingFor.length === 0 && state.replicas.some((id) => image.isOnNewDisk(state, id)))
      waitingFor = down(header.generation?.settled ? brokersOf(state) : image.brokers.keys());
    const isLed = image.brokers.get(state.leader ?? -1)?.incarnation === state.leader_incarnation;
    if (waitingFor.length === 0 || (isLed && state.isr.every((id) => image.isLive(id)))) return undefined;
    const reason = `The metadata store may have lost changes, so it waits for broker ${waitingFor.join(' or ')}, which may know of them.`;
    return { waitingFor, reason };
  }

  /** Why waiting for this partition is of no use until an operator acts or a broker returns. */
  whyHopeless(id: PartitionId, needsMinimum: boolean): Failure | undefined {
    const { image } = this.metadata;
    if (image.topics.get(id.topic)?.id !== id.topicId) return unknownTopic(id.topic);
    const state = this.stateOf(id);
    if (!state) return undefined;
    const name = `Partition ${id.topic}-${id.partition}`;
    const frozen = this.describeFrozen(state);
    if (frozen)
      return {
        code: 'LEADER_NOT_AVAILABLE',
        message: `${name} cannot change its leader or its ISR. ${frozen.reason}`,
      };
    if (state.leader === null) {
      const { waitingFor, reason } = this.describeOffline(state);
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

  /** Runs a read at the partition's leader in its turn. Gives undefined as `whileLeads` does. */
  readInTurn<Result>(
    id: PartitionId,
    state: PartitionState,
    read: () => Promise<Result>,
  ): Promise<Result | undefined> {
    const readIfLed = async (): Promise<Result | undefined> =>
      this.stateOf(id)?.leader_epoch === state.leader_epoch ? this.whileLeads(id, state, read()) : undefined;
    const turns = state.isr.length < state.min_isr ? this.#belowMinimumTurns : this.#readTurns;
    const ownLimit = this.metadata.image.topics.get(id.topic)?.config['max.message.bytes'];
    const maxBatchBytes = Number(ownLimit ?? this.#context.config['message.max.bytes']);
    return turns.run(state.leader ?? -1, partitionKey(id.topicId, id.partition), maxBatchBytes, readIfLed);
  }

  /** Ends early when the metadata changes. */
  backOff(attempt: number, signal?: AbortSignal): Promise<void> {
    return this.metadata.changed.wait(
      Math.min(MAX_RETRY_DELAY_MS, FIRST_RETRY_DELAY_MS * 2 ** attempt),
      signal,
    );
  }
}
