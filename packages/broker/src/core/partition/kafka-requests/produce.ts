import { type BatchFault, checkProducedBatch } from '@highwater/protocol';
import type { Clock } from '@highwater/runtime';
import type { Appended } from '@highwater/storage';
import { recordRulesOf } from '../../record-rules.ts';
import { type StoreOptions, storeBatch } from '../requests/append.ts';
import { isDecided } from '../requests/delayed-produce.ts';
import { type LeaderPartition, watch } from './leader-partition.ts';

export interface StoredBatch {
  readonly leader: LeaderPartition;
  readonly appended: Appended;
  /** The time that the broker has just stamped on the batch, or -1 if it stamped none. */
  readonly appendTimeMs: number;
}

interface ProduceOptions extends Omit<StoreOptions, 'wallMs'> {
  readonly maxExpandedBytes: number;
  /** Why the batch does not fit the topic's schema. */
  readonly schemaFault?: BatchFault | undefined;
}

/** Checks a batch as a client encoded it, and appends those very bytes. */
export function storeProduced(
  leader: LeaderPartition,
  batch: Buffer,
  { maxExpandedBytes, schemaFault, ...options }: ProduceOptions,
  clock: Clock,
): StoredBatch | BatchFault {
  const { replica, leadership } = leader;
  const { config } = replica;
  const wallMs = clock.wallMs();
  const keepsTimes = config['message.timestamp.type'] === 'CreateTime';
  const fault = checkProducedBatch(batch, recordRulesOf(config, wallMs), maxExpandedBytes);
  if (fault) return fault;
  // The retry of a stored batch must not be refused for a version that was deleted in between.
  if (schemaFault && !leadership.log.findDuplicate(batch)) return schemaFault;
  const appended = storeBatch(replica, leadership, batch, { ...options, wallMs });
  if ('code' in appended) return appended;
  return { leader, appended, appendTimeMs: keepsTimes || appended.duplicate ? -1 : wallMs };
}

/** Resolves once `isOver` holds for every batch, or at the timeout. Returns undefined if it holds already. */
export function awaitCommits(
  batches: readonly StoredBatch[],
  clock: Clock,
  timeoutMs: number,
  isOver: typeof isDecided = isDecided,
): Promise<void> | undefined {
  let decidedCount = 0;
  const allDecided = (): boolean => {
    for (let next = batches[decidedCount]; next; next = batches[++decidedCount])
      if (!isOver(next.leader.leadership, next.appended)) return false;
    return true;
  };
  return allDecided() ? undefined : watch(batches, allDecided, { clock, timeoutMs });
}
