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

/** What one pass of compaction, which goes from the oldest segment on, needs to know of transactions. */
export class TransactionCleaner {
  /** For the batches of the segment that was entered last. */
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

  /** The marker, with the time added if its transaction has just been found to have no records left. */
  stampIfEmptied(header: BatchHeader, marker: Marker, batch: Buffer): Buffer {
    if (marker.emptiedMs >= 0 || this.#hasRecords(marker)) return batch;
    const stamped = encodeMarker({ ...marker, emptiedMs: this.#nowMs }, header.maxTimestampMs);
    stampBatch(stamped, header.baseOffset, header.leaderEpoch);
    return stamped;
  }

  /**
   * The tombstone horizon that removing the marker calls for, or undefined if it must stay. Markers do not
   * go in order, so the horizon always rises: a replica that is refilling has inherited the old one.
   */
  horizonAfterRemoving({ baseOffset }: BatchHeader, marker: Marker): number | undefined {
    // The time may be another replica's, whose cleaning is ahead of this one's.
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
