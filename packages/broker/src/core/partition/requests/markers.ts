import { type Decision, HighwaterError } from '@highwater/protocol';
import { FindAbandoned, type PartitionMarker } from '@highwater/rpc';
import { type Appended, DiskFullError } from '@highwater/storage';
import type { ClusterContext } from '../../forwarding/context.ts';
import type { Leadership } from '../leader/leadership.ts';
import { repeatEvery } from '../repeat-every.ts';
import type { Replica } from '../replica.ts';
import type { ReplicaManager } from '../replica-manager.ts';
import { isDecided } from './delayed-produce.ts';

const ABANDONED_CHECK_INTERVAL_MS = 10_000;

/**
 * Appends the markers that end transactions, like Kafka's WriteTxnMarkers, and waits for their commit. Resolves to the
 * indexes of the markers that are not committed.
 */
export async function writeMarkers(
  replicas: ReplicaManager,
  markers: readonly PartitionMarker[],
  waitMs: number,
): Promise<number[]> {
  const written = markers.map(async (marker) => {
    const replica = replicas.get(marker.key);
    const leadership = replica?.leadership;
    const appended = leadership && storeMarker(replica, leadership, marker);
    if (!leadership || !appended) return false;
    await leadership.changed.until(() => isDecided(leadership, appended), waitMs);
    return leadership.highWatermark > appended.lastOffset;
  });
  return (await Promise.all(written)).flatMap((isWritten, index) => (isWritten ? [] : [index]));
}

/** A marker may use the disk's reserve, since readers and retention wait for it. */
function storeMarker(replica: Replica, leadership: Leadership, decision: Decision): Appended | undefined {
  const { log, state } = leadership;
  try {
    const appended = log.appendMarker(decision, state.leader_epoch);
    if (!appended.duplicate) replica.onLeaderAppend();
    return appended;
  } catch (error) {
    if (!(error instanceof HighwaterError)) throw error;
    if (error.code === 'KAFKA_STORAGE_ERROR' && !(error instanceof DiskFullError)) replica.fail(log, error);
    return undefined;
  }
}

/** Aborts a producer's open transaction, for which no marker will come. Returns undefined if the log refuses. */
export function abortOpenTransaction(
  replica: Replica,
  leadership: Leadership,
  producerId: number,
  number: number,
): Appended | undefined {
  const producerEpoch = leadership.log.describeProducer(producerId)?.producerEpoch ?? 0;
  return storeMarker(replica, leadership, { producerId, producerEpoch, number, committed: false });
}

/**
 * Periodically aborts the open transactions for which the coordinator will send no marker. An unclean election can
 * leave those behind by losing a marker or the coordinator's record, and they would block `read_committed` for good.
 */
export function abortAbandoned(
  { clock, logger, replicas, coordinator }: ClusterContext,
  signal: AbortSignal,
): Promise<void> {
  return repeatEvery(clock, ABANDONED_CHECK_INTERVAL_MS, signal, async () => {
    const found = [...replicas.all()].flatMap((replica) => {
      const { leadership } = replica;
      if (!leadership) return [];
      const { log } = leadership;
      return Array.from(log.openTransactions.keys(), (producerId) => ({
        replica,
        leadership,
        producerId,
        number: log.lastMarkerNumber(producerId) + 1,
      }));
    });
    if (found.length === 0) return;
    const open = found.map(({ replica, producerId }) => [replica.key, producerId] as const);
    const reply = await coordinator.callOnce(FindAbandoned, { open }).catch((error: unknown) => {
      if (!(error instanceof HighwaterError)) throw error;
    });
    for (const index of reply ? reply.abandoned : []) {
      const { replica, leadership, producerId, number } = found[index] as (typeof found)[number];
      if (leadership.ended) continue;
      // If the transaction's own marker has arrived meanwhile, the log treats this one as a duplicate.
      const appended = abortOpenTransaction(replica, leadership, producerId, number);
      if (appended?.duplicate === false)
        logger.warn(
          { ...replica.id, producerId },
          'aborted a transaction that the coordinator does not know',
        );
    }
  });
}
