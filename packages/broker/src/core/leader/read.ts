import { batchSizeBytes, type Clock, HighwaterError, readBatchHeader } from '@highwater/protocol';
import type { CallContext, LeaderReadReply, LeaderReadRequest, ReadPosition } from '@highwater/service';
import { LogDamagedError, LogFailedError } from '@highwater/storage';
import type { Replica } from '../replication/replica.ts';
import type { Leadership } from './leadership.ts';

const NEW_LEADER_WAIT_MS = 1000;

function notLeader(): HighwaterError {
  return new HighwaterError('NOT_LEADER_OR_FOLLOWER', 'The partition is changing leaders.');
}

function notSure(): HighwaterError {
  return new HighwaterError(
    'OFFSET_NOT_AVAILABLE',
    'The leader cannot be sure of the latest offset until it hears from enough in-sync replicas.',
  );
}

/** Reads committed batches at a partition's leader, waiting for them if asked to. */
export async function readFromLeader(
  replica: Replica | undefined,
  request: LeaderReadRequest,
  clock: Clock,
  call: Partial<CallContext>,
): Promise<LeaderReadReply> {
  const leadership = replica?.leadership;
  if (!leadership) throw notLeader();
  const { log } = leadership;
  try {
    await awaitLatestOffset(leadership, request.position);
    const offset = await resolvePosition(leadership, request.position);
    // A replaced leader must not tell a reader that what it read from the new one does not exist.
    if (offset > log.endOffset && !(await leadership.confirm())) throw notSure();
    checkRange(leadership, offset);
    if (request.waitMs > 0) await awaitBytes(leadership, offset, request, clock, call);
    const { highWatermark } = leadership;
    const endOffset = Math.min(highWatermark, request.untilOffset ?? highWatermark);
    let tombstoneHorizon: number;
    let batches: Buffer[];
    do {
      tombstoneHorizon = log.tombstoneHorizon;
      const hintedEnd = Math.min(endOffset, offset + (request.maxRecords ?? endOffset));
      ({ batches } = await readRange(leadership, offset, hintedEnd, request.maxBytes));
      // Compaction may have left nothing at those offsets.
      if (batches.length === 0 && hintedEnd < endOffset)
        ({ batches } = await readRange(leadership, offset, endOffset, request.maxBytes));
    } while (tombstoneHorizon !== log.tombstoneHorizon);
    // Retention may have overtaken a read that found nothing.
    if (batches.length === 0) checkRange(leadership, offset);
    return { offset, startOffset: log.startOffset, highWatermark, tombstoneHorizon, batches };
  } catch (error) {
    if (error instanceof LogDamagedError || error instanceof LogFailedError) replica.fail(log, error);
    throw leadership.ended ? notLeader() : error;
  }
}

/**
 * A new leader's high watermark can be behind what readers have already seen. It catches up with the
 * followers' first fetches, unless too few are in sync; then only reads by offset are served.
 */
async function awaitLatestOffset(leadership: Leadership, position: ReadPosition): Promise<void> {
  const needsLatest = typeof position !== 'number' && position !== 'earliest';
  if (
    leadership.knowsLatestOffset ||
    (!needsLatest && leadership.highWatermark >= leadership.epochStartOffset)
  )
    return;
  const known = await leadership.changed.until(
    () => leadership.knowsLatestOffset || leadership.ended,
    NEW_LEADER_WAIT_MS,
  );
  if (known || (leadership.isBelowMinimum && !needsLatest)) return;
  throw notSure();
}

async function resolvePosition(leadership: Leadership, position: ReadPosition): Promise<number> {
  if (typeof position === 'number') return position;
  if (position === 'earliest') return leadership.log.startOffset;
  // Taken first, so that a record committed during the search is not skipped.
  const { highWatermark } = leadership;
  if (position === 'latest') return highWatermark;
  const found = await leadership.log.findByTimestamp(position.timestampMs);
  return Math.min(found?.offset ?? highWatermark, highWatermark);
}

function checkRange({ log, ended, highWatermark }: Leadership, offset: number): void {
  if (ended) throw notLeader();
  if (offset >= log.startOffset && offset <= log.endOffset) return;
  throw new HighwaterError(
    'OFFSET_OUT_OF_RANGE',
    `Offset ${offset} is out of range: the partition starts at ${log.startOffset}, and its high watermark is ${highWatermark}.`,
  );
}

/** Counts the bytes and lets them go, so that a waiting reader holds no records in memory. */
async function awaitBytes(
  leadership: Leadership,
  offset: number,
  request: LeaderReadRequest,
  clock: Clock,
  call: Partial<CallContext>,
): Promise<void> {
  const deadlineMs = clock.monotonicMs() + request.waitMs;
  const untilOffset = request.untilOffset ?? Number.POSITIVE_INFINITY;
  let missingBytes = Math.min(request.minBytes, request.maxBytes);
  let countedOffset = offset;
  while (missingBytes > 0 && Math.max(offset, leadership.highWatermark) < untilOffset) {
    if (leadership.highWatermark <= countedOffset) {
      const grown = (): boolean => leadership.highWatermark > countedOffset || leadership.ended;
      if (!(await leadership.changed.until(grown, deadlineMs - clock.monotonicMs(), call.signal))) return;
    }
    if (missingBytes === 1 || leadership.ended) return;
    const { highWatermark } = leadership;
    const { sizeBytes, nextOffset } = await readRange(leadership, countedOffset, highWatermark, missingBytes);
    if (nextOffset < highWatermark) return;
    missingBytes -= sizeBytes;
    countedOffset = nextOffset;
  }
}

async function readRange(
  leadership: Leadership,
  offset: number,
  endOffset: number,
  maxBytes: number,
): Promise<{ batches: Buffer[]; sizeBytes: number; nextOffset: number }> {
  const batches: Buffer[] = [];
  let sizeBytes = 0;
  let nextOffset = offset;
  while (nextOffset < endOffset && sizeBytes < maxBytes) {
    const bytes = await leadership.log.read({
      offset: nextOffset,
      endOffset,
      maxBytes: maxBytes - sizeBytes,
    });
    if (bytes.length === 0 || (sizeBytes > 0 && sizeBytes + bytes.length > maxBytes)) break;
    batches.push(bytes);
    sizeBytes += bytes.length;
    nextOffset = offsetAfter(bytes);
  }
  if (leadership.ended) throw notLeader();
  return { batches, sizeBytes, nextOffset };
}

function offsetAfter(batches: Buffer): number {
  let at = 0;
  while (at + batchSizeBytes(batches, at) < batches.length) at += batchSizeBytes(batches, at);
  return readBatchHeader(batches, at).lastOffset + 1;
}
