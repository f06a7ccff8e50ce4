// Checks what is given to `Admin`, and makes those of its requests that need more than a path.

import type { Acl, MoveOptions, QueueChange, TopicPartition } from '@highwater/protocol/portable';
import type { SchemaRegistration } from './admin-types.ts';
import { misuse, shown } from './checks.ts';
import type { Request } from './connection.ts';
import { checkOptionNames, type OptionNames } from './option-names.ts';
import { valueSubjectPath } from './paths.ts';
import { isTopic, type Topic, topicNameOf, type WithTopics } from './topic.ts';
import { jsonSchemaOf } from './typed/json-schema.ts';

export const ENFORCING_CONFIG = { 'value.schema.validation': true };

export const MOVE_OPTIONS: OptionNames<MoveOptions> = { throttleBytesPerSecond: true, dryRun: true };
export const QUEUE_FIELDS: OptionNames<QueueChange> = {
  maxAttempts: true,
  backoff: true,
  lockMs: true,
  deadLetterTopic: true,
  orderByKey: true,
  topics: true,
};
export const ACL_FIELDS: OptionNames<Acl> = {
  principal: true,
  host: true,
  resourceType: true,
  resourceName: true,
  patternType: true,
  operation: true,
  permission: true,
};

/** Fails with the code that a broker gives for an unknown field. */
export function checkFields<Fields>(
  owner: string,
  fields: Fields,
  names: OptionNames<NoInfer<Fields>>,
): void {
  checkOptionNames(owner, fields, names, 'INVALID_REQUEST');
}

export function brokerPath(id: number): string {
  return `/v1/brokers/${encodeURIComponent(id)}`;
}

/** Keeps only the two fields that a broker accepts, so that an entry from `listMoves` can be passed back. */
export function nameOnly({ topic, partition }: WithTopics<TopicPartition>): TopicPartition {
  return { topic: topicNameOf(topic), partition };
}

export function checkFlag(name: string, value: unknown): void {
  if (typeof value !== 'boolean') throw misuse(`${name} is ${shown(value)}. Use true or false.`);
}

export function registrationOf(topic: string | Topic, registration: SchemaRegistration): Request {
  const { schema, schemaType, references } = registration;
  const request = { method: 'POST', path: `${valueSubjectPath(topic)}/versions`, field: 'id' } as const;
  if (schema === undefined && schemaType === undefined && references === undefined && isTopic(topic))
    return { ...request, body: { schema: jsonSchemaOf(topic), schemaType: 'JSON' } };
  // The registry would take a schema with no type for Avro.
  if (typeof schema !== 'string' || schemaType === undefined)
    throw misuse("registerSchema takes a typed topic, or a schema's text and its schemaType.");
  return { ...request, body: { schema, schemaType, references } };
}
