import type { KeyRetention } from '@highwater/protocol';
import { DIGEST_LENGTH } from '@highwater/rpc';
import type { KeyBlockRecord, KeyRecord } from '../log/records.ts';
import { BlockIndex } from './block-index.ts';

/** Roughly what a key's record takes as JSON, without its offsets. */
export const KEY_BYTES = 200;
const OFFSET_BYTES = 8;

/** What stays in memory of a block. Its keys' records are read from the log when they are needed. */
export interface BlockSummary {
  readonly retention: KeyRetention;
  readonly newestMs: number;
  readonly keyCount: number;
  readonly indexNumber: number;
}

/**
 * The keys of one retention that have a record of their own. They are kept by digest, in the order of their
 * last change.
 */
export interface UnpackedKeys {
  readonly records: Map<string, KeyRecord>;
  sizeBytes: number;
}

export function keyBytes(record: KeyRecord): number {
  return (
    KEY_BYTES +
    ('receipt' in record ? record.receipt.length : OFFSET_BYTES * (record.baseOffsets?.length ?? 0))
  );
}

/** The part of `CoordinatorState` that holds idempotency keys. */
export class KeyState {
  readonly unpacked: Readonly<Record<KeyRetention, UnpackedKeys>> = {
    full: { records: new Map(), sizeBytes: 0 },
    short: { records: new Map(), sizeBytes: 0 },
  };
  /** The blocks, by their offsets in the coordinator's partition. */
  readonly blocks = new Map<number, BlockSummary>();
  readonly #index = new BlockIndex<number>();
  #packedCount = 0;

  get count(): number {
    return this.#packedCount + this.unpacked.full.records.size + this.unpacked.short.records.size;
  }

  /** An unpacked record is newer than any that a block has for the same key. */
  findUnpacked(digest: string): KeyRecord | undefined {
    return this.unpacked.full.records.get(digest) ?? this.unpacked.short.records.get(digest);
  }

  /** The offsets of the blocks that may hold the key, newest first. */
  blocksFor(digest: string): number[] {
    return this.#index.candidatesFor(digest);
  }

  putKey(digest: string, record: KeyRecord | null): void {
    const known = this.findUnpacked(digest);
    if (known) {
      const unpacked = this.unpacked[known.retention ?? 'full'];
      unpacked.records.delete(digest);
      unpacked.sizeBytes -= keyBytes(known);
    }
    if (!record) return;
    const unpacked = this.unpacked[record.retention ?? 'full'];
    unpacked.records.set(digest, record);
    unpacked.sizeBytes += keyBytes(record);
  }

  putBlock(offset: number, block: KeyBlockRecord | null): void {
    const known = this.blocks.get(offset);
    if (known) {
      this.blocks.delete(offset);
      this.#index.remove(known.indexNumber);
      this.#packedCount -= known.keyCount;
    }
    if (!block) return;
    const { retention, newestMs, digests } = block;
    const keyCount = digests.length / DIGEST_LENGTH;
    const indexNumber = this.#index.add(offset, digests, DIGEST_LENGTH);
    this.blocks.set(offset, { retention, newestMs, keyCount, indexNumber });
    this.#packedCount += keyCount;
  }
}
