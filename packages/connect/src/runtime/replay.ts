import { deserializers, type PartitionOffset } from '@highwater/client';
import { decodeRecord, hasCode, readPage, type WireRecord } from '@highwater/client/internal';
import type { RawRecord } from '../types.ts';
import { describeTopic, retrying, type Worker } from './worker.ts';

const PAGE_RECORDS = 2_000;
const WAIT_MS = 200;
const LOOKUP_BYTES = 128 * 1024;

/** Reads every committed record that a topic holds now, and so waits for the transactions that are open now to end. */
export async function* replay(
  worker: Worker,
  topic: string,
  from?: ReadonlyMap<number, number>,
): AsyncGenerator<RawRecord[]> {
  const { connection, signal } = worker;
  const { partitions } = await describeTopic(worker, topic);
  for (const { partition } of partitions) {
    const read = (offset: number | 'earliest' | 'latest', limits: Record<string, number | string>) =>
      retrying(worker, () => readPage(connection, { topic, partition, offset }, limits, signal));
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

/** Reads one page of records from `start`, or none if retention has removed that offset. */
export async function recordsAt(worker: Worker, start: PartitionOffset): Promise<RawRecord[]> {
  const limits = { maxBytes: LOOKUP_BYTES, waitMs: WAIT_MS };
  try {
    for (;;) {
      const page = await retrying(worker, () => readPage(worker.connection, start, limits, worker.signal));
      // A new leader's high watermark can briefly be below the offset.
      if (page.nextOffset > start.offset) return page.records.map(asRaw);
    }
  } catch (error) {
    if (hasCode(error, 'OFFSET_OUT_OF_RANGE')) return [];
    throw error;
  }
}

function asRaw(wire: WireRecord): RawRecord {
  return decodeRecord(wire, deserializers.bytes, deserializers.bytes) as RawRecord;
}
