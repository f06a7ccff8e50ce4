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
  /** The records not handed over yet should be given back, and `fetch` called. */
  readonly mustFetch: boolean;

  /** Handing a record over will no longer mean that it is handled by the next fetch, so only `handled` counts. */
  expectAcks(): void;
  /** Called only once all earlier records are handled or given back. It may find none. Aborting loses none. */
  fetch(request: FetchRequest, signal: AbortSignal): Promise<WireRecord[]>;
  /** This record and the later ones of its partition were not handed over. */
  giveBack(first: OffsetWithTopicId): void;
  seek(position: PartitionPosition): void;
  handled(record: OffsetWithTopicId): void;
  /** Calls the callbacks that the fetches have earned. One may throw, so the fetched records must be safe by now. */
  report(): void;
  /** With no offsets, those of the handled records. */
  commit(offsets?: readonly PartitionOffset[]): Promise<RefusedOffset[]>;
  /** Has `send` commit the handled records. If it fails, reading starts again at the committed offsets. */
  commitThrough<Result>(send: (commit: GroupCommit) => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}

export interface PositionWithTopicId extends PartitionPosition {
  /** Once it is known which topic of that name the offset is in. */
  topicId?: string | undefined;
  /** Of the page that led to the offset. With it, a read goes back to where an unclean election cut the log. */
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

/** A consumer may well start before its topic is made. */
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
    ...limits,
    valueFormat: 'text',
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

/** Where the position is now, and in which topic of that name. */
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
