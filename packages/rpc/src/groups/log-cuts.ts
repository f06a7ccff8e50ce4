import type { PartitionRange } from '../routes/broker.ts';
import type { CommittedOffset } from '../routes/coordinator.ts';

/**
 * A leader epoch in which the committed offset was a position in the log. A Kafka client gives its last
 * record's.
 */
export function epochOfCommit(commit: CommittedOffset | undefined): number | undefined {
  return commit?.validInEpoch ?? commit?.leaderEpoch;
}

/**
 * An unclean election cuts the log and gives the offsets after the cut to new records. A reader that was past
 * the cut goes back to it, which is where the first epoch after its own begins (KIP-320). Any other reader
 * stays where it is.
 */
export function offsetAfterCuts(
  { epochStarts }: Pick<PartitionRange, 'epochStarts'>,
  offset: number,
  validInEpoch: number | undefined,
): number {
  const next = validInEpoch === undefined ? undefined : epochStarts?.find(([epoch]) => epoch > validInEpoch);
  return next ? Math.min(offset, next[1]) : offset;
}
