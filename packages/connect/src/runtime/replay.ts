import { deserializers, type PartitionOffset } from '@highwater/client';
import { type Connection, decodeRecord, hasCode, readPage } from '@highwater/client/internal';
import type { RawRecord } from '../types.ts';
import { describeTopic, persist, type Worker } from './worker.ts';

const PAGE_RECORDS = 2_000;
const WAIT_MS = 200;
const LOOKUP_BYTES = 128 * 1024;

/** Every committed record that a topic holds now. It waits for the transactions that are open now to end. */
export async function* replay(
  worker: Worker,
  connection: Connection,
  topic: string,
  from?: ReadonlyMap<number, number>,
): AsyncGenerator<RawRecord[]> {
  const { signal } = worker;
  const { partitions } = await describeTopic(worker, connection, topic);
  for (const { partition } of partitions) {
    const read = (offset: number | 'earliest' | 'latest', limits: Record<string, number | string>) =>
      persist(worker, () => readPage(connection, { topic, partition, offset }, limits, signal));
    // A new leader holds back "latest" until its high watermark is sure to cover all that was committed.
    const { nextOffset: until } = await read('latest', { maxRecords: 1, isolation: 'read_uncommitted' });
    let offset: number | 'earliest' = from?.get(partition) ?? 'earliest';
    while (until > 0 && (offset === 'earliest' || offset < until)) {
      try {
        const page = await read(offset, { until, maxRecords: PAGE_RECORDS, waitMs: WAIT_MS });
        offset = page.nextOffset;
        yield page.records.map(asRaw);
      } catch (error) {
        if (offset === 'earliest' || !hasCode(error, 'OFFSET_OUT_OF_RANGE')) throw error;
        offset = 'earliest';
      }
    }
  }
}

export async function recordsAt(
  worker: Worker,
  connection: Connection,
  start: PartitionOffset,
): Promise<RawRecord[]> {
  const limits = { maxBytes: LOOKUP_BYTES, waitMs: WAIT_MS };
  try {
    for (;;) {
      const page = await persist(worker, () => readPage(connection, start, limits, worker.signal));
      // A new leader's high watermark can briefly be below the offset.
      if (page.nextOffset > start.offset) return page.records.map(asRaw);
    }
  } catch (error) {
    if (hasCode(error, 'OFFSET_OUT_OF_RANGE')) return [];
    throw error;
  }
}

function asRaw(wire: Parameters<typeof decodeRecord>[0]): RawRecord {
  return decodeRecord(wire, deserializers.bytes, deserializers.bytes) as RawRecord;
}
