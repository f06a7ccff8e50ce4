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

/** The keys of one retention that are in no block yet, by digest, in the order of their last change. */
export interface LooseKeys {
  readonly records: Map<string, KeyRecord>;
  sizeBytes: number;
}

export function keyBytes(record: KeyRecord): number {
  return (
    KEY_BYTES +
    ('receipt' in record ? record.receipt.length : OFFSET_BYTES * (record.baseOffsets?.length ?? 0))
  );
}

/** The idempotency keys that the coordinator's partition adds up to. */
export class KeyState {
  readonly loose: Readonly<Record<KeyRetention, LooseKeys>> = {
    full: { records: new Map(), sizeBytes: 0 },
    short: { records: new Map(), sizeBytes: 0 },
  };
  /** By their offsets in the coordinator's partition. */
  readonly blocks = new Map<number, BlockSummary>();
  readonly #index = new BlockIndex<number>();
  #packedCount = 0;

  get count(): number {
    return this.#packedCount + this.loose.full.records.size + this.loose.short.records.size;
  }

  /** A loose record is newer than any that a block has for the same key. */
  findLoose(digest: string): KeyRecord | undefined {
    return this.loose.full.records.get(digest) ?? this.loose.short.records.get(digest);
  }

  /** The offsets of the blocks that may hold the key, newest first. */
  blocksFor(digest: string): number[] {
    return this.#index.candidatesFor(digest);
  }

  putKey(digest: string, record: KeyRecord | null): void {
    const known = this.findLoose(digest);
    if (known) {
      const loose = this.loose[known.retention ?? 'full'];
      loose.records.delete(digest);
      loose.sizeBytes -= keyBytes(known);
    }
    if (!record) return;
    const loose = this.loose[record.retention ?? 'full'];
    loose.records.set(digest, record);
    loose.sizeBytes += keyBytes(record);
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
