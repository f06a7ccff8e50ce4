import type { UnknownLagCause } from '@highwater/protocol';
import type { PartitionRange } from '../routes/broker.ts';
import type { CommittedOffset } from '../routes/coordinator.ts';
import { offsetAfterCuts } from './log-cuts.ts';

/**
 * How many offsets a group has yet to read in one partition, up to where `read_committed` stops, or why
 * nobody can tell. The range must be newer than the commit, or a recent commit would seem to be past the end.
 */
export function lagOf(
  commit: CommittedOffset | undefined,
  range: PartitionRange | undefined,
  isReadOverHttp: boolean,
): number | UnknownLagCause {
  if (!range?.isLatest) return 'no-leader';
  const { startOffset, readableOffset, highWatermark } = range;
  const committed = commit && offsetAfterCuts(range, commit.offset, commit.validInEpoch);
  if (committed !== undefined && committed > highWatermark) return 'past-end';
  const lag = Math.max(0, readableOffset - Math.max(committed ?? 0, startOffset));
  // A Kafka client with no commit starts where its own auto.offset.reset says, and tells no broker.
  return committed === undefined && !isReadOverHttp && lag > 0 ? 'no-commit' : lag;
}
