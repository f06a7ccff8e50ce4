import { HighwaterError, type Isolation, offsetAfter } from '@highwater/protocol';
import {
  type CallContext,
  type LeaderReadReply,
  type LeaderReadRequest,
  offsetAfterCuts,
} from '@highwater/rpc';
import { LogDamagedError, LogFailedError, type ReadRange } from '@highwater/storage';
import { confirmLeadership } from '../leader/confirm-leadership.ts';
import type { Leadership } from '../leader/leadership.ts';
import type { Replica } from '../replica.ts';
import { hasRecords, hideAborted } from './visible-records.ts';

const NEW_LEADER_WAIT_MS = 1000;
/** How many reads one request may spend on passing markers and aborted records. */
const MAX_EMPTY_READS = 16;

function notLeader(): HighwaterError {
  return new HighwaterError('NOT_LEADER_OR_FOLLOWER', 'The partition is changing leaders.');
}

function notSure(): HighwaterError {
  return new HighwaterError(
    'OFFSET_NOT_AVAILABLE',
    'The leader cannot be sure of the latest offset until it hears from enough in-sync replicas.',
  );
}

/**
 * Reads committed batches at a partition's leader for the HTTP front or another service, and waits for them if asked
 * to.
 */
export async function readFromLeader(
  replica: Replica | undefined,
  request: LeaderReadRequest,
  call?: CallContext,
): Promise<LeaderReadReply> {
  const leadership = replica?.leadership;
  if (!leadership) throw notLeader();
  const { log } = leadership;
  try {
    await awaitLatestOffset(leadership);
    const offset = await resolvePosition(leadership, request);
    const rewound = offsetAfterCuts(leadership, offset, request.validInEpoch);
    if (rewound < offset) return { ...boundsOf(leadership), offset: rewound, batches: [] };
    // A replaced leader must not tell a reader that what it read from the new one does not exist.
    if (offset > log.endOffset && !(await confirmLeadership(leadership))) throw notSure();
    checkRange(leadership, offset);
    const hasNews = (): boolean => leadership.readableOffset(request.isolation) > offset || leadership.ended;
    if (request.waitMs > 0) await leadership.changed.until(hasNews, request.waitMs, call?.signal);
    // The followers may have fallen silent during the wait.
    if (request.waitMs > 0 && !leadership.knowsLatestOffset) throw notSure();
    const { highWatermark, lastStableOffset } = leadership;
    const endOffset = Math.min(
      leadership.readableOffset(request.isolation),
      request.untilOffset ?? highWatermark,
    );
    let tombstoneHorizon: number;
    let batches: Buffer[];
    do {
      tombstoneHorizon = log.tombstoneHorizon;
      batches = await readSome(leadership, offset, endOffset, request);
    } while (tombstoneHorizon !== log.tombstoneHorizon);
    // Retention may have overtaken a read that found nothing.
    if (batches.length === 0) checkRange(leadership, offset);
    for (const { length } of batches) replica.traffic.bytesOut += length * (request.readerCount ?? 1);
    return { ...boundsOf(leadership), offset, highWatermark, lastStableOffset, tombstoneHorizon, batches };
  } catch (error) {
    if (error instanceof LogDamagedError || error instanceof LogFailedError) replica.fail(log, error);
    throw leadership.ended ? notLeader() : error;
  }
}

function boundsOf({
  log,
  state,
  highWatermark,
  lastStableOffset,
}: Leadership): Omit<LeaderReadReply, 'offset' | 'batches'> {
  const { startOffset, tombstoneHorizon } = log;
  return { leaderEpoch: state.leader_epoch, startOffset, highWatermark, lastStableOffset, tombstoneHorizon };
}

/**
 * Every reply shows the high watermark, and a new leader's can be behind what readers have already seen (KIP-207). The
 * high watermark catches up with the followers' first fetches, unless too few are in sync.
 */
async function awaitLatestOffset(leadership: Leadership): Promise<void> {
  if (leadership.knowsLatestOffset) return;
  const leftMs = leadership.startedMs + NEW_LEADER_WAIT_MS - leadership.context.clock.monotonicMs();
  if (leftMs > 0)
    await leadership.changed.until(() => leadership.knowsLatestOffset || leadership.ended, leftMs);
  if (!leadership.knowsLatestOffset) throw notSure();
}

async function resolvePosition(
  leadership: Leadership,
  { position, isolation }: LeaderReadRequest,
): Promise<number> {
  if (typeof position === 'number') return position;
  if (position === 'earliest') return leadership.log.startOffset;
  // The latest offset is taken before the search, so that a record committed during the search is not skipped.
  const latest = leadership.readableOffset(isolation);
  if (position === 'latest') return latest;
  const found = await leadership.log.findByTimestamp(position.timestampMs);
  return Math.min(found?.offset ?? latest, latest);
}

function checkRange({ log, ended, highWatermark }: Leadership, offset: number): void {
  if (ended) throw notLeader();
  if (offset >= log.startOffset && offset <= log.endOffset) return;
  throw new HighwaterError(
    'OFFSET_OUT_OF_RANGE',
    `Offset ${offset} is out of range: the partition starts at ${log.startOffset}, and its high watermark is ${highWatermark}.`,
  );
}

/** Reads on past offsets that hold nothing for the reader: gaps, markers and aborted records. */
async function readSome(
  leadership: Leadership,
  offset: number,
  endOffset: number,
  { maxRecords = endOffset, maxBytes, isolation }: LeaderReadRequest,
): Promise<Buffer[]> {
  let range = { offset, endOffset: Math.min(endOffset, offset + maxRecords), maxBytes };
  let passed: Buffer[] = [];
  for (let count = 0; count < MAX_EMPTY_READS; count++) {
    const { batches, nextOffset } = await readRange(leadership, range, isolation);
    if (batches.some(hasRecords)) return batches;
    if (batches.length > 0) passed = batches;
    if (nextOffset >= endOffset || (batches.length === 0 && range.endOffset === endOffset)) break;
    range = { offset: nextOffset, endOffset, maxBytes };
  }
  return passed;
}

async function readRange(
  leadership: Leadership,
  { offset, endOffset, maxBytes }: ReadRange,
  isolation: Isolation | undefined,
): Promise<{ batches: Buffer[]; nextOffset: number }> {
  const batches: Buffer[] = [];
  let sizeBytes = 0;
  let nextOffset = offset;
  while (nextOffset < endOffset && sizeBytes < maxBytes) {
    const range = { offset: nextOffset, endOffset, maxBytes: maxBytes - sizeBytes };
    const { batches: bytes, aborted } = await leadership.readBatches(range, isolation);
    if (bytes.length === 0 || (sizeBytes > 0 && sizeBytes + bytes.length > maxBytes)) break;
    batches.push(hideAborted(bytes, aborted));
    sizeBytes += bytes.length;
    nextOffset = offsetAfter(bytes);
  }
  if (leadership.ended) throw notLeader();
  return { batches, nextOffset };
}
