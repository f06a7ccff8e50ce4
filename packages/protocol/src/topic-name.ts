import { HighwaterError } from './errors.ts';
import { parseStateTopicName } from './queues.ts';

/** The internal topic that holds the coordinator's state, as `__consumer_offsets` and `__transaction_state` do in Kafka. */
export const COORDINATOR_TOPIC = '__coordinator';

/** The internal topic that holds the schema registry's state, as `_schemas` does for Confluent's. */
export const SCHEMA_REGISTRY_TOPIC = '__schema_registry';

/** The internal topics that serve the whole cluster. Each has one partition, which the controller places and moves. */
export const SYSTEM_TOPICS: readonly string[] = [COORDINATOR_TOPIC, SCHEMA_REGISTRY_TOPIC];

const MAX_TOPIC_NAME_LENGTH = 249;

/** Whether the topic is a system topic or a queue's state topic, which only the cluster itself reads and writes. */
export function isInternalTopic(name: string): boolean {
  return name.startsWith('__') && (SYSTEM_TOPICS.includes(name) || parseStateTopicName(name) !== undefined);
}

/** Applies Kafka's rule for topic names, which also makes a name safe as a folder name and as part of a store key. */
export function isTopicName(name: string): boolean {
  return name.length <= MAX_TOPIC_NAME_LENGTH && /^[a-zA-Z0-9._-]+$/.test(name) && !/^\.\.?$/.test(name);
}

export function checkTopicName(name: string): void {
  if (isTopicName(name)) return;
  const shown = name.length > 60 ? `${name.slice(0, 60)}…` : name;
  throw new HighwaterError(
    'INVALID_TOPIC_EXCEPTION',
    `${JSON.stringify(shown)} is not a valid topic name. Use 1 to ${MAX_TOPIC_NAME_LENGTH} ASCII letters, digits, ".", "_" and "-", other than "." and "..".`,
  );
}
