// Keeps compaction away from dead-letter topics, since it would remove all but the last dead letter of each key.

import { deadLetterTopicOf, decodesValues, SCHEMA_VALIDATION_KEY } from '@highwater/config';
import type { ClusterImage, QueueRecord, TopicRecord } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';

type Config = TopicRecord['config'];

const POLICY = 'cleanup.policy';
const KEEP_EVERYTHING: Config = { [POLICY]: 'delete', 'retention.ms': '-1', 'retention.bytes': '-1' };
/** Keeps the dead letters of a topic with a schema readable as JSON, also once their queue is gone. */
const READ_AS_JSON: Config = { [SCHEMA_VALIDATION_KEY]: 'false' };
const WHY = 'Compaction would remove all but the last dead letter of each key.';

/** A queue's dead-letter topic keeps everything unless the request says otherwise, whoever creates it. */
export function newTopicConfig(image: ClusterImage, name: string, config: Config): Config {
  const queues = queuesOf(image, name);
  if (queues.length === 0) return config;
  const hasSchemas = queues.some((queue) => image.topicsOf(queue).some(decodesValues));
  return checked(name, { ...KEEP_EVERYTHING, ...(hasSchemas && READ_AS_JSON), ...config });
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

/** The message does not name the queue, which the caller may not see. */
function checked(name: string, config: Config): Config {
  if (!config[POLICY]?.includes('compact')) return config;
  throw new HighwaterError(
    'INVALID_CONFIG',
    `Topic "${name}" is a queue's dead-letter topic, so it cannot be compacted. ${WHY}`,
  );
}
