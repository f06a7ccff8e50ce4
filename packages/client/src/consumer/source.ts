import type {
  Isolation,
  OffsetWithTopicId,
  PartitionOffset,
  RefusedOffset,
  TopicPartition,
} from '@highwater/protocol/portable';
import type { Connection } from '../connection.ts';
import { topicPath } from '../paths.ts';
import { hasCode, isRetriable } from '../retry.ts';
import { ACCEPT_BATCHES, decodeReply } from './batch-reply.ts';
import type { GroupCommit, PartitionPosition } from './types.ts';
import type { WireRecord } from './wire-record.ts';

export interface FetchRequest {
  readonly paused: ReadonlyMap<string, TopicPartition>;
  readonly maxRecords: number;
  /** The loop is quick enough that the next records should be fetched while it handles these. */
  readonly readsAhead: boolean;
}

/** Where a consumer's records come from: a group, or partitions that it reads by itself. */
export interface Source {
  readonly assignment: TopicPartition[];
  /** If this is true, the consumer should give back its unread records and call `fetch`. */
  readonly mustFetch: boolean;

  /**
   * Tells the source that records are streamed. A fetch then no longer implies that the earlier records are handled.
   */
  expectAcks(): void;
  /**
   * Call this only once all earlier records are handled or given back. It may find no records. Aborting it loses none.
   */
  fetch(request: FetchRequest, signal: AbortSignal): Promise<WireRecord[]>;
  /** Takes back this record and the later ones of its partition, which were not handed over, and fetches them again. */
  giveBack(first: OffsetWithTopicId): void;
  seek(position: PartitionPosition): void;
  handled(record: OffsetWithTopicId): void;
  /**
   * Calls the user's callbacks for the last fetch's gaps and warnings. One may throw, so the records must be buffered
   * first.
   */
  report(): void;
  /** Commits the given offsets, or those of the handled records if none are given. */
  commit(offsets?: readonly PartitionOffset[]): Promise<RefusedOffset[]>;
  /** Has `send` commit the handled records. If it fails, reading starts again at the committed offsets. */
  commitThrough<Result>(send: (commit: GroupCommit) => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}

export interface PositionWithTopicId extends PartitionPosition {
  /** The id of the topic that the offset belongs to, once that is known. */
  topicId?: string | undefined;
  /**
   * The leader epoch of the page that led to the offset. With it, a read goes back to where an unclean election cut the
   * log.
   */
  leaderEpoch?: number | undefined;
}

export interface RecordPage {
  topicId: string;
  records: WireRecord[];
  nextOffset: number;
  leaderEpoch?: number | undefined;
}

export function keyOf({ topic, partition }: TopicPartition): string {
  return `${topic}-${partition}`;
}

/** Whether to retry. A missing topic is retried too, since a consumer may well start before its topic is made. */
export function isWorthWaitingOut(error: unknown): boolean {
  return isRetriable(error) || hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION');
}

export async function readPage(...request: Parameters<typeof requestPage>): Promise<RecordPage> {
  return decodeReply(await requestPage(...request));
}

export function requestPage(
  connection: Connection,
  { topic, topicId, partition, offset, leaderEpoch }: PositionWithTopicId,
  limits: Record<string, number | string>,
  signal: AbortSignal,
): Promise<Buffer | RecordPage> {
  const query = Object.entries({
    ...(typeof offset === 'object' ? offset : { offset }),
    ...(topicId && { topicId }),
    ...(leaderEpoch !== undefined && { leaderEpoch }),
    valueFormat: 'text',
    ...limits,
  });
  return connection.send({
    method: 'GET',
    path: `${topicPath(topic)}/partitions/${partition}/records?${query.map((pair) => pair.join('=')).join('&')}`,
    headers: ACCEPT_BATCHES,
    field: 'nextOffset',
    timeoutMs: connection.timeoutMs + Number(limits.waitMs ?? 0),
    signal,
  });
}

/** Turns a position into an offset, and finds the id of the topic that the offset belongs to. */
export async function locate(
  connection: Connection,
  position: PositionWithTopicId,
  isolation: Isolation,
  signal: AbortSignal,
): Promise<{ topicId: string; offset: number }> {
  const { offset } = position;
  if (typeof offset === 'number') {
    const topicId =
      position.topicId ??
      (await readPage(connection, { ...position, offset: 'earliest' }, { until: 0 }, signal)).topicId;
    return { topicId, offset };
  }
  const { topicId, records, nextOffset } = await readPage(
    connection,
    position,
    { maxRecords: 1, isolation },
    signal,
  );
  return { topicId, offset: records[0]?.offset ?? nextOffset };
}
