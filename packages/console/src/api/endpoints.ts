import type {
  ClusterDescription,
  ConfigEntry,
  ElectionRequest,
  ElectionResult,
  GroupDescription,
  GroupSummary,
  MoveDescription,
  PartitionOffset,
  TopicChangePreview,
  TopicDescription,
  TopicSummary,
} from '@highwater/protocol/http';
import type { Read } from '../records/record.ts';
import type { TrafficReport } from '../traffic/rates.ts';
import { path, request } from './request.ts';

/** The partition that holds the coordinator's state. */
export const INTERNAL_TOPIC = '__coordinator';

export interface NewTopic {
  name: string;
  partitions: number | undefined;
  replicationFactor: number | undefined;
  config: Record<string, string>;
}

export interface OffsetReset {
  topic: string;
  to: 'earliest' | 'latest' | number | { timestamp: number };
  dryRun: boolean;
}

export const describeCluster = (signal: AbortSignal): Promise<ClusterDescription> =>
  request(path('cluster'), { signal });

export const describeTraffic = (signal: AbortSignal): Promise<TrafficReport> =>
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

export const createTopic = (topic: NewTopic): Promise<TopicDescription> =>
  request(path('topics'), { method: 'POST', body: JSON.stringify(topic) });

export const alterTopic = (
  topic: string,
  change: { partitions?: number | undefined; config?: Record<string, string | null> },
): Promise<TopicDescription> =>
  request(path('topics', topic), { method: 'PATCH', body: JSON.stringify(change) });

export const previewTopicChange = (
  topic: string,
  config: Record<string, string | null>,
): Promise<TopicChangePreview> =>
  request(path('topics', topic), { method: 'PATCH', body: JSON.stringify({ config, dryRun: true }) });

export const deleteTopic = (topic: string): Promise<void> =>
  request(path('topics', topic), { method: 'DELETE' });

export const electLeader = (
  topic: string,
  partition: number,
  election: ElectionRequest,
): Promise<ElectionResult> =>
  request(path('topics', topic, 'partitions', partition, 'election'), {
    method: 'POST',
    body: JSON.stringify(election),
  });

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

export const resetOffsets = (group: string, reset: OffsetReset): Promise<{ offsets: PartitionOffset[] }> =>
  request(path('groups', group, 'offsets'), { method: 'PUT', body: JSON.stringify(reset) });

/** Its reads fail if the topic is deleted and made anew. */
export const readerOf =
  ({ name, id }: TopicDescription, signal: AbortSignal): Read =>
  (partition, query) =>
    request(path('topics', name, 'partitions', partition, 'records'), {
      query: { ...query, topicId: id, valueFormat: 'text' },
      signal,
    });
