import type { BatchHeader, Marker } from '@highwater/protocol';
import type { Clock, CpuThrottle } from '@highwater/runtime';
import type { LimitFunction } from 'p-limit';
import { countBefore } from '../binary-search.ts';
import { type CleanPoint, NOTHING_CLEAN } from '../compaction/clean-point.ts';
import type { LogConfig } from '../contract.ts';
import type { Disk } from '../disk/disk.ts';
import type { FilePool } from '../disk/file-pool.ts';
import type { IndexCache } from '../segment/index-cache.ts';
import { emptySegment, Segment, type SegmentContext, totalBytesOf } from '../segment/segment.ts';
import type { TailCache } from '../segment/tail-cache.ts';
import { EpochHistory } from './epoch-history.ts';
import { ProducerState } from './producer-state.ts';
import type { InheritedState, Snapshot } from './snapshot.ts';
import type { LogEnd, LogStart } from './synced-point.ts';
import { TransactionState } from './transaction-state.ts';
import { WallTime } from './wall-time.ts';

/** What all the logs of a directory share. */
export interface LogServices {
  readonly disk: Disk;
  readonly clock: Clock;
  readonly files: FilePool;
  readonly indexCache: IndexCache;
  readonly tailCache: TailCache;
  /** Limits how many logs write a snapshot at once. */
  readonly limitSnapshots: LimitFunction;
  readonly cpuThrottle: CpuThrottle;
  readonly maxCompactionKeys: number;
  readonly onNotice: (message: string) => void;
  readonly onLeaderAppend: ((sizeBytes: number) => void) | undefined;
}

/** What is known of a log in memory. It writes nothing. */
export class LogState implements SegmentContext {
  readonly services: LogServices;
  readonly disk: Disk;
  readonly files: FilePool;
  readonly indexCache: IndexCache;
  readonly path: string;
  readonly epochs = new EpochHistory();
  readonly time: WallTime;
  config: LogConfig;
  /** Never empty. The last is the active one. */
  segments: Segment[] = [];
  producers = new ProducerState();
  transactions = new TransactionState();
  startOffset = 0;
  highWatermark = 0;
  tombstoneHorizon = 0;
  /** What the first segment's digest adds to. */
  startDigest = 0;
  swaps = 0;
  cleanPoint: CleanPoint = NOTHING_CLEAN;
  /** Goes up at each truncation and reset, after which an offset may hold another record. */
  truncationCount = 0;
  /** Goes up whenever batches are taken away, which spoils the reads in flight. */
  removalCount = 0;
  /** Whether a start or a jump of the clock has set times of storing that no snapshot has yet. */
  hasUnsavedTimes = false;
  onIndexRebuilt: (reason: string) => void = () => {};

  constructor(services: LogServices, path: string, config: LogConfig) {
    this.services = services;
    this.disk = services.disk;
    this.files = services.files;
    this.indexCache = services.indexCache;
    this.path = path;
    this.config = config;
    this.time = new WallTime(services.clock, (jumpMs, nowMs) => this.moveTimes(Math.max(0, jumpMs), nowMs));
  }

  get active(): Segment {
    return this.segments.at(-1) as Segment;
  }

  get firstOffset(): number {
    return (this.segments[0] as Segment).baseOffset;
  }

  get endOffset(): number {
    return this.active.endOffset;
  }

  get lastStableOffset(): number {
    return Math.max(this.startOffset, this.transactions.stableOffset(this.highWatermark));
  }

  get sizeBytes(): number {
    return totalBytesOf(this.segments);
  }

  get end(): LogEnd {
    const { baseOffset, sizeBytes, endOffset, digest } = this.active;
    return { segmentBaseOffset: baseOffset, position: sizeBytes, endOffset, digest };
  }

  epochAt(offset: number): number {
    return this.epochs.epochAt(offset);
  }

  /** Whether the batch may come next. A log that was emptied inside a batch takes that batch whole. */
  mayFollow({ baseOffset, lastOffset }: BatchHeader): boolean {
    const isEmpty = this.segments.length === 1 && this.active.sizeBytes === 0;
    return (isEmpty ? lastOffset : baseOffset) >= this.endOffset;
  }

