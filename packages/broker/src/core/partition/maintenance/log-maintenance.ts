import pLimit from 'p-limit';
import type { PartitionContext } from '../context.ts';
import { CONCURRENT_DISK_TASKS } from '../disk/folder-queue.ts';
import { repeatEvery } from '../repeat-every.ts';
import type { Replica } from '../replica.ts';
import { Scrubber } from './scrubber.ts';

/** Starts retention, compaction and scrubbing. Kafka runs the first two in `LogManager` and `LogCleaner`. */
export function startLogMaintenance(
  context: PartitionContext,
  replicas: ReadonlyMap<unknown, Replica>,
  signal: AbortSignal,
): void {
  const { clock, config, fail } = context;
  repeatEvery(clock, config['log.retention.check.interval.ms'], signal, async () => {
    await pLimit(CONCURRENT_DISK_TASKS).map([...replicas.values()], applyRetention);
  }).catch(fail);
  repeatEvery(clock, config['log.cleaner.backoff.ms'], signal, () => compact(replicas)).catch(fail);
  new Scrubber(context, replicas, signal).run().catch(fail);
}

async function applyRetention(replica: Replica): Promise<void> {
  const { log } = replica.storage;
  if (!log) return;
  try {
    // This periodic sync bounds what a crash can cost a topic with `flush.before.ack=false`.
    if (!replica.storage.flushes) await log.syncSegments();
    const { startOffset } = log;
    if (replica.storage.log === log) await log.applyRetention(replica.queueHold.heldOffset);
    if (log.startOffset > startOffset) replica.onStartMoved();
  } catch (error) {
    replica.fail(log, error);
  }
}

/** Compacts one log at a time, which bounds the memory that compaction takes. */
async function compact(replicas: ReadonlyMap<unknown, Replica>): Promise<void> {
  for (const replica of [...replicas.values()]) {
    const { log } = replica.storage;
    if (log?.config.compact)
      await log.compact(replica.queueHold.heldOffset).catch((error: unknown) => replica.fail(log, error));
  }
}
