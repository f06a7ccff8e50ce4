import { type Marker, readInt64, writeInt64 } from '@highwater/protocol';
import { entriesWhile } from '../binary-search.ts';
import type { AbortedTransaction } from '../contract.ts';
import { type IndexContext, type IndexDigest, IndexFile } from './index-file.ts';

/** Where each field of an entry starts, as in Kafka. The first two bytes are its version, 0. */
const FIELD = { producerId: 2, firstOffset: 10, lastOffset: 18, stableOffset: 26 } as const;
const ENTRY_BYTES = 34;

export interface AbortedSummary {
  /** The lowest first offset of the segment's aborted transactions. */
  readonly firstOffset: number;
  readonly digest: IndexDigest;
}

/** A segment's `.txnindex`, like Kafka's `TransactionIndex`: the transactions that its markers abort, in order. */
export class TransactionIndex {
  readonly file: IndexFile;
  firstOffset: number;

  constructor(context: IndexContext, baseOffset: number, summary?: AbortedSummary) {
    this.file = new IndexFile(context, baseOffset, '.txnindex', summary?.digest);
    this.firstOffset = summary?.firstOffset ?? Number.MAX_SAFE_INTEGER;
  }

  summarize(): AbortedSummary {
    return { firstOffset: this.firstOffset, digest: this.file.digest };
  }

  add({ producerId, firstOffset, stableOffset }: Marker, markerOffset: number): void {
    const entry = this.file.extend(ENTRY_BYTES);
    writeInt64(entry, FIELD.producerId, producerId);
    writeInt64(entry, FIELD.firstOffset, firstOffset);
    writeInt64(entry, FIELD.lastOffset, markerOffset);
    writeInt64(entry, FIELD.stableOffset, stableOffset);
    this.firstOffset = Math.min(this.firstOffset, firstOffset);
  }

  /** Finds the aborted transactions that overlap the range. */
  async overlapping(offset: number, endOffset: number): Promise<AbortedTransaction[]> {
    const { unsaved } = this.file;
    const found: AbortedTransaction[] = [];
    for (const entries of [await this.file.loadSaved(), unsaved]) {
      for (let at = entriesBelow(entries, offset).length; at < entries.length; at += ENTRY_BYTES) {
        const field = (name: keyof typeof FIELD): number => readInt64(entries, at + FIELD[name]);
        const firstOffset = field('firstOffset');
        if (firstOffset < endOffset)
          found.push({ producerId: field('producerId'), firstOffset, lastOffset: field('lastOffset') });
        if (field('stableOffset') >= endOffset) return found;
      }
    }
    return found;
  }

  /**
   * Fills this empty index with the other's entries for markers below the offset, and returns whether there were any.
   */
  async copyBelow(other: TransactionIndex, offset: number): Promise<boolean> {
    const entries = entriesBelow(await other.file.loadAll(), offset);
    this.file.extend(entries.length).set(entries);
    for (let at = 0; at < entries.length; at += ENTRY_BYTES)
      this.firstOffset = Math.min(this.firstOffset, readInt64(entries, at + FIELD.firstOffset));
    return entries.length > 0;
  }
}

function entriesBelow(entries: Buffer, offset: number): Buffer {
  return entriesWhile(entries, ENTRY_BYTES, (at) => readInt64(entries, at + FIELD.lastOffset) < offset);
}
