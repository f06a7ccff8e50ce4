import {
  ConfigList,
  ElectionRequest,
  ElectionResult,
  NewTopicBody,
  TopicChangeBody,
  TopicDescription,
  TopicList,
  TopicOrPreview,
  ValuePreview,
  ValuePreviewBody,
  WriteTarget,
} from '@highwater/protocol/http';
import type { NewTopic, TopicChange } from '../../core/api.ts';
import type { RenderedReply } from '../flow/reads.ts';
import { type JsonReader, Names } from '../json/reader.ts';
import { MAX_ADMIN_BODY_BYTES } from '../limits.ts';
import { defineRoute, jsonBody, noContent, type Route } from '../route.ts';
import { PartitionParams, TopicParams } from './params.ts';

const NEW_TOPIC_FIELDS = Names.of(NewTopicBody);
const TOPIC_CHANGE_FIELDS = Names.of(TopicChangeBody);

export const TOPIC_ROUTES: readonly Route[] = [
  defineRoute({
    method: 'GET',
    url: '/v1/topics',
    operationId: 'listTopics',
    summary: 'List the topics',
    response: { 200: TopicList },
    handle: async (_call, { api }) => ({ topics: await api.listTopics() }),
  }),

  defineRoute({
    method: 'POST',
    url: '/v1/topics',
    operationId: 'createTopic',
    summary: 'Create a topic, and wait until it takes writes',
    body: { schema: NewTopicBody, maxBytes: MAX_ADMIN_BODY_BYTES, read: readNewTopic },
    response: { 201: TopicDescription },
    async handle({ body, reply }, { api }) {
      const topic = await api.createTopic(body);
      reply.code(201).header('location', `/v1/topics/${topic.name}`);
      return topic;
    },
  }),

  defineRoute({
    method: 'GET',
    url: '/v1/topics/:topic',
    operationId: 'describeTopic',
    summary: "Describe a topic's settings, partitions and replicas",
    params: TopicParams,
    response: { 200: TopicDescription },
    handle: ({ params }, { api }) => api.describeTopic(params.topic),
  }),

  defineRoute({
    method: 'PATCH',
    url: '/v1/topics/:topic',
    operationId: 'alterTopic',
    summary: 'Add partitions to a topic, or change its settings',
    params: TopicParams,
    body: { schema: TopicChangeBody, maxBytes: MAX_ADMIN_BODY_BYTES, read: readTopicChange },
    response: { 200: TopicOrPreview },
    handle: ({ params, body: { dryRun, ...change } }, { api }) =>
      dryRun ? api.previewTopicChange(params.topic, change) : api.alterTopic(params.topic, change),
  }),

  defineRoute({
    method: 'DELETE',
    url: '/v1/topics/:topic',
    operationId: 'deleteTopic',
    summary: 'Delete a topic and its records',
    params: TopicParams,
    response: noContent('The topic is deleted.'),
    handle: ({ params }, { api }) => api.deleteTopic(params.topic),
  }),

  defineRoute({
    method: 'GET',
    url: '/v1/topics/:topic/config',
    operationId: 'describeTopicConfig',
    summary: 'List all the settings that apply to a topic',
    params: TopicParams,
    response: { 200: ConfigList },
    handle: async ({ params }, { api }) => ({ config: await api.describeTopicConfig(params.topic) }),
  }),

  defineRoute({
    method: 'POST',
    url: '/v1/topics/:topic/partitions/:partition/election',
    operationId: 'electLeader',
    summary: "Elect a partition's first replica, or force the election of one that may lack records",
    params: PartitionParams,
    body: jsonBody(ElectionRequest, MAX_ADMIN_BODY_BYTES),
    response: { 200: ElectionResult },
    handle: ({ params, body }, { api }) => api.electLeader(params.topic, params.partition, body),
  }),

  defineRoute({
    method: 'POST',
    url: '/v1/topics/:topic/producers',
    operationId: 'prepareWrites',
    summary: 'Get what a producer needs to place and batch records, creating the topic as a write would',
    params: TopicParams,
    response: { 200: WriteTarget },
    handle: ({ params }, { api }) => api.prepareWrites(params.topic),
  }),

  defineRoute({
    method: 'POST',
    url: '/v1/topics/:topic/value-previews',
    operationId: 'previewValues',
    summary: 'See what readers would get for some values, without storing them',
    params: TopicParams,
    // Only the limit of a write's body applies.
    body: jsonBody(ValuePreviewBody, Number.POSITIVE_INFINITY),
    response: { 200: ValuePreview },
    handle({ params, body, reply }, { api, reads }) {
      // A schema's defaults can make the reply large, so it counts in the memory for replies.
      const render = async (): Promise<RenderedReply> => {
        const bytes = Buffer.from(JSON.stringify(await api.previewValues(params.topic, body.values)));
        return { bytes, largeRecords: [], redo: render };
      };
      return reads.serve(reply, { waitMs: 0, asBatches: false }, render);
    },
  }),
];

function readNewTopic(json: JsonReader): NewTopic {
  const topic: { -readonly [Field in keyof NewTopic]?: NewTopic[Field] } = {};
  json.body(NEW_TOPIC_FIELDS, (field) => {
    if (field === 'name') topic.name = json.string();
    else if (field === 'config') topic.config = readSettings(json, () => json.scalarText());
    else topic[field] = json.integer();
  });
  if (topic.name === undefined) throw json.refuse('the topic has no "name".', 0);
  return { ...topic, name: topic.name };
}

function readTopicChange(json: JsonReader): TopicChange & { dryRun: boolean } {
  let dryRun = false;
  let partitions: TopicChange['partitions'];
  let config: TopicChange['config'];
  json.body(TOPIC_CHANGE_FIELDS, (field) => {
    if (field === 'partitions') partitions = json.integer();
    else if (field === 'dryRun') dryRun = json.boolean();
    else config = readSettings(json, () => (json.skipNull() ? null : json.scalarText()));
  });
  return { partitions, config, dryRun };
}

/**
 * The two bodies with settings have readers of their own, which keep a number as the text that was sent.
 * Kafka's 9223372036854775807 would be rounded as a JavaScript number.
 */
function readSettings<Value>(json: JsonReader, readValue: () => Value): Record<string, Value> {
  const settings = new Map<string, Value>();
  json.members((key) => {
    if (settings.has(key)) throw json.repeated(key);
    settings.set(key, readValue());
  });
  return Object.fromEntries(settings);
}
