import { HighwaterError, messageOf, offsetAfter } from '@highwater/protocol';
import type { FetchedPartition, LogEnd } from '@highwater/rpc';
import type { Log } from '@highwater/storage';
import type { BrokerContext } from '../../context.ts';
import type { Replica } from '../replica.ts';

/**
 * Applies the leader's answer for one partition at a follower, like Kafka's
 * `ReplicaFetcherThread.processPartitionData`. No reference to `bytes` is kept. Returns undefined if the leader can go
 * on sending. If a promise is returned, the leader needs a new position once it has resolved.
 */
export function applyFetched(
  context: BrokerContext,
  replica: Replica,
  fetched: FetchedPartition,
  bytes: Buffer,
): Promise<void> | undefined {
  const { storage } = replica;
  const { log } = storage;
  if (!log) return undefined;
  if (fetched.settledOffsets) replica.queueHold.heard = fetched.settledOffsets;
  const correcting = correct(context, replica, log, fetched, bytes);
  if (correcting) return correcting;
  if (fetched.caughtUp) {
    storage.isVerified = true;
    if (storage.mayBeIncomplete) storage.markComplete();
  }
  if (fetched.fetchOffset !== undefined && !append(context, replica, log, fetched, bytes))
    return Promise.resolve();
  log.highWatermark = Math.max(log.highWatermark, Math.min(fetched.highWatermark, log.endOffset));
  if (fetched.startOffset <= log.startOffset) return undefined;
  // A position sent meanwhile, perhaps in another session, still has the old start, so another must follow.
  return log.advanceStart(fetched.startOffset).then(
    () => replica.onStartMoved(),
    (error: unknown) => replica.fail(log, error),
  );
}

/** The end of the part of the log that is known to be committed, if there is such a part. */
export function committedIn(log: Log): LogEnd | undefined {
  const endOffset = log.highWatermark;
  return endOffset > log.startOffset ? { lastEpoch: log.epochOf(endOffset - 1), endOffset } : undefined;
}

/** Truncates, empties or sets aside the log as the leader asks. Returns undefined if the log can stay as it is. */
function correct(
  { logger }: BrokerContext,
  replica: Replica,
  log: Log,
  { diverged, restart, lacksCommitted }: FetchedPartition,
  bytes: Buffer,
): Promise<void> | undefined {
  if (replica.storage.note.awaitsFolder)
    return replica.rewrite(log, () => replica.storage.stopAwaitingFolder());
  const offset = diverged && Math.min(diverged.endOffset, log.endOfEpoch(diverged.epoch).endOffset);
  if (lacksCommitted || (offset !== undefined && offset < (committedIn(log)?.endOffset ?? 0))) {
    const reason = `Its leader, broker ${replica.state.leader}, lacks records below offset ${log.highWatermark} that were committed. They are kept in set-aside/.`;
    replica.supersede(log, reason);
    return Promise.resolve();
  }
  if (offset !== undefined) {
    const { topic, partition } = replica.id;
    logger.info({ topic, partition, from: log.endOffset, to: offset }, "truncating to the leader's log");
    return replica.rewrite(log, () => log.truncateTo(offset));
  }
  if (!restart) return undefined;
  const producers = Buffer.from(bytes);
  return replica.rewrite(log, async () => {
    // If the replica led before it had refilled, it would hand out committed offsets a second time.
    if (restart.offset < log.highWatermark) await replica.storage.markIncomplete('records');
    await log.resetTo(restart.offset, producers, restart.tombstoneHorizon);
  });
}

/** Returns whether the log took all of the batches. */
function append(
  { logger }: BrokerContext,
  replica: Replica,
  log: Log,
  { fetchOffset, ageMs }: FetchedPartition,
  batches: Buffer,
): boolean {
  // A log takes a gap in the offsets for the work of compaction, so it would not notice a missing reply.
  if (fetchOffset !== log.endOffset) return false;
  try {
    if (batches.length > 0) replica.appendIfRoom(batches.length, () => log.appendAsFollower(batches, ageMs));
    return batches.length === 0 || log.endOffset === offsetAfter(batches);
  } catch (error) {
    if (error instanceof HighwaterError && error.code === 'CORRUPT_MESSAGE') {
      // The leader has checked these batches, so they were damaged on the way. The follower fetches them again.
      logger.warn({ leader: replica.state.leader, cause: messageOf(error) }, 'refused fetched records');
    } else replica.fail(log, error);
    return false;
  }
}
