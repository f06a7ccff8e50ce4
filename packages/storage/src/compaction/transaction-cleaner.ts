import {
  type BatchHeader,
  encodeMarker,
  isTransactionData,
  type Marker,
  stampBatch,
} from '@highwater/protocol';
import type { LogState } from '../log/log-state.ts';
import { findAborted, matchAborted } from '../segment/find-aborted.ts';
import type { Segment } from '../segment/segment.ts';

/**
 * Tells a pass of compaction which batches are aborted and which markers may go, like Kafka's
 * `CleanedTransactionMetadata`. The pass must visit segments from the oldest on.
 */
export class TransactionCleaner {
  /** Valid for the batches of the segment that was last given to `enter`. */
  isAborted: (header: BatchHeader) => boolean = () => false;
  readonly #state: LogState;
  readonly #nowMs: number;
  /** By producer, the last offset of its last transactional batch that still has records. */
  readonly #keptOffsets = new Map<number, number>();

  constructor(state: LogState) {
    this.#state = state;
    this.#nowMs = state.time.nowMs();
  }

  async enter({ baseOffset, endOffset }: Segment): Promise<void> {
    this.isAborted = matchAborted(await findAborted(this.#state.segments, baseOffset, endOffset));
  }

  noteKept(header: BatchHeader): void {
    if (!isTransactionData(header)) return;
    const { producerId, lastOffset } = header;
    this.#keptOffsets.set(producerId, Math.max(lastOffset, this.#keptOffsets.get(producerId) ?? 0));
  }

  /** Returns the marker's batch, stamped with the time if this pass is the first to find its transaction empty. */
  stampIfEmptied(header: BatchHeader, marker: Marker, batch: Buffer): Buffer {
    if (marker.emptiedMs >= 0 || this.#hasRecords(marker)) return batch;
    const stamped = encodeMarker({ ...marker, emptiedMs: this.#nowMs }, header.maxTimestampMs);
    stampBatch(stamped, header.baseOffset, header.leaderEpoch);
    return stamped;
  }

  /**
   * Returns the tombstone horizon that removing the marker needs, or undefined if the marker must stay. The result is
   * always above the current horizon: markers are not removed in offset order, and a replica that is refilling has
   * already inherited the current one.
   */
  horizonAfterRemoving({ baseOffset }: BatchHeader, marker: Marker): number | undefined {
    // The marker may have been stamped by another replica, whose compaction is ahead of this one's.
    if (this.#hasRecords(marker)) return undefined;
    const { emptiedMs } = marker;
    const { config, tombstoneHorizon, highWatermark } = this.#state;
    const horizon = Math.max(baseOffset, tombstoneHorizon) + 1;
    const hasExpired = emptiedMs >= 0 && this.#nowMs - emptiedMs >= config.deleteRetentionMs;
    return hasExpired && horizon <= highWatermark ? horizon : undefined;
  }

  #hasRecords({ producerId, firstOffset }: Marker): boolean {
    return firstOffset >= 0 && (this.#keptOffsets.get(producerId) ?? -1) >= firstOffset;
  }
}
