import { COORDINATOR_TOPIC } from '@highwater/metadata';
import { decodeRecords, HighwaterError, readBatchHeader, splitBatches } from '@highwater/protocol';
import type { LeaderReadReply, PartitionKey } from '@highwater/rpc';
import { decodeEntry } from './records.ts';
import { CoordinatorState } from './state.ts';
import type { StatePartition } from './state-partition.ts';

/** Builds the coordinator's state by reading its partition from the start, and keeps that state up to date. */
export class Replay {
  readonly state = new CoordinatorState();
  readonly key: PartitionKey;
  nextOffset = 0;
  #hasCaughtUp = false;
  readonly #uncleanEpoch: number | undefined;
  /** Tombstones below this offset were gone before this replay began, with the records that they removed. */
  #knownHorizon = Number.POSITIVE_INFINITY;

  constructor(key: PartitionKey, partition: StatePartition) {
    this.key = key;
    this.#uncleanEpoch = uncleanEpochOf(partition);
  }

  /** Whether the replay has begun to read, and has yet to reach the log's end for the first time. */
  get isLoading(): boolean {
    return this.nextOffset > 0 && !this.#hasCaughtUp;
  }

  /** Reads once. After `lost`, the state can no longer be brought up to date, and a new replay must begin. */
  async advance(partition: StatePartition, waitMs: number): Promise<'behind' | 'caught-up' | 'lost'> {
    let reply: LeaderReadReply;
    try {
      reply = await partition.read(this.key, this.nextOffset, waitMs);
    } catch (error) {
      if (!(error instanceof HighwaterError)) throw error;
      await partition.pause();
      return error.code === 'OFFSET_OUT_OF_RANGE' ? 'lost' : 'behind';
    }

    if (uncleanEpochOf(partition) !== this.#uncleanEpoch) return 'lost';
    // Another leader may have compacted less, and so still have records that those tombstones remove.
    this.#knownHorizon = Math.min(this.#knownHorizon, reply.tombstoneHorizon);
    if (reply.tombstoneHorizon > Math.max(this.#knownHorizon, this.nextOffset)) return 'lost';
    this.nextOffset = reply.offset;
    for (const batch of reply.batches.flatMap((bytes) => [...splitBatches(bytes)])) {
      for (const record of decodeRecords(batch)) this.state.apply(decodeEntry(record));
      this.nextOffset = readBatchHeader(batch).lastOffset + 1;
    }
    if (this.nextOffset < reply.highWatermark) return 'behind';
    this.#hasCaughtUp = true;
    return 'caught-up';
  }
}

/**
 * The epoch of the last unclean election. It changes when committed records may have been lost, and their
 * offsets used again.
 */
function uncleanEpochOf({ image }: StatePartition): number | undefined {
  const topic = image.topics.get(COORDINATOR_TOPIC);
  return topic && image.partition(topic, 0)?.unclean_epoch;
}
