import type { Isolation } from '@highwater/protocol';
import type { EpochEnd, TimedOffset } from '@highwater/storage';
import type { Leadership } from '../leader/leadership.ts';
import { type LeaderPartition, whileLeading } from './leader-partition.ts';

export type OffsetQuery = 'earliest' | 'latest' | 'newest record' | { readonly fromMs: number };

export interface FoundOffset extends TimedOffset {
  readonly leaderEpoch: number;
}

export const NO_OFFSET: FoundOffset = { offset: -1, timestampMs: -1, leaderEpoch: -1 };
const NO_EPOCH: EpochEnd = { epoch: -1, endOffset: -1 };

/** Answers a ListOffsets query from committed records only. A new leader may not know yet which those are (KIP-207). */
export async function findOffset(
  leader: LeaderPartition,
  query: OffsetQuery,
  isolation: Isolation = 'read_uncommitted',
): Promise<FoundOffset | 'OFFSET_NOT_AVAILABLE' | 'NOT_LEADER_OR_FOLLOWER'> {
  const { leadership } = leader;
  const { log, knowsLatestOffset } = leadership;
  const endOffset = leadership.readableOffset(isolation);
  if (query === 'earliest') return withEpoch(leadership, { offset: log.startOffset, timestampMs: -1 });
  if (typeof query === 'string' && !knowsLatestOffset) return 'OFFSET_NOT_AVAILABLE';
  if (query === 'latest')
    return { offset: endOffset, timestampMs: -1, leaderEpoch: leadership.state.leader_epoch };

  const search =
    query === 'newest record' ? log.findMaxTimestamp(endOffset) : log.findByTimestamp(query.fromMs);
  const found = await whileLeading(leader, search);
  if (leadership.ended) return 'NOT_LEADER_OR_FOLLOWER';
  if (found && found.offset < endOffset) return withEpoch(leadership, found);
  return knowsLatestOffset ? NO_OFFSET : 'OFFSET_NOT_AVAILABLE';
}

/**
 * Answers OffsetForLeaderEpoch (KIP-101, KIP-320). The log learns of an epoch only with its first batch, so the current
 * epoch is answered from the leadership.
 */
export function findEpochEnd({ log, state }: Leadership, epoch: number): EpochEnd {
  if (epoch < 0 || epoch > state.leader_epoch) return NO_EPOCH;
  if (epoch === state.leader_epoch) return { epoch, endOffset: log.endOffset };
  const end = log.endOfEpoch(epoch);
  return end.epoch < 0 ? { epoch, endOffset: end.endOffset } : end;
}

function withEpoch(
  { log, state, epochStartOffset }: Leadership,
  { offset, timestampMs }: TimedOffset,
): FoundOffset {
  const leaderEpoch = offset >= epochStartOffset ? state.leader_epoch : log.epochOf(offset);
  return { offset, timestampMs, leaderEpoch };
}
