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
import { LeaderEpochCache } from './leader-epoch-cache.ts';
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

/** Everything that a log keeps in memory: its segments, offsets, epochs and producers. It writes no file. */
export class LogState implements SegmentContext {
  readonly services: LogServices;
  readonly disk: Disk;
  readonly files: FilePool;
  readonly indexCache: IndexCache;
  readonly path: string;
  readonly epochs = new LeaderEpochCache();
  readonly time: WallTime;
  config: LogConfig;
  /** There is always at least one segment, and the last is the active one. */
  segments: Segment[] = [];
  producers = new ProducerState();
  transactions = new TransactionState();
  startOffset = 0;
  highWatermark = 0;
  tombstoneHorizon = 0;
  /** The digest of the log before its first segment, to which that segment's batches add. */
  startDigest = 0;
  /** How often compaction has replaced segments since the log was last emptied. */
  swaps = 0;
  cleanPoint: CleanPoint = NOTHING_CLEAN;
  /** The count rises at each truncation and reset, after which an offset may hold another record. */
  truncationCount = 0;
  /** The count rises whenever segments are removed or replaced, which invalidates the reads in flight. */
  removalCount = 0;
  /** Whether recovery or a jump of the clock has set append times that no snapshot holds yet. */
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

  /** Whether the batch may be appended next. An empty log also accepts a batch that straddles its start offset. */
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

  /** Replaces the whole state by a snapshot's, less the segments that retention has removed since it was taken. */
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

  /** The producers and markers that a follower must be given if it starts from empty at this log's start. */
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

  /** Accounts for a batch that has been written at the end of the active segment's file. */
  add(header: BatchHeader, marker: Marker | undefined, nowMs: number, storedMs = nowMs): void {
    this.active.add(header, marker, storedMs);
    this.epochs.add(header.leaderEpoch, Math.max(header.baseOffset, this.active.baseOffset));
    this.transactions.add(header, marker, nowMs, this.highWatermark);
    this.producers.add(header, nowMs, this.highWatermark, this.transactions.open);
  }

  /**
   * Moves the times of segments and tombstones later by `forwardMs`, but not past now. So setting the clock forward
   * expires nothing early, and setting it back does not keep records until the clock has caught up.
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
    // The segment that was just closed keeps its recent batches, since a follower may still be reading them.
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
