import * as Type from 'typebox';
import type { NewTopic, TopicChange } from '../../core/api.ts';
import { withJsonBody } from '../json/body.ts';
import { type JsonReader, Names } from '../json/reader.ts';
import { MAX_ADMIN_BODY_BYTES } from '../limits.ts';
import { defineRoute } from '../route.ts';
import { Config, TopicParams } from '../schemas.ts';
import {
  NewTopicBody,
  Topic,
  TopicChangeBody,
  TopicList,
  TopicOrPreview,
  WriteTarget,
} from './topic-schemas.ts';

type TopicReply = Promise<Type.Static<typeof Topic>>;

const NEW_TOPIC_FIELDS = Names.of(NewTopicBody);
const TOPIC_CHANGE_FIELDS = Names.of(TopicChangeBody);

export const listTopics = defineRoute({
  method: 'GET',
  url: '/v1/topics',
  schema: { operationId: 'listTopics', summary: 'List the topics', response: { 200: TopicList } },
  handle: async (_call, { api }): Promise<Type.Static<typeof TopicList>> => ({
    topics: await api.listTopics(),
  }),
});

export const createTopic = defineRoute({
  method: 'POST',
  url: '/v1/topics',
  schema: {
    operationId: 'createTopic',
    summary: 'Create a topic, and wait until it takes writes',
    body: NewTopicBody,
    response: { 201: Topic },
  },
  async handle({ reply }, front): TopicReply {
    const topic = await withJsonBody(reply, front.uploads, MAX_ADMIN_BODY_BYTES, (json) =>
      front.api.createTopic(readNewTopic(json)),
    );
    reply.code(201).header('location', `/v1/topics/${topic.name}`);
    return topic;
  },
});

export const describeTopic = defineRoute({
  method: 'GET',
  url: '/v1/topics/:topic',
  schema: {
    operationId: 'describeTopic',
    summary: "Describe a topic's settings, partitions and replicas",
    params: TopicParams,
    response: { 200: Topic },
  },
  handle: ({ params }, { api }): TopicReply => api.describeTopic(params.topic),
});

export const alterTopic = defineRoute({
  method: 'PATCH',
  url: '/v1/topics/:topic',
  schema: {
    operationId: 'alterTopic',
    summary: 'Add partitions to a topic, or change its settings',
    params: TopicParams,
    body: TopicChangeBody,
    response: { 200: TopicOrPreview },
  },
  handle: ({ params, reply }, { api, uploads }) =>
    withJsonBody(
      reply,
      uploads,
      MAX_ADMIN_BODY_BYTES,
      (json): Promise<Type.Static<typeof TopicOrPreview>> => {
        const { dryRun, ...change } = readTopicChange(json);
        return dryRun ? api.previewTopicChange(params.topic, change) : api.alterTopic(params.topic, change);
      },
    ),
});

export const deleteTopic = defineRoute({
  method: 'DELETE',
  url: '/v1/topics/:topic',
  schema: {
    operationId: 'deleteTopic',
    summary: 'Delete a topic and its records',
    params: TopicParams,
    response: { 204: Type.Null({ description: 'It is deleted.' }) },
  },
  async handle({ params, reply }, { api }) {
    await api.deleteTopic(params.topic);
    return reply.code(204).send();
  },
});

export const describeTopicConfig = defineRoute({
  method: 'GET',
  url: '/v1/topics/:topic/config',
  schema: {
    operationId: 'describeTopicConfig',
    summary: 'List all the settings that apply to a topic',
    params: TopicParams,
    response: { 200: Config },
  },
  handle: async ({ params }, { api }): Promise<Type.Static<typeof Config>> => ({
    config: await api.describeTopicConfig(params.topic),
  }),
});

export const prepareWrites = defineRoute({
  method: 'POST',
  url: '/v1/topics/:topic/producers',
  schema: {
    operationId: 'prepareWrites',
    summary: 'Get what a producer needs to place and batch records, creating the topic as a write would',
    params: TopicParams,
    response: { 200: WriteTarget },
  },
  handle: ({ params }, { api }): Promise<Type.Static<typeof WriteTarget>> => api.prepareWrites(params.topic),
});

function readNewTopic(json: JsonReader): NewTopic {
  const topic: { -readonly [Field in keyof NewTopic]?: NewTopic[Field] } = {};
  json.fields(NEW_TOPIC_FIELDS, (field) => {
    if (field === 'name') topic.name = json.string();
    else if (field === 'config') topic.config = readSettings(json, () => json.scalarText());
    else topic[field] = json.integer();
  });
  json.finish();
  if (topic.name === undefined) throw json.refuse('the topic has no "name".', 0);
  return { ...topic, name: topic.name };
}

function readTopicChange(json: JsonReader): TopicChange & { dryRun: boolean } {
  let dryRun = false;
  let partitions: TopicChange['partitions'];
  let config: TopicChange['config'];
  json.fields(TOPIC_CHANGE_FIELDS, (field) => {
    if (field === 'partitions') partitions = json.integer();
    else if (field === 'dryRun') dryRun = json.boolean();
    else config = readSettings(json, () => (json.skipNull() ? null : json.scalarText()));
  });
  json.finish();
  return { partitions, config, dryRun };
}

/** Numbers stay as they are written, so that Kafka's 9223372036854775807 is not rounded. */
function readSettings<Value>(json: JsonReader, readValue: () => Value): Record<string, Value> {
  const settings = new Map<string, Value>();
  json.members((key) => {
    if (settings.has(key)) throw json.repeated(key);
    settings.set(key, readValue());
  });
  return Object.fromEntries(settings);
}
