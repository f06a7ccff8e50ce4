// The decisions behind creating, altering and deleting a queue.

import {
  checkQueueConfig,
  checkQueueConfigKey,
  deadLetterTopicOf,
  decodesValues,
  resolveQueueConfig,
} from '@highwater/config';
import {
  type ClusterImage,
  KEYS,
  type QueueRecord,
  type QueueStart,
  replicaCountOf,
  type TopicRecord,
} from '@highwater/metadata';
import { HighwaterError, isInternalTopic, QUEUE_LIMITS, stateTopicName } from '@highwater/protocol';
import { type AlterQueueRequest, checkName, type DeleteQueueRequest, type TopicRef } from '@highwater/rpc';
import { checkHalfAreUp } from '../recovery/broker-quorum.ts';
import type { StoreTransaction, Unstamped } from '../store-transaction.ts';
import { findTopic } from '../topics/requests.ts';
import { checkRoomFor, putDeletion } from '../topics/topic-writes.ts';
import { checkNotCompacted, putReadAsJson } from './dead-letter-topics.ts';
import { putStateTopic } from './state-topics.ts';

const MAX_QUEUES = 10_000;
/** A queue's name is part of a key in the store, where it is percent-encoded. */
const MAX_ENCODED_NAME_LENGTH = 1000;
const OFFSET_RESET = 'share.auto.offset.reset';

type Queue = Unstamped<QueueRecord>;

/** The request, with the time and the source of ids that a pure decision cannot find by itself. */
export interface QueueChange extends AlterQueueRequest {
  readonly nowMs: number;
  newTopicId(): string;
}

export function alterQueue(image: ClusterImage, request: QueueChange, txn: StoreTransaction): void {
  const { name, newId } = request;
  checkQueueName(name);
  const existing = image.queues.get(name);
  // A deleted queue of this id marks a request that was repeated after its reply was lost.
  if (!existing && image.queueRecord(name)?.id === newId) return;
  if (!existing && image.queues.size >= MAX_QUEUES)
    throw new HighwaterError('POLICY_VIOLATION', `A cluster has at most ${MAX_QUEUES} queues.`);
  const queue = { name, id: existing?.id ?? newId, config: changedConfig(existing, request) };
  const read = existing ? image.topicsOf(existing) : [];
  const named = new Set(request.topics?.map((topic) => findSource(image, topic)));
  const added = [...named].filter((topic) => !read.includes(topic));
  checkTopics(image, queue, [...read, ...added]);
  const deadLetterTopic = deadLetterTopicOf(queue);
  if (!existing || deadLetterTopicOf(existing) !== deadLetterTopic) {
    checkCanExist(image, name, deadLetterTopic);
    checkNotCompacted(image, name, deadLetterTopic, request.compactsByDefault);
  }

  const isChanged = !existing || !haveSameEntries(existing.config, queue.config);
  if (isChanged || added.length > 0) checkHalfAreUp(image, 'A queue can be created or changed');
  if (isChanged) txn.put(KEYS.queue(name), { ...queue, ...txn.stamp });
  if ((isChanged || added.length > 0) && [...read, ...added].some(decodesValues))
    putReadAsJson(image, [queue], txn);
  if (!existing) txn.log('info', { queue: name }, 'queue created');
  const replicas = added.reduce(
    (sum, topic) => sum + topic.partition_count * replicaCountOf(image, topic),
    0,
  );
  if (replicas > 0) checkRoomFor(image, replicas);
  for (const topic of added) {
    const stateTopic = {
      name: stateTopicName(queue.id, topic.id),
      id: request.newTopicId(),
      partition_count: 0,
      queue_start: { position: startPosition(queue, request), partition_count: topic.partition_count },
      state_of: { queue: name, topic: topic.name },
    };
    putStateTopic(image, stateTopic, { source: topic }, txn);
    txn.log('info', { queue: name, topic: topic.name, stateTopic: stateTopic.name }, 'queue reads a topic');
  }
  if (request.validateOnly) txn.discard();
}

/** A queue that is gone, or whose name a later queue has, was deleted by an earlier copy of the request. */
export function deleteQueue(image: ClusterImage, request: DeleteQueueRequest, txn: StoreTransaction): void {
  const { name, id, stateTopicIds } = request;
  const queue = image.queues.get(name);
  if (queue?.id !== id) return;
  for (const stateTopic of image.stateTopicsOf(queue)) {
    if (stateTopicIds?.includes(stateTopic.id) !== false) putDeletion(image, stateTopic, txn);
  }
  if (stateTopicIds) return;
  txn.put(KEYS.queue(name), { name, id, config: {}, deleted: true, ...txn.stamp });
  txn.log('info', { queue: name }, 'queue deleted');
}

