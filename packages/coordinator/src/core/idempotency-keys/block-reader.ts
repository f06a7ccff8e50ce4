import { decodeRecords, HighwaterError, splitBatches } from '@highwater/protocol';
import type { Committer } from '../log/committer.ts';
import { decodeEntry, type KeyBlockRecord } from '../log/records.ts';
import type { StatePartition } from '../log/state-partition.ts';
import { type KeysByDigest, unpackBlock } from './block.ts';

/** Blocks are cached, because a client that sends a backlog again repeats keys that were packed together. */
const MAX_CACHED_BLOCKS = 16;
const MAX_READS_AT_ONCE = 16;

/** Reads blocks of keys back from the coordinator's partition. */
export class BlockReader {
  readonly #partition: StatePartition;
  readonly #committer: Committer;
  readonly #cached = new Map<number, Promise<KeysByDigest>>();
  #readCount = 0;

  constructor(partition: StatePartition, committer: Committer) {
    this.#partition = partition;
    this.#committer = committer;
  }

  /**
   * A block that cannot be read fails the request, which the broker repeats. The block's keys are never taken
   * for new ones.
   */
  async read(offset: number): Promise<KeysByDigest> {
    const cached = this.#cached.get(offset);
    if (cached) return cached;
    if (this.#readCount === MAX_READS_AT_ONCE) throw unreadable('Too many are being read.');
    const reading = this.#fetch(offset);
    this.#cached.set(offset, reading);
    if (this.#cached.size > MAX_CACHED_BLOCKS)
      this.#cached.delete(this.#cached.keys().next().value as number);
    return reading;
  }

  async #fetch(offset: number): Promise<KeysByDigest> {
    this.#readCount++;
    try {
      // The block may be part of an append that is not committed yet.
      await this.#committer.barrier();
      const { batches } = await this.#partition.read(this.#committer.partitionKey, offset, 0, 1);
      const record = batches
        .flatMap((bytes) => [...splitBatches(bytes)])
        .flatMap((batch) => decodeRecords(batch))
        .find((candidate) => candidate.offset === offset);
      const entry = record && decodeEntry(record);
      if (entry?.key[0] === 'key-block') return unpackBlock(entry.value as KeyBlockRecord);
      throw new HighwaterError('OFFSET_NOT_AVAILABLE', `The leader shows no block at offset ${offset}.`);
    } catch (error) {
      this.#cached.delete(offset);
      throw error instanceof HighwaterError ? unreadable(error.message) : error;
    } finally {
      this.#readCount--;
    }
  }
}

function unreadable(cause: string): HighwaterError {
  return new HighwaterError(
    'COORDINATOR_NOT_AVAILABLE',
    `The coordinator cannot read its stored idempotency keys. ${cause}`,
  );
}
