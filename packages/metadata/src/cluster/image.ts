import { parseStateTopicName, SYSTEM_TOPICS } from '@highwater/protocol';
import { setOrDelete } from '@highwater/runtime';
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
  readonly #queuesById = new Map<string, QueueRecord>();
  readonly #userTopics = new Map<string, TopicRecord>();
  readonly #userTopicsById = new Map<string, TopicRecord>();
  /** The state topics by their queue's id and then their topic's, and the other way round. */
  readonly #stateTopicsByQueue = new Map<string, Map<string, TopicRecord>>();
  readonly #stateTopicsBySource = new Map<string, Map<string, TopicRecord>>();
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

  /** The coordinator's topic does not count, since every cluster makes one by itself. The schema registry's does. */
  get hasUserData(): boolean {
    const coordinatorTopics = this.#topics.has(COORDINATOR_TOPIC) ? 1 : 0;
    return this.#users.size + this.#queues.size > 0 || this.#topics.size > coordinatorTopics;
  }

  get userTopics(): TopicRecord[] {
    return [...this.#userTopics.values()];
  }

  userTopicById(id: string): TopicRecord | undefined {
    return this.#userTopicsById.get(id);
  }

  queueById(id: string): QueueRecord | undefined {
    return this.#queuesById.get(id);
  }

  /** The last queue of this name, even if it was deleted. */
  queueRecord(name: string): QueueRecord | undefined {
    return this.#records.get(KEYS.queue(name)) as QueueRecord | undefined;
  }

  /** The topic that holds the queue's delivery state for `topic`, if the queue reads it. */
  stateTopicOf(queue: QueueRecord, topic: TopicRecord): TopicRecord | undefined {
    return this.#stateTopicsByQueue.get(queue.id)?.get(topic.id);
  }

  /** The queue's state topics: one for each topic that it reads. */
  stateTopicsOf(queue: QueueRecord): TopicRecord[] {
    return [...(this.#stateTopicsByQueue.get(queue.id)?.values() ?? [])];
  }

  /** The state topics that follow the topic: one for each queue that reads it. */
  stateTopicsFor(topic: Pick<TopicRecord, 'id'>): TopicRecord[] {
    return [...(this.#stateTopicsBySource.get(topic.id)?.values() ?? [])];
  }

  /** The topic that a state topic follows. */
  sourceOf(stateTopic: Pick<TopicRecord, 'name'>): TopicRecord | undefined {
    const ids = parseStateTopicName(stateTopic.name);
    return ids && this.#userTopicsById.get(ids.topicId);
  }

  /** The topics that the queue reads. */
  topicsOf(queue: QueueRecord): TopicRecord[] {
    return this.stateTopicsOf(queue).flatMap((stateTopic) => this.sourceOf(stateTopic) ?? []);
  }

  /** Each queue that reads the topic, with their state topic. */
  queuesOf(topic: Pick<TopicRecord, 'id'>): { queue: QueueRecord; stateTopic: TopicRecord }[] {
    return [...(this.#stateTopicsBySource.get(topic.id) ?? [])].flatMap(([queueId, stateTopic]) => {
      const queue = this.#queuesById.get(queueId);
      return queue ? [{ queue, stateTopic }] : [];
    });
  }

  partition(topic: Pick<TopicRecord, 'name' | 'id'>, partition: number): PartitionState | undefined {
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
      setOrDelete(this.#records, key, record);
      this.#index(parsed, record);
    }
  }

  #index(key: StampedKey, record: Stamp | undefined): void {
    if (key.kind === 'broker' || key.kind === 'broker-policy') this.#indexBroker(key.id);
    else if (key.kind === 'topic') this.#indexTopic(key.topic, record as TopicRecord);
    else if (key.kind === 'deletion') setOrDelete(this.#deletions, key.topicId, record as DeletionRecord);
    else if (key.kind === 'user') setOrDelete(this.#users, key.name, record as UserRecord);
    else if (key.kind === 'queue') this.#indexQueue(key.name, record as QueueRecord);
    else if (key.kind === 'partition') {
      const before = this.#partitions.get(key.topic)?.get(key.partition);
      this.#replicaCount += sizeOf(record as PartitionState) - sizeOf(before);
      putNested(this.#partitions, key.topic, key.partition, record as PartitionState);
    }
  }

  #indexTopic(name: string, topic: TopicRecord | undefined): void {
    const ids = parseStateTopicName(name);
    if (ids) {
      putNested(this.#stateTopicsByQueue, ids.queueId, ids.topicId, topic);
      putNested(this.#stateTopicsBySource, ids.topicId, ids.queueId, topic);
    } else if (!SYSTEM_TOPICS.includes(name)) putNamed(this.#userTopics, this.#userTopicsById, name, topic);
    setOrDelete(this.#topics, name, topic);
  }

  #indexQueue(name: string, queue: QueueRecord | undefined): void {
    putNamed(this.#queues, this.#queuesById, name, queue?.deleted ? undefined : queue);
  }

  #indexBroker(id: number): void {
    setOrDelete(this.#brokerPolicies, id, this.#records.get(KEYS.brokerPolicy(id)) as BrokerPolicy);
    const record = this.brokerModeOf(id) === 'removed' ? undefined : this.#records.get(KEYS.broker(id));
    setOrDelete(this.#brokers, id, record as BrokerRecord);
  }
}

function sizeOf(state: PartitionState | undefined): number {
  return state ? placementOf(state).length : 0;
}

function putNested<Key, Value>(
  maps: Map<string, Map<Key, Value>>,
  outer: string,
  inner: Key,
  value: Value | undefined,
): void {
  const map = maps.get(outer) ?? new Map<Key, Value>();
  setOrDelete(map, inner, value);
  setOrDelete(maps, outer, map.size > 0 ? map : undefined);
}

function putNamed<Value extends { readonly id: string }>(
  byName: Map<string, Value>,
  byId: Map<string, Value>,
  name: string,
  value: Value | undefined,
): void {
  const before = byName.get(name);
  if (before) byId.delete(before.id);
  if (value) byId.set(value.id, value);
  setOrDelete(byName, name, value);
}
