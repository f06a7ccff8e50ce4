import { type BatchFault, checkProducedBatch } from '@highwater/protocol';
import type { Clock } from '@highwater/runtime';
import type { Appended } from '@highwater/storage';
import { isDecided, type StoreOptions, storeBatch } from '../leader/append.ts';
import { type Led, watch } from './leaders.ts';

export interface StoredBatch {
  readonly led: Led;
  readonly appended: Appended;
  /** -1 unless the batch has just been given the broker's time. */
  readonly appendTimeMs: number;
}

/** Checks a batch as a client encoded it, and appends those very bytes. */
export function storeProduced(
  led: Led,
  batch: Buffer,
  { maxExpandedBytes, ...options }: Omit<StoreOptions, 'wallMs'> & { readonly maxExpandedBytes: number },
  clock: Clock,
): StoredBatch | BatchFault {
  const { replica, leadership } = led;
  const { config } = replica;
  const wallMs = clock.wallMs();
  const keepsTimes = config['message.timestamp.type'] === 'CreateTime';
  const fault = checkProducedBatch(batch, {
    maxBytes: config['max.message.bytes'],
    maxExpandedBytes,
    requireKeys: config['cleanup.policy'] !== 'delete',
    latestTimestampMs: keepsTimes
      ? wallMs + config['message.timestamp.after.max.ms']
      : Number.POSITIVE_INFINITY,
  });
  if (fault) return fault;
  const appended = storeBatch(replica, leadership, batch, { ...options, wallMs });
  if ('code' in appended) return appended;
  return { led, appended, appendTimeMs: keepsTimes || appended.duplicate ? -1 : wallMs };
}

/** Resolves once each batch is committed or cannot be, or at the timeout. Undefined if that is so already. */
export function awaitCommits(
  batches: readonly StoredBatch[],
  clock: Clock,
  timeoutMs: number,
  isOver: typeof isDecided = isDecided,
): Promise<void> | undefined {
  let decidedCount = 0;
  const allDecided = (): boolean => {
    for (let next = batches[decidedCount]; next; next = batches[++decidedCount])
      if (!isOver(next.led.leadership, next.appended)) return false;
    return true;
  };
  return allDecided() ? undefined : watch(batches, allDecided, { clock, timeoutMs });
}
