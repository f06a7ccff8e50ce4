// The calls of `Admin` that register a topic's schema.

import type { TopicDescription } from '@highwater/protocol/portable';
import { checkFields } from './admin-requests.ts';
import type { NewTopic, SchemaRegistration, TopicChange, TypedTopicOptions } from './admin-types.ts';
import { isThenable, misuse, shown } from './checks.ts';
import type { Connection } from './connection.ts';
import { stringifyJson } from './json.ts';
import { valueSubjectPath } from './paths.ts';
import { hasCode } from './retry.ts';
import { deserializers } from './serialization.ts';
import { isTopic, type Topic } from './topic.ts';
import { jsonSchemaOf } from './typed/json-schema.ts';
import { isPlainObject } from './typed/same-data.ts';

interface TopicAdmin {
  createTopic(topic: NewTopic): Promise<TopicDescription>;
  describeTopic(name: string): Promise<TopicDescription>;
  alterTopic(name: string | Topic, change: TopicChange): Promise<unknown>;
}

const ENFORCING_CONFIG = { 'value.schema.validation': true };
const SUBJECT_SUFFIX = '-value';
const SCHEMA_TYPES = ['AVRO', 'JSON', 'PROTOBUF'];

export async function createTypedTopic(
  admin: TopicAdmin,
  connection: Connection,
  topic: Topic,
  options: TypedTopicOptions,
): Promise<TopicDescription> {
  const names = { partitions: true, replicationFactor: true, config: true, enforceSchema: true } as const;
  checkFields('createTopic', options, names);
  const { enforceSchema = false, ...fields } = options;
  checkFlag('enforceSchema', enforceSchema);
  if (!enforceSchema) return admin.createTopic({ ...fields, name: topic.name });
  // The schema comes first, since a topic that enforces none yet would refuse every value.
  await registerSchema(admin, connection, topic, {});
  return admin.createTopic({
    ...fields,
    name: topic.name,
    config: { ...fields.config, ...ENFORCING_CONFIG },
  });
}

export async function registerSchema(
  admin: TopicAdmin,
  connection: Connection,
  topic: string | Topic,
  registration: Partial<SchemaRegistration>,
): Promise<{ id: number }> {
  const names = { schema: true, schemaType: true, references: true, enforce: true } as const;
  checkFields('registerSchema', registration, names);
  const { enforce = false } = registration;
  checkFlag('enforce', enforce);
  const path = `${valueSubjectPath(topic)}/versions`;
  const body = bodyOf(topic, registration);
  if (typeof topic === 'string') await refuseSubject(admin, topic);
  const { id } = await connection.sendInTrace<{ id: number }>({ method: 'POST', path, body, field: 'id' });
  if (enforce) await admin.alterTopic(topic, { config: ENFORCING_CONFIG });
  return { id };
}

function checkFlag(name: string, value: unknown): void {
  if (typeof value !== 'boolean') throw misuse(`${name} is ${shown(value)}. Use true or false.`);
}

function bodyOf(
  topic: string | Topic,
  { schema, schemaType, references }: Partial<SchemaRegistration>,
): object {
  if (schema === undefined && schemaType === undefined && references === undefined && isTopic(topic))
    return { schema: jsonSchemaOf(topic), schemaType: 'JSON' };
  if (schema === undefined)
    throw misuse('registerSchema has no schema. Give schema and schemaType, or a typed topic with neither.');
  // The registry would take a schema with no type for Avro.
  if (schemaType === undefined || !SCHEMA_TYPES.includes(schemaType)) {
    const given = schemaType === undefined ? 'missing' : shown(schemaType);
    throw misuse(`schemaType is ${given}. Use ${SCHEMA_TYPES.map(shown).join(' or ')}.`);
  }
  return { schema: textOf(schema, schemaType), schemaType, references };
}

function textOf(schema: unknown, schemaType: string): string {
  if (typeof schema === 'string') return schema;
  if (ArrayBuffer.isView(schema)) {
    try {
      return deserializers.text(schema as Uint8Array).replace(/^\ufeff/, '');
    } catch {
      throw misuse("The schema's bytes are not UTF-8. Give the text of its file.");
    }
  }
  if (isThenable(schema)) throw misuse('The schema is a promise. Await it first.');
  if (schemaType === 'PROTOBUF')
    throw misuse(`The schema is ${shown(schema)}. For Protobuf, use the text or the bytes of a .proto file.`);
  // Valibot's validators are plain objects, which would pass for a JSON Schema that allows nearly anything.
  const isJson =
    Array.isArray(schema) || (isPlainObject(schema) && !Object.keys(schema).includes('~standard'));
  if (isJson) return stringifyJson(schema);
  throw misuse(
    `The schema is ${shown(schema)}. Use text, bytes or plain JSON. For a validator, give a topic from defineTopic.`,
  );
}

/** A schema may come before its topic, so a name is refused only if it is known to be the subject of another topic. */
async function refuseSubject(admin: TopicAdmin, name: string): Promise<void> {
  if (!name.endsWith(SUBJECT_SUFFIX)) return;
  const meant = name.slice(0, -SUBJECT_SUFFIX.length);
  const [given, other] = await Promise.allSettled([admin.describeTopic(name), admin.describeTopic(meant)]);
  const isMissing = given.status === 'rejected' && hasCode(given.reason, 'UNKNOWN_TOPIC_OR_PARTITION');
  if (isMissing && other.status === 'fulfilled') {
    throw misuse(
      `registerSchema takes a topic, and there is none named ${name}. For the subject ${name}, give the topic ${meant}.`,
    );
  }
}
