// The requests that the console makes of the HTTP API, one function each.

import type {
  ClusterDescription,
  ClusterTraffic,
  ConfigEntry,
  ElectionRequest,
  ElectionResult,
  GroupDescription,
  GroupSummary,
  MoveDescription,
  NewTopicBody,
  ResetBody,
  ResetReply,
  TopicChangeBody,
  TopicChangePreview,
  TopicDescription,
  TopicSummary,
} from '@highwater/protocol/http';
import type { Read } from '../records/record.ts';
import { path, request } from './request.ts';

export const describeCluster = (signal: AbortSignal): Promise<ClusterDescription> =>
  request(path('cluster'), { signal });

export const describeTraffic = (signal: AbortSignal): Promise<ClusterTraffic> =>
  request(path('cluster', 'traffic'), { signal });

export const describeConfig = async (
  kind: 'brokers' | 'topics',
  name: string | number,
  signal: AbortSignal,
): Promise<ConfigEntry[]> =>
  (await request<{ config: ConfigEntry[] }>(path(kind, name, 'config'), { signal })).config;

export const listMoves = async (signal: AbortSignal): Promise<MoveDescription[]> =>
  (await request<{ moves: MoveDescription[] }>(path('moves'), { signal })).moves;

export const listTopics = async (signal: AbortSignal): Promise<TopicSummary[]> =>
  (await request<{ topics: TopicSummary[] }>(path('topics'), { signal })).topics;

export const describeTopic = (topic: string, signal: AbortSignal): Promise<TopicDescription> =>
  request(path('topics', topic), { signal });

export const createTopic = (topic: NewTopicBody): Promise<TopicDescription> =>
  request(path('topics'), { method: 'POST', body: topic });

export const alterTopic = (topic: string, change: TopicChangeBody): Promise<TopicDescription> =>
  request(path('topics', topic), { method: 'PATCH', body: change });

export const previewTopicChange = (
  topic: string,
  config: TopicChangeBody['config'],
): Promise<TopicChangePreview> =>
  request(path('topics', topic), { method: 'PATCH', body: { config, dryRun: true } });

export const deleteTopic = (topic: string): Promise<void> =>
  request(path('topics', topic), { method: 'DELETE' });

export const electLeader = (
  topic: string,
  partition: number,
  election: ElectionRequest,
): Promise<ElectionResult> =>
  request(path('topics', topic, 'partitions', partition, 'election'), { method: 'POST', body: election });

/** Takes the record as JSON text, since parsing it would round its numbers. */
export const writeRecord = (
  topic: string,
  record: string,
): Promise<{ offsets: [{ partition: number; offset: number }] }> =>
  request(path('topics', topic, 'records'), { method: 'POST', body: `{"records":[${record}]}` });

export const listGroups = async (signal: AbortSignal): Promise<GroupSummary[]> =>
  (await request<{ groups: GroupSummary[] }>(path('groups'), { signal })).groups;

export const describeGroup = (group: string, signal: AbortSignal): Promise<GroupDescription> =>
  request(path('groups', group), { signal });

export const deleteGroup = (group: string): Promise<void> =>
  request(path('groups', group), { method: 'DELETE' });

export const resetOffsets = (group: string, reset: ResetBody): Promise<ResetReply> =>
  request(path('groups', group, 'offsets'), { method: 'PUT', body: reset });

/** Makes a function that reads the topic's partitions. Its reads fail if the topic is deleted and created again. */
export const readerOf =
  ({ name, id }: TopicDescription, signal: AbortSignal): Read =>
  (partition, query) =>
    request(path('topics', name, 'partitions', partition, 'records'), {
      query: { ...query, topicId: id, valueFormat: 'text' },
      signal,
    });
