import { type BatchHeader, type Marker, readInt64, writeInt64 } from '@highwater/protocol';
import { entriesWhile } from '../binary-search.ts';
import { type IndexContext, type IndexDigest, IndexFile } from './index-file.ts';
import { type AbortedSummary, TransactionIndex } from './transaction-index.ts';

export const OFFSET_ENTRY_BYTES = 8;
export const TIME_ENTRY_BYTES = 12;

export interface OffsetEntry {
  readonly lastOffset: number;
  /** Where the batch that ends at `lastOffset` starts. */
  readonly position: number;
}

export interface TimeEntry {
  /** The largest timestamp in the segment up to this entry. */
  readonly timestampMs: number;
  /** The last offset of the first batch that has that timestamp. */
  readonly lastOffset: number;
}

export function readOffsetEntry(entries: Buffer, at: number, baseOffset: number): OffsetEntry {
  return { lastOffset: baseOffset + entries.readInt32BE(at), position: entries.readInt32BE(at + 4) };
}

export function readTimeEntry(entries: Buffer, at: number, baseOffset: number): TimeEntry {
  return { timestampMs: readInt64(entries, at), lastOffset: baseOffset + entries.readInt32BE(at + 8) };
}

/** What the snapshot stores of a segment's indexes. */
export interface IndexSummary {
  readonly newest: TimeEntry;
  readonly indexedTimestampMs: number;
  readonly indexedPosition: number;
  readonly offsets: IndexDigest;
  readonly times: IndexDigest;
  readonly aborted?: AbortedSummary | undefined;
}

/**
 * A segment's sparse indexes: Kafka's `OffsetIndex` and `TimeIndex`, and its transaction index. A method that meets a
 * bad file fails with `BadIndexError`.
 */
export class SegmentIndex {
  /** Only a segment with an abort marker has a transaction index. */
  aborted: TransactionIndex | undefined;
  readonly #context: IndexContext;
  readonly #baseOffset: number;
  readonly #offsets: IndexFile;
  readonly #times: IndexFile;
  #newest: TimeEntry;
  #indexedTimestampMs: number;
  #indexedPosition: number;

  constructor(context: IndexContext, baseOffset: number, summary?: IndexSummary) {
    this.#context = context;
    this.#baseOffset = baseOffset;
    this.#offsets = new IndexFile(context, baseOffset, '.index', summary?.offsets);
    this.#times = new IndexFile(context, baseOffset, '.timeindex', summary?.times);
    this.aborted = summary?.aborted && new TransactionIndex(context, baseOffset, summary.aborted);
    this.#newest = summary?.newest ?? { timestampMs: -1, lastOffset: baseOffset };
    this.#indexedTimestampMs = summary?.indexedTimestampMs ?? -1;
    this.#indexedPosition = summary?.indexedPosition ?? 0;
  }

