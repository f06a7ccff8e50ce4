import { join } from 'node:path';
import { type BatchHeader, type Marker, readMarker } from '@highwater/protocol';
import type { LogConfig } from '../contract.ts';
import type { FilePool, PooledFile } from '../disk/file-pool.ts';
import { LogDamagedError } from '../errors.ts';
import { addToDigest, takeFromDigest } from './digest.ts';
import { segmentFileName } from './file-names.ts';
import { BadIndexError, type IndexContext } from './index-file.ts';
import { ReadPositionCache } from './read-position-cache.ts';
import { RecentBatches } from './recent-batches.ts';
import { badBatch, type ScannedBatch, scanBatches } from './scan-batches.ts';
import { type IndexSummary, type OffsetEntry, SegmentIndex } from './segment-index.ts';

/** Index entries hold positions and relative offsets as int32. */
export const MAX_INT32 = 2 ** 31 - 1;

/** What the segments of one log share. */
export interface SegmentContext extends IndexContext {
  readonly files: FilePool;
  readonly config: LogConfig;
  epochAt(offset: number): number;
  onIndexRebuilt(reason: string): void;
}

/** What the snapshot stores of a segment, which is all that a start needs without reading the segment. */
export interface SegmentSummary {
  readonly baseOffset: number;
  readonly endOffset: number;
  readonly sizeBytes: number;
  /** The digest of the whole log up to this segment's end. */
  readonly digest: number;
  /** Whether some offsets have no batch. */
  readonly hasGaps: boolean;
  /**
   * Both times are by the broker's clock, since records may carry any timestamp. No batch was stored after
   * `lastAppendMs`.
   */
  readonly firstAppendMs: number;
  readonly lastAppendMs: number;
  readonly index?: IndexSummary;
}

export function totalBytesOf(segments: readonly Segment[]): number {
  return segments.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
}

export function emptySegment(baseOffset: number, digest: number): SegmentSummary {
  return {
    baseOffset,
    endOffset: baseOffset,
    sizeBytes: 0,
    digest,
    hasGaps: false,
    firstAppendMs: 0,
    lastAppendMs: 0,
  };
}

/**
 * One `.log` file with its indexes, like Kafka's `LogSegment`. A `Segment` only grows: truncation and compaction make
 * a new one.
 */
export class Segment implements Omit<SegmentSummary, 'index'> {
  readonly baseOffset: number;
  readonly file: PooledFile;
  readonly recent = new RecentBatches();
  readonly readPositions = new ReadPositionCache();
  endOffset: number;
  sizeBytes: number;
  digest: number;
  hasGaps: boolean;
  firstAppendMs: number;
  lastAppendMs: number;
  index: SegmentIndex;
  readonly #context: SegmentContext;
  #sealed = false;
  #rebuilding: Promise<void> | undefined;

  constructor(
    context: SegmentContext,
    summary: SegmentSummary,
    fileName = segmentFileName(summary.baseOffset, '.log'),
  ) {
    this.#context = context;
    this.baseOffset = summary.baseOffset;
    this.endOffset = summary.endOffset;
    this.sizeBytes = summary.sizeBytes;
    this.digest = summary.digest;
    this.hasGaps = summary.hasGaps;
    this.firstAppendMs = summary.firstAppendMs;
    this.lastAppendMs = summary.lastAppendMs;
    this.file = context.files.file(join(context.path, fileName));
    this.index = new SegmentIndex(context, this.baseOffset, summary.index);
  }

  summarize(): SegmentSummary {
    const { baseOffset, endOffset, sizeBytes, digest, hasGaps, firstAppendMs, lastAppendMs } = this;
    const index = this.index.summarize();
    return { baseOffset, endOffset, sizeBytes, digest, hasGaps, firstAppendMs, lastAppendMs, index };
  }

  /** Whether the batch fits after `queuedBytes` that are not written yet. If it does not, the log must roll. */
  accepts(header: BatchHeader, queuedBytes: number, nowMs: number): boolean {
    const { segmentBytes } = this.#context.config;
    const position = this.sizeBytes + queuedBytes;
    if (header.lastOffset - this.baseOffset > MAX_INT32) return false;
    if (position === 0) return true;
    if (this.isOld(nowMs)) return false;
    return position + header.sizeBytes <= Math.min(segmentBytes, MAX_INT32);
  }

  isOld(nowMs: number): boolean {
    return this.sizeBytes > 0 && nowMs - this.firstAppendMs > this.#context.config.segmentMs;
  }

