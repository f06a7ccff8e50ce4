import { parseStateTopicName, stateTopicName } from '@highwater/protocol';
import type { Change } from '../store/contract.ts';
import { epochOf } from './directory-history.ts';
import { KEYS, parseStampedKey, type StampedKey } from './keys.ts';
import { placementOf } from './moves.ts';
import type { QueueRecord } from './queue-record.ts';
import {
  type BrokerMode,
  type BrokerPolicy,
  type BrokerRecord,
  COORDINATOR_TOPIC,
  type DeletionRecord,
  type DirectoryRecord,
  type PartitionState,
  type Stamp,
  type TopicRecord,
} from './records.ts';
import type { UserRecord } from './user-record.ts';

/**
 * The cluster's brokers, topics, partitions and users, as of the changes applied so far. Kafka's counterpart is
 * `MetadataImage`, but this one changes in place.
 */
export class ClusterImage {
  readonly #records = new Map<string, Stamp>();
  readonly #brokers = new Map<number, BrokerRecord>();
  readonly #brokerPolicies = new Map<number, BrokerPolicy>();
  readonly #topics = new Map<string, TopicRecord>();
  readonly #partitions = new Map<string, Map<number, PartitionState>>();
  readonly #deletions = new Map<string, DeletionRecord>();
  readonly #users = new Map<string, UserRecord>();
  readonly #queues = new Map<string, QueueRecord>();
  #replicaCount = 0;

  /** Every stamped record, by its key. */
  readonly records: ReadonlyMap<string, Stamp> = this.#records;
  /** The registered brokers, without those that were removed. */
  readonly brokers: ReadonlyMap<number, BrokerRecord> = this.#brokers;
  readonly brokerPolicies: ReadonlyMap<number, BrokerPolicy> = this.#brokerPolicies;
  readonly topics: ReadonlyMap<string, TopicRecord> = this.#topics;
  /** The deleted topics, by topic id. */
  readonly deletions: ReadonlyMap<string, DeletionRecord> = this.#deletions;
  readonly users: ReadonlyMap<string, UserRecord> = this.#users;
  /** The queues by name, without those that were deleted. */
  readonly queues: ReadonlyMap<string, QueueRecord> = this.#queues;

  /** The brokers that may be given new replicas, whether or not they are up. */
  get activeBrokers(): BrokerRecord[] {
    return [...this.#brokers.values()].filter(({ id }) => this.brokerModeOf(id) === 'active');
  }

  /** How many replicas all partitions will have once their moves are done. */
  get replicaCount(): number {
    return this.#replicaCount;
  }

  get hasUserData(): boolean {
    return this.#users.size > 0 || this.#topics.size > (this.#topics.has(COORDINATOR_TOPIC) ? 1 : 0);
  }

  get userTopics(): TopicRecord[] {
    return [...this.#topics.values()].filter(
      ({ name }) => name !== COORDINATOR_TOPIC && !parseStateTopicName(name),
    );
  }

  /** The topic that holds the queue's delivery state for `topic`, if the queue reads it. */
  stateTopicOf(queue: QueueRecord, topic: TopicRecord): TopicRecord | undefined {
    return this.#topics.get(stateTopicName(queue.id, topic.id));
  }

  /** The topics that the queue reads. */
  topicsOf(queue: QueueRecord): TopicRecord[] {
    return [...this.#topics.values()].filter((topic) => this.stateTopicOf(queue, topic));
  }

  /** Each queue that reads the topic, with their state topic. */
  queuesOf(topic: TopicRecord): { queue: QueueRecord; stateTopic: TopicRecord }[] {
    return [...this.#queues.values()].flatMap((queue) => {
      const stateTopic = this.stateTopicOf(queue, topic);
      return stateTopic ? [{ queue, stateTopic }] : [];
    });
  }

  partition(topic: TopicRecord, partition: number): PartitionState | undefined {
    const state = this.#partitions.get(topic.name)?.get(partition);
    return state?.topic_id === topic.id ? state : undefined;
  }

  *partitionsOf(topic: TopicRecord): Generator<[partition: number, state: PartitionState]> {
    for (const entry of this.#partitions.get(topic.name) ?? []) {
      if (entry[1].topic_id === topic.id) yield entry;
    }
  }

  brokerModeOf(brokerId: number): BrokerMode {
    return this.#brokerPolicies.get(brokerId)?.standing ?? 'active';
  }

  isLive(brokerId: number): boolean {
    return this.#brokers.get(brokerId)?.live === true;
  }

  directory(id: string): DirectoryRecord | undefined {
    return this.#records.get(KEYS.directory(id)) as DirectoryRecord | undefined;
  }

  directoryEpoch(id: string): number {
    return epochOf(this.directory(id)?.history ?? []);
  }

  /** Whether the broker has registered with another log directory than the one that the partition's state names. */
  isOnNewDisk({ replicas, directories }: PartitionState, brokerId: number): boolean {
    return this.brokers.get(brokerId)?.directory_id !== directories[replicas.indexOf(brokerId)];
  }

  /** Applies changes from the store, and ignores the keys that do not hold stamped records. */
  apply(changes: Iterable<Change>): void {
    for (const [key, value] of changes) {
      const parsed = parseStampedKey(key);
      if (!parsed) continue;
      const record = value === null ? undefined : (JSON.parse(value) as Stamp);
      put(this.#records, key, record);
      this.#index(parsed, record);
    }
  }

  #index(key: StampedKey, record: Stamp | undefined): void {
    if (key.kind === 'broker' || key.kind === 'broker-policy') this.#indexBroker(key.id);
    else if (key.kind === 'topic') put(this.#topics, key.topic, record as TopicRecord);
    else if (key.kind === 'deletion') put(this.#deletions, key.topicId, record as DeletionRecord);
    else if (key.kind === 'user') put(this.#users, key.name, record as UserRecord);
    else if (key.kind === 'queue') {
      const queue = record as QueueRecord | undefined;
      put(this.#queues, key.name, queue?.deleted ? undefined : queue);
    } else if (key.kind === 'partition') {
      const states = this.#partitions.get(key.topic) ?? new Map<number, PartitionState>();
      this.#replicaCount += sizeOf(record as PartitionState) - sizeOf(states.get(key.partition));
      put(states, key.partition, record as PartitionState);
      put(this.#partitions, key.topic, states.size > 0 ? states : undefined);
    }
  }

  #indexBroker(id: number): void {
    put(this.#brokerPolicies, id, this.#records.get(KEYS.brokerPolicy(id)) as BrokerPolicy);
    const record = this.brokerModeOf(id) === 'removed' ? undefined : this.#records.get(KEYS.broker(id));
    put(this.#brokers, id, record as BrokerRecord);
  }
}

function sizeOf(state: PartitionState | undefined): number {
  return state ? placementOf(state).length : 0;
}

function put<Key, Value>(map: Map<Key, Value>, key: Key, value: Value | undefined): void {
  if (value === undefined) map.delete(key);
  else map.set(key, value);
}
