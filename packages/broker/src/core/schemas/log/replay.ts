import { decodeRecords, HighwaterError, offsetAfter, splitBatches } from '@highwater/protocol';
import type { LeaderReadReply } from '@highwater/rpc';
import type { PartitionId } from '@highwater/storage';
import type { ClusterContext } from '../../forwarding/context.ts';
import type { RecordReader } from '../../forwarding/read/record-reader.ts';
import { decodeEntry, type Entry } from '../state/entries.ts';
import { RegistryState } from '../state/registry-state.ts';

const READ_BYTES = 1024 * 1024;
const METADATA_WAIT_MS = 1000;

export interface ReplayContext extends ClusterContext {
  readonly reader: RecordReader;
}

/** One reading of the registry's log from its start, which lasts until the log is cut or replaced. */
export class Replay {
  readonly state = new RegistryState();
  /** Undefined for the empty registry of a cluster that has no such topic. */
  readonly id: PartitionId | undefined;
  /** The epoch of the last unclean election. It changes when committed records may have been lost. */
  readonly uncleanEpoch: number | undefined;
  /** The state has the records below this offset. */
  endOffset = 0;
  readonly #context: ReplayContext;
  /** Tombstones below this offset were gone before this replay began, with the records that they removed. */
  #knownHorizon = Number.POSITIVE_INFINITY;
  #isLost = false;

  constructor(context: ReplayContext, id: PartitionId | undefined) {
    this.#context = context;
    this.id = id;
    this.uncleanEpoch = id && context.router.stateOf(id)?.unclean_epoch;
  }

  /** Whether the log is still the one that was read. If it is not, a new replay must begin. */
  isOf(id: PartitionId | undefined): boolean {
    const uncleanEpoch = id && this.#context.router.stateOf(id)?.unclean_epoch;
    return !this.#isLost && id?.topicId === this.id?.topicId && uncleanEpoch === this.uncleanEpoch;
  }

  /**
   * Reads to the high watermark, and resolves to false if the replay can go no further. The state changes in one step,
   * since a part of a compacted log can have a version without its schema.
   */
  async advance(): Promise<boolean> {
    const { id } = this;
    if (!id) return true;
    const entries = new Map<string, Entry>();
    for (let offset = this.endOffset; ; ) {
      const reply = await this.#read(id, offset);
      this.#isLost ||= !reply;
      if (!reply || !this.isOf(id)) return false;
      for (const batch of reply.batches.flatMap((bytes) => [...splitBatches(bytes)]))
        for (const record of decodeRecords(batch)) entries.set(String(record.key), decodeEntry(record));
      const last = reply.batches.at(-1);
      offset = last ? offsetAfter(last) : Math.max(offset, reply.highWatermark);
      if (offset < reply.highWatermark) continue;
      this.state.apply(entries.values());
      this.endOffset = offset;
      return true;
    }
  }

  /** Resolves to undefined if the log no longer goes on from the offset. */
  async #read(id: PartitionId, offset: number): Promise<LeaderReadReply | undefined> {
    const { reader, router, metadata } = this.#context;
    const reply = await reader.readPartition(id, offset, READ_BYTES).catch((error: unknown) => {
      const isCut = error instanceof HighwaterError && error.code === 'OFFSET_OUT_OF_RANGE' && offset > 0;
      if (!isCut) throw error;
    });
    if (!reply) return undefined;
    // A leader epoch that this broker has not heard of may have come from an unclean election.
    const knowsEpoch = (): boolean => (router.stateOf(id)?.leader_epoch ?? -1) >= reply.leaderEpoch;
    if (!(await metadata.changed.until(knowsEpoch, METADATA_WAIT_MS)))
      throw new HighwaterError(
        'BROKER_NOT_AVAILABLE',
        "This broker's metadata is behind. Try another broker.",
      );
    // Compaction may have removed a tombstone before this replay came to it, and so a deletion would be missed.
    this.#knownHorizon = Math.min(this.#knownHorizon, reply.tombstoneHorizon);
    return reply.tombstoneHorizon > Math.max(this.#knownHorizon, offset) ? undefined : reply;
  }
}
