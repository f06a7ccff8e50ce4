import type { PartitionOffset, RefusedOffset, TopicPartition } from '@highwater/protocol';
import type { Connection } from '../connection.ts';
import { topicPath } from '../paths.ts';
import { hasCode, isRetriable } from '../retry.ts';
import type { PartitionPosition } from './types.ts';
import type { WireRecord } from './wire-record.ts';

/** Where a consumer's records come from: a group, or partitions that it reads by itself. */
export interface Source {
  readonly assignment: TopicPartition[];
  /** The records not handed over yet should be given back, and `fetch` called. */
  readonly mustFetch: boolean;

  /** Called only once all earlier records are handled or given back. It may find none. Aborting loses none. */
  fetch(paused: ReadonlyMap<string, TopicPartition>, signal: AbortSignal): Promise<WireRecord[]>;
  /** This record and the later ones of its partition were not handed over. */
  giveBack(first: PartitionOffset): void;
  seek(position: PartitionPosition): void;
  handled(record: PartitionOffset): void;
  /** With no offsets, those of the handled records. */
  commit(offsets?: readonly PartitionOffset[]): Promise<RefusedOffset[]>;
  close(): Promise<void>;
}

export interface RecordPage {
  records: WireRecord[];
  nextOffset: number;
}

export function keyOf({ topic, partition }: TopicPartition): string {
  return `${topic}-${partition}`;
}

/** A consumer may well start before its topic is made. */
export function isWorthWaitingOut(error: unknown): boolean {
  return isRetriable(error) || hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION');
}

export function readPage(
  connection: Connection,
  { topic, partition, offset }: PartitionPosition,
  limits: Record<string, number>,
  signal: AbortSignal,
): Promise<RecordPage> {
  const query = Object.entries({
    ...(typeof offset === 'object' ? offset : { offset }),
    ...limits,
    valueFormat: 'text',
  });
  return connection.send({
    method: 'GET',
    path: `${topicPath(topic)}/partitions/${partition}/records?${query.map((pair) => pair.join('=')).join('&')}`,
    field: 'nextOffset',
    timeoutMs: connection.timeoutMs + (limits.waitMs ?? 0),
    signal,
  });
}

export async function resolveOffset(
  connection: Connection,
  position: PartitionPosition,
  signal: AbortSignal,
): Promise<number> {
  if (typeof position.offset === 'number') return position.offset;
  const { records, nextOffset } = await readPage(connection, position, { maxRecords: 1 }, signal);
  return records[0]?.offset ?? nextOffset;
}