  /** The first segment with a batch that ends at or after the offset. */
  segmentAfter(offset: number): Segment | undefined {
    const { segments } = this;
    let index = countBefore(segments.length, (at) => (segments[at] as Segment).endOffset <= offset);
    while (segments[index]?.sizeBytes === 0) index++;
    return segments[index];
  }

  /** Starts over from a snapshot, less what retention has removed since it was taken. */
  restore(start: LogStart, snapshot?: Partial<Snapshot>): void {
    this.removeSegments(0, this.segments.length);
    const summaries = snapshot?.segments?.filter(({ baseOffset }) => baseOffset >= start.firstOffset) ?? [];
    if (summaries.length === 0) summaries.push(emptySegment(start.firstOffset, start.startDigest));
    this.segments = summaries.map((summary) => new Segment(this, summary));
    for (const segment of this.segments.slice(0, -1)) segment.seal();
    this.epochs.entries = snapshot?.epochs ?? [];
    this.epochs.startAt(start.startEpoch, start.firstOffset);
    this.truncationCount++;
    this.startOffset = start.startOffset;
    this.startDigest = start.startDigest;
    this.swaps = start.swaps;
    this.cleanPoint = snapshot?.cleanPoint ?? NOTHING_CLEAN;
    this.tombstoneHorizon = start.tombstoneHorizon;
    this.producers = new ProducerState(snapshot?.producers);
    this.transactions = new TransactionState(snapshot?.transactions);
  }

  inheritedState(): InheritedState {
    return {
      producers: this.producers.save(this.startOffset),
      transactions: this.transactions.saveCommitted(this.highWatermark),
    };
  }

  snapshot(resets: number): Snapshot {
    return {
      resets,
      swaps: this.swaps,
      cleanPoint: this.cleanPoint,
      tombstoneHorizon: this.tombstoneHorizon,
      endOffset: this.endOffset,
      segments: this.segments.map((segment) => segment.summarize()),
      epochs: this.epochs.entries,
      producers: this.producers.saveAll(),
      transactions: this.transactions.save(),
    };
  }

  /** Takes note of a batch that is at the end of the active segment's file. */
  add(header: BatchHeader, marker: Marker | undefined, nowMs: number, storedMs = nowMs): void {
    this.active.add(header, marker, storedMs);
    this.epochs.add(header.leaderEpoch, Math.max(header.baseOffset, this.active.baseOffset));
    this.transactions.add(header, marker, nowMs, this.highWatermark);
    this.producers.add(header, nowMs, this.highWatermark, this.transactions.open);
  }

  /**
   * Makes the times of segments and tombstones later by `forwardMs`, but no later than now. A clock that
   * is set forward then ages nothing, and one that is set back keeps nothing until it has caught up.
   */
  moveTimes(forwardMs: number, nowMs: number): void {
    const move = (timeMs: number): number => {
      const movedMs = Math.min(timeMs + forwardMs, nowMs);
      this.hasUnsavedTimes ||= movedMs !== timeMs;
      return movedMs;
    };
    for (const segment of this.segments) {
      if (segment.sizeBytes === 0) continue;
      segment.firstAppendMs = move(segment.firstAppendMs);
      segment.lastAppendMs = move(segment.lastAppendMs);
    }
    const { offset, marks } = this.cleanPoint;
    this.cleanPoint = { offset, marks: marks.map(([endOffset, timeMs]) => [endOffset, move(timeMs)]) };
  }

  nextSegment(baseOffset: number): Segment {
    return new Segment(this, emptySegment(baseOffset, this.active.digest));
  }

  roll(next: Segment): void {
    this.active.seal();
    // A follower may still be at the tail of the segment before.
    this.segments.at(-2)?.recent.clear();
    this.segments.push(next);
  }

  removeSegments(from: number, count: number, ...replacements: Segment[]): Segment[] {
    const removed = this.segments.splice(from, count, ...replacements);
    for (const segment of removed) {
      segment.file.release();
      // The clock may have jumped since the replacement took its times from these segments.
      for (const kept of replacements) kept.lastAppendMs = Math.max(kept.lastAppendMs, segment.lastAppendMs);
    }
    this.removalCount++;
    return removed;
  }

  releaseFiles(): void {
    for (const segment of this.segments) segment.file.release();
  }
}
