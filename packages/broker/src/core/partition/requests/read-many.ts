import { HighwaterError } from '@highwater/protocol';
import type {
  AwaitRecordsReply,
  AwaitRecordsRequest,
  PartitionKey,
  PartitionRange,
  ReadPartitionsReply,
  ReadPartitionsRequest,
} from '@highwater/rpc';
import { type Clock, Notifier } from '@highwater/runtime';
import type { Leadership } from '../leader/leadership.ts';
import type { ReplicaManager } from '../replica-manager.ts';
import { readFromLeader } from './read.ts';

/** Whether a reader at the offset has records to read, or is outside the log. */
export function hasNewsFor(
  offset: number,
  range: Pick<PartitionRange, 'readableOffset' | 'endOffset'>,
): boolean {
  return offset < range.readableOffset || offset > range.endOffset;
}

/** A long poll that answers which of the partitions have something to read. The reply holds no records. */
export async function awaitRecords(
  replicas: ReplicaManager,
  request: AwaitRecordsRequest,
  clock: Clock,
): Promise<AwaitRecordsReply> {
  const { positions, isolation, waitMs } = request;
  const reply = findRanges(replicas, request);
  if (waitMs === 0 || reply.ranges.length + reply.notLeader.length > 0) return reply;
  const woken = new Notifier(clock);
  const stops = positions.map(([key, offset]) => {
    const leadership = replicas.get(key)?.leadership as Leadership;
    return leadership.changed.listen(() => {
      if (leadership.ended || leadership.readableOffset(isolation) > offset) woken.notify();
    });
  });
  await woken.wait(waitMs);
  for (const stop of stops) stop();
  return findRanges(replicas, request);
}

function findRanges(
  replicas: ReplicaManager,
  { positions, isolation }: AwaitRecordsRequest,
): AwaitRecordsReply {
  const ranges: PartitionRange[] = [];
  const notLeader: PartitionKey[] = [];
  for (const [key, offset] of positions) {
    const leadership = replicas.get(key)?.leadership;
    // A new leader with enough followers will know its latest offset in a moment. Any other leader that is unsure of
    // that offset must not tell a reader that there are no more records.
    if (
      !leadership ||
      leadership.mayBeReplaced ||
      (leadership.cannotCommit && !leadership.knowsLatestOffset)
    ) {
      notLeader.push(key);
      continue;
    }
    const { log, state, highWatermark, knowsLatestOffset: isLatest } = leadership;
    const { startOffset, endOffset, sizeBytes } = log;
    const readableOffset = leadership.readableOffset(isolation);
    if (!hasNewsFor(offset, { readableOffset, endOffset })) continue;
    const averageRecordBytes = Math.ceil(sizeBytes / Math.max(1, endOffset - startOffset));
    ranges.push({
      key,
      startOffset,
      readableOffset,
      highWatermark,
      endOffset,
      averageRecordBytes,
      isLatest,
      leaderEpoch: state.leader_epoch,
      epochStarts: leadership.epochStarts,
    });
  }
  return { ranges, notLeader };
}

/**
 * Reads several partitions without waiting. A partition that fails is left out, and its reader learns why from its next
 * `awaitRecords`.
 */
export async function readPartitions(
  replicas: ReplicaManager,
  { reads, isolation, maxBytes, readerCount }: ReadPartitionsRequest,
): Promise<ReadPartitionsReply> {
  const pages: ReadPartitionsReply['pages'][number][] = [];
  const batches: Buffer[] = [];
  let bytesLeft = maxBytes;
  for (const { key, offset, maxRecords } of reads) {
    if (bytesLeft <= 0) break;
    const request = {
      key,
      position: offset,
      isolation,
      maxRecords,
      maxBytes: bytesLeft,
      waitMs: 0,
      readerCount,
    };
    try {
      const from = batches.length;
      for (const bytes of (await readFromLeader(replicas.get(key), request)).batches) {
        batches.push(bytes);
        bytesLeft -= bytes.length;
      }
      if (batches.length > from) pages.push({ key, from, to: batches.length });
    } catch (error) {
      if (!(error instanceof HighwaterError)) throw error;
    }
  }
  return { pages, batches };
}
