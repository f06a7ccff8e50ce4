// The settings of dead-letter topics. They keep every dead letter, and keep those of a topic with a schema readable as JSON.

import { deadLetterTopicOf, decodesValues, SCHEMA_VALIDATION_KEY } from '@highwater/config';
import type { ClusterImage, QueueRecord, TopicRecord } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import type { StoreTransaction } from '../store-transaction.ts';

type Config = TopicRecord['config'];

const POLICY = 'cleanup.policy';
const KEEP_EVERYTHING: Config = { [POLICY]: 'delete', 'retention.ms': '-1', 'retention.bytes': '-1' };
/** Keeps the dead letters of a topic with a schema readable as JSON, also once their queue is gone. */
const READ_AS_JSON: Config = { [SCHEMA_VALIDATION_KEY]: 'false' };
const WHY = 'Compaction would remove all but the last dead letter of each key.';

/** A queue's dead-letter topic keeps everything unless the request says otherwise, whoever creates it. */
export function newTopicConfig(image: ClusterImage, name: string, config: Config): Config {
  if (queuesOf(image, name).length === 0) return config;
  const hasSchemas = deadLetterTopicsWithSchemas(image).has(name);
  return checked(name, { ...KEEP_EVERYTHING, ...(hasSchemas && READ_AS_JSON), ...config });
}

/**
 * For a change after which these queues read a topic with a schema. Their dead-letter topics get the setting that a new
 * one would, and so do those of the queues that read these. A topic that had such a source before is left alone, since
 * only a user can have removed its setting.
 */
export function putReadAsJson(
  image: ClusterImage,
  queues: readonly Pick<QueueRecord, 'name' | 'config'>[],
  txn: StoreTransaction,
): void {
  const hadSchemas = deadLetterTopicsWithSchemas(image);
  const names = new Set(queues.map(deadLetterTopicOf));
  for (const name of names) {
    const topic = image.topics.get(name);
    if (!topic || decodesValues(topic) || hadSchemas.has(name)) continue;
    txn.putTopic({ ...topic, config: { ...topic.config, ...READ_AS_JSON } });
    txn.log('info', { topic: name }, 'dead-letter topic is read as JSON');
    for (const { queue } of image.queuesOf(topic)) names.add(deadLetterTopicOf(queue));
  }
}

/** A dead-letter topic's policy is never reset, since the brokers' default may be to compact. */
export function alteredTopicConfig(image: ClusterImage, existing: TopicRecord, config: Config): Config {
  if (config[POLICY] === existing.config[POLICY] || queuesOf(image, existing.name).length === 0)
    return config;
  return checked(existing.name, { [POLICY]: 'delete', ...config });
}

export function checkNotCompacted(
  image: ClusterImage,
  queueName: string,
  deadLetterTopic: string,
  compactsByDefault = false,
): void {
  const topic = image.topics.get(deadLetterTopic);
  if (!topic || !(topic.config[POLICY]?.includes('compact') ?? compactsByDefault)) return;
  throw new HighwaterError(
    'INVALID_CONFIG',
    `Queue "${queueName}" cannot send its dead letters to "${deadLetterTopic}", which is compacted. ${WHY} Give it cleanup.policy=delete, or choose another dead-letter topic.`,
  );
}

function queuesOf(image: ClusterImage, deadLetterTopic: string): QueueRecord[] {
  return [...image.queues.values()].filter((queue) => deadLetterTopicOf(queue) === deadLetterTopic);
}

function deadLetterTopicsWithSchemas(image: ClusterImage): Set<string> {
  const queues = [...image.queues.values()].filter((queue) => image.topicsOf(queue).some(decodesValues));
  return new Set(queues.map(deadLetterTopicOf));
}

/** The message does not name the queue, which the caller may not see. */
function checked(name: string, config: Config): Config {
  if (!config[POLICY]?.includes('compact')) return config;
  throw new HighwaterError(
    'INVALID_CONFIG',
    `Topic "${name}" is a queue's dead-letter topic, so it cannot be compacted. ${WHY}`,
  );
}