  /** Accounts for a batch that has been written to the file at `sizeBytes`. */
  add(header: BatchHeader, marker: Marker | undefined, storedMs: number): void {
    if (this.sizeBytes === 0) this.firstAppendMs = storedMs;
    if (this.sizeBytes === 0 || storedMs > this.lastAppendMs) this.lastAppendMs = storedMs;
    if (header.baseOffset !== this.endOffset) {
      this.hasGaps = true;
      this.recent.clear();
    }
    this.index.add(header, this.sizeBytes, this.#context.config.indexIntervalBytes, marker);
    this.digest = addToDigest(this.digest, header);
    this.sizeBytes += header.sizeBytes;
    this.endOffset = header.lastOffset + 1;
  }

  /** Marks the segment as closed. Kafka's tools expect its largest timestamp in the last entry of its time index. */
  seal(): void {
    this.#sealed = true;
    this.index.addLargestTimestamp();
  }

  /** Checks the fields that the CRC leaves out, for a batch that should start at `nextOffset`. */
  checkOffsetsAndEpoch(header: BatchHeader, position: number, nextOffset: number): void {
    const { baseOffset, lastOffset, leaderEpoch } = header;
    // A log that was reset to an offset inside a batch begins with that whole batch.
    const from = position === 0 && this.hasGaps ? lastOffset : baseOffset;
    const inOrder = this.hasGaps ? from >= nextOffset : from === nextOffset;
    if (!inOrder || lastOffset < baseOffset || lastOffset >= this.endOffset)
      throw badBatch(this.file.path, position, `has offsets ${baseOffset} to ${lastOffset}, out of order`);
    const expected = this.#context.epochAt(Math.max(baseOffset, this.baseOffset));
    if (leaderEpoch !== expected)
      throw badBatch(this.file.path, position, `has leader epoch ${leaderEpoch} in place of ${expected}`);
  }

  /** Yields the batches from an indexed one, or from the first, and checks the offsets and leader epoch of each. */
  async *scan(from?: OffsetEntry): AsyncGenerator<ScannedBatch> {
    const { endOffset, sizeBytes } = this;
    let nextOffset = this.baseOffset;
    for await (const batch of scanBatches(this.file, from?.position ?? 0, sizeBytes)) {
      const { header, position } = batch;
      if (position === from?.position) nextOffset = header.baseOffset + from.lastOffset - header.lastOffset;
      this.checkOffsetsAndEpoch(header, position, nextOffset);
      nextOffset = header.lastOffset + 1;
      yield batch;
    }
    if (nextOffset !== endOffset)
      throw new LogDamagedError(this.file.path, `it ends at offset ${nextOffset} in place of ${endOffset}`);
  }

  /** Runs a lookup, after rebuilding the index if its files prove bad. */
  async lookUp<T>(find: (index: SegmentIndex) => Promise<T>): Promise<T> {
    const { index } = this;
    try {
      return await find(index);
    } catch (error) {
      if (!(error instanceof BadIndexError)) throw error;
      if (index === this.index) await this.rebuildIndex(error.message);
      return find(this.index);
    }
  }

  rebuildIndex(reason: string): Promise<void> {
    this.#rebuilding ??= this.#rebuildIndex(reason).finally(() => {
      this.#rebuilding = undefined;
    });
    return this.#rebuilding;
  }

  /** Returns a copy of this segment without the batches that end at or after the offset. No file changes. */
  async truncatedTo(offset: number): Promise<Segment> {
    const { index, entry } = await this.lookUp((current) => current.rewind(offset));
    const emptied = { ...this.summarize(), endOffset: this.baseOffset, sizeBytes: 0 };
    const kept = new Segment(this.#context, emptied);
    kept.index = index;
    for await (const { header, position, load } of this.scan(entry)) {
      const marker = readMarker(header, await load());
      if (header.lastOffset >= offset) kept.digest = takeFromDigest(kept.digest, header);
      else {
        index.add(header, position, this.#context.config.indexIntervalBytes, marker);
        kept.endOffset = header.lastOffset + 1;
        kept.sizeBytes = position + header.sizeBytes;
      }
    }
    return kept;
  }

  async #rebuildIndex(reason: string): Promise<void> {
    const index = new SegmentIndex(this.#context, this.baseOffset);
    let last: OffsetEntry | undefined;
    // Appends go on meanwhile, so catching up may take more than one pass.
    for (let indexedBytes = 0; indexedBytes < this.sizeBytes; ) {
      for await (const { header, position, load } of this.scan(last)) {
        if (position < indexedBytes) continue;
        const marker = readMarker(header, await load());
        index.add(header, position, this.#context.config.indexIntervalBytes, marker);
        last = { lastOffset: header.lastOffset, position };
        indexedBytes = position + header.sizeBytes;
      }
    }
    if (this.#sealed) index.addLargestTimestamp();
    this.index = index;
    this.#context.onIndexRebuilt(reason);
  }
}