  get files(): IndexFile[] {
    return [this.#offsets, this.#times, ...(this.aborted ? [this.aborted.file] : [])];
  }

  /** The largest timestamp in the segment, or -1 if no record has one. */
  get maxTimestampMs(): number {
    return this.#newest.timestampMs;
  }

  summarize(): IndexSummary {
    return {
      newest: this.#newest,
      indexedTimestampMs: this.#indexedTimestampMs,
      indexedPosition: this.#indexedPosition,
      offsets: this.#offsets.digest,
      times: this.#times.digest,
      aborted: this.aborted?.summarize(),
    };
  }

  add(
    { lastOffset, maxTimestampMs, recordCount }: BatchHeader,
    position: number,
    intervalBytes: number,
    marker: Marker | undefined,
  ): void {
    if (marker && !marker.committed && marker.firstOffset >= 0) {
      this.aborted ??= new TransactionIndex(this.#context, this.#baseOffset);
      this.aborted.add(marker, lastOffset);
    }
    if (recordCount > 0 && maxTimestampMs > this.#newest.timestampMs)
      this.#newest = { timestampMs: maxTimestampMs, lastOffset };
    if (position - this.#indexedPosition <= intervalBytes) return;
    const entry = this.#offsets.extend(OFFSET_ENTRY_BYTES);
    entry.writeInt32BE(lastOffset - this.#baseOffset, 0);
    entry.writeInt32BE(position, 4);
    this.#indexedPosition = position;
    this.addLargestTimestamp();
  }

  addLargestTimestamp(): void {
    if (this.#newest.timestampMs <= this.#indexedTimestampMs) return;
    const entry = this.#times.extend(TIME_ENTRY_BYTES);
    writeInt64(entry, 0, this.#newest.timestampMs);
    entry.writeInt32BE(this.#newest.lastOffset - this.#baseOffset, 8);
    this.#indexedTimestampMs = this.#newest.timestampMs;
  }

  /** The last indexed batch that ends below the offset. */
  async entryBelow(offset: number): Promise<OffsetEntry | undefined> {
    return (
      this.#lastOffsetEntry(this.#offsetsBelow(this.#offsets.unsaved, offset)) ??
      this.#lastOffsetEntry(this.#offsetsBelow(await this.#offsets.loadSaved(), offset))
    );
  }

  /** An indexed batch that lies shortly before the first batch at or after the time. */
  async entryBeforeTime(timestampMs: number): Promise<OffsetEntry | undefined> {
    const newest = this.#newest;
    const times = await this.#times.loadAll();
    const at = this.#timesWhile(times, (entry) => entry.timestampMs < timestampMs).length;
    return this.entryBelow(
      (at < times.length ? readTimeEntry(times, at, this.#baseOffset) : newest).lastOffset,
    );
  }

  /** The largest timestamp of the indexed batches that end below the offset, or -1. */
  async timestampBelow(offset: number): Promise<number> {
    const times = this.#timesWhile(await this.#times.loadAll(), (entry) => entry.lastOffset < offset);
    return times.length === 0 ? -1 : readInt64(times, times.length - TIME_ENTRY_BYTES);
  }

  /** Returns a copy of the index as it was just after its last entry below the offset, and that entry. */
  async rewind(offset: number): Promise<{ index: SegmentIndex; entry: OffsetEntry | undefined }> {
    const index = new SegmentIndex(this.#context, this.#baseOffset);
    const offsets = this.#offsetsBelow(await this.#offsets.loadAll(), offset);
    const entry = this.#lastOffsetEntry(offsets);
    if (!entry) return { index, entry };
    const times = this.#timesWhile(
      await this.#times.loadAll(),
      (time) => time.lastOffset <= entry.lastOffset,
    );
    // The caller adds the entry's own batch again, so that batch's marker is left out here.
    const aborted = new TransactionIndex(this.#context, this.#baseOffset);
    if (this.aborted && (await aborted.copyBelow(this.aborted, entry.lastOffset))) index.aborted = aborted;
    index.#offsets.extend(offsets.length).set(offsets);
    index.#times.extend(times.length).set(times);
    if (times.length > 0)
      index.#newest = readTimeEntry(times, times.length - TIME_ENTRY_BYTES, this.#baseOffset);
    index.#indexedTimestampMs = index.#newest.timestampMs;
    index.#indexedPosition = entry.position;
    return { index, entry };
  }

  #offsetsBelow(entries: Buffer, offset: number): Buffer {
    const relativeOffset = offset - this.#baseOffset;
    return entriesWhile(entries, OFFSET_ENTRY_BYTES, (at) => entries.readInt32BE(at) < relativeOffset);
  }

  #timesWhile(entries: Buffer, holds: (entry: TimeEntry) => boolean): Buffer {
    const baseOffset = this.#baseOffset;
    return entriesWhile(entries, TIME_ENTRY_BYTES, (at) => holds(readTimeEntry(entries, at, baseOffset)));
  }

  #lastOffsetEntry(entries: Buffer): OffsetEntry | undefined {
    if (entries.length === 0) return undefined;
    return readOffsetEntry(entries, entries.length - OFFSET_ENTRY_BYTES, this.#baseOffset);
  }
}