function checkQueueName(name: string): void {
  checkName('group', name);
  if (!/\p{Cs}/u.test(name) && encodeURIComponent(name).length <= MAX_ENCODED_NAME_LENGTH) return;
  throw new HighwaterError(
    'INVALID_GROUP_ID',
    `A queue's name must be valid Unicode, and have at most ${MAX_ENCODED_NAME_LENGTH} characters once it is percent-encoded.`,
  );
}

function changedConfig(existing: Queue | undefined, request: AlterQueueRequest): Queue['config'] {
  const { resetConfig = [], setConfig = {}, front } = request;
  const reset: readonly string[] | 'all' =
    resetConfig === 'all' ? 'all' : resetConfig.map(checkQueueConfigKey);
  const kept = Object.entries(existing?.config ?? {}).filter(
    ([key]) => reset !== 'all' && !reset.includes(key),
  );
  return {
    ...(!existing && front === 'http' && { [OFFSET_RESET]: 'earliest' }),
    ...Object.fromEntries(kept),
    ...checkQueueConfig(setConfig),
  };
}

function haveSameEntries(a: Queue['config'], b: Queue['config']): boolean {
  return Object.keys({ ...a, ...b }).every((key) => a[key] === b[key]);
}

function findSource(image: ClusterImage, topic: TopicRef): TopicRecord {
  if (!isInternalTopic(topic.name)) return findTopic(image, topic);
  throw new HighwaterError(
    'INVALID_TOPIC_EXCEPTION',
    `Topic "${topic.name}" is internal, so no queue can read it.`,
  );
}

function checkTopics(image: ClusterImage, queue: Queue, topics: readonly TopicRecord[]): void {
  if (topics.length > QUEUE_LIMITS.maxTopics)
    throw new HighwaterError('POLICY_VIOLATION', `A queue reads at most ${QUEUE_LIMITS.maxTopics} topics.`);
  const deadLetterTopic = deadLetterTopicOf(queue);
  // A set's iterator also visits what is added meanwhile, so this follows the letters through every other queue.
  const reached = new Set([deadLetterTopic]);
  for (const name of reached) {
    const topic = image.topics.get(name);
    for (const reader of topic ? image.queuesOf(topic) : [])
      if (reader.queue.id !== queue.id) reached.add(deadLetterTopicOf(reader.queue));
  }
  const looping = topics.find(({ name }) => reached.has(name));
  if (!looping) return;
  const how =
    looping.name === deadLetterTopic
      ? `cannot read "${deadLetterTopic}" and also send its dead letters there`
      : `cannot send its dead letters to "${deadLetterTopic}", from where other queues would pass them back to a topic that it reads`;
  throw new HighwaterError(
    'INVALID_CONFIG',
    `Queue "${queue.name}" ${how}, because they would go round for ever. Read them with another queue, or choose another dead-letter topic.`,
  );
}

/** Two topics cannot differ in letter case alone. The message does not name the other, which the caller may not see. */
function checkCanExist(image: ClusterImage, queueName: string, deadLetterTopic: string): void {
  if (image.topics.has(deadLetterTopic)) return;
  const others = [...image.queues.values()].filter(({ name }) => name !== queueName);
  const taken = [...image.topics.keys(), ...others.map(deadLetterTopicOf)];
  const lowerCase = deadLetterTopic.toLowerCase();
  if (!taken.some((name) => name !== deadLetterTopic && name.toLowerCase() === lowerCase)) return;
  throw new HighwaterError(
    'INVALID_CONFIG',
    `Queue "${queueName}" cannot send its dead letters to "${deadLetterTopic}", which differs only in letter case from another topic, or from another queue's dead-letter topic. Check the spelling, or choose another dead-letter topic.`,
  );
}

function startPosition({ config }: Queue, { front, nowMs }: QueueChange): QueueStart['position'] {
  if (config[OFFSET_RESET] === undefined && front === 'http') return 'earliest';
  const reset = resolveQueueConfig(config)[OFFSET_RESET];
  return typeof reset === 'string' ? reset : { timestampMs: Math.max(0, nowMs - reset.agoMs) };
}
