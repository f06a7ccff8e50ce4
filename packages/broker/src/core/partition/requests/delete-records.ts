import { HighwaterError } from '@highwater/protocol';
import { lowWatermarkOf } from '../leader/low-watermark.ts';
import type { Replica } from '../replica.ts';

export interface DeleteOptions {
  /** The time that the request has left. */
  readonly waitMs: () => number;
  readonly signal?: AbortSignal;
}

/**
 * Deletes the records below an offset at the partition's leader (KIP-107). Resolves to the partition's new start once
 * no replica that could be elected still has them. After an error, the records may or may not be gone.
 */
export async function deleteRecordsAtLeader(
  replica: Replica | undefined,
  below: number | 'high-watermark',
  { waitMs, signal }: DeleteOptions,
): Promise<number> {
  const leadership = replica?.leadership;
  if (!leadership) throw notLeader();
  if (replica.config['cleanup.policy'] === 'compact')
    throw new HighwaterError('POLICY_VIOLATION', 'Records cannot be deleted with cleanup.policy=compact.');

  const until = async (condition: () => boolean): Promise<void> => {
    const isOver = (): boolean => leadership.ended || leadership.cannotCommit || condition();
    const inTime = await leadership.changed.until(isOver, waitMs(), signal);
    if (leadership.ended) throw notLeader();
    // Below the minimum a replica outside the ISR could be elected, and it would not know of the deletion.
    if (leadership.cannotCommit)
      throw new HighwaterError('NOT_ENOUGH_REPLICAS', 'The ISR is below min.insync.replicas.');
    if (!inTime)
      throw new HighwaterError('REQUEST_TIMED_OUT', 'The in-sync replicas did not confirm in time.');
  };

  await until(() => leadership.knowsLatestOffset);
  const { log, highWatermark } = leadership;
  const offset = below === 'high-watermark' ? highWatermark : below;
  if (offset < 0 || offset > highWatermark)
    throw new HighwaterError('OFFSET_OUT_OF_RANGE', `Offset ${offset} is not from 0 to ${highWatermark}.`);
  await log.advanceStart(offset).catch((error: unknown) => replica.fail(log, error));
  replica.onStartMoved();
  await until(() => lowWatermarkOf(leadership) >= offset);
  return lowWatermarkOf(leadership);
}

function notLeader(): HighwaterError {
  return new HighwaterError('NOT_LEADER_OR_FOLLOWER', 'This broker does not lead the partition.');
}
