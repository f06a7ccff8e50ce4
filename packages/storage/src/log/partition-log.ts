import {
  type BatchHeader,
  type Decision,
  encodeMarker,
  HighwaterError,
  offsetAfter,
  readBatchHeader,
  stampBatch,
} from '@highwater/protocol';
import { LogCleaner } from '../compaction/log-cleaner.ts';
import type {
  AbortedTransaction,
  Appended,
  EpochEnd,
  Log,
  LogConfig,
  ProducerDescription,
  ReadRange,
  RemovalPreview,
  RemovalQuery,
  TimedOffset,
} from '../contract.ts';
import { LogDamagedError } from '../errors.ts';
import { frameJson, unframeJson } from '../frames.ts';
import { NO_BYTES } from '../growable-buffer.ts';
import { findAborted } from '../segment/find-aborted.ts';
import { readSegment } from '../segment/read-segment.ts';
import type { Segment } from '../segment/segment.ts';
import type { WriteAheadLog } from '../wal/write-ahead-log.ts';
import { checkFollowerBatches, checkTransaction } from './append-checks.ts';
import { findByTimestamp, findMaxTimestamp } from './find-by-time.ts';
import type { EpochEntry } from './leader-epoch-cache.ts';
import type { LoadedLog } from './log-loader.ts';
import { LogMaintenance } from './log-maintenance.ts';
import type { LogState } from './log-state.ts';
import { LogWriter } from './log-writer.ts';
import { describeProducer } from './producer-state.ts';
import { RemovalCounter } from './removal-preview.ts';
import { advanceLogStart, applyRetention, NOTHING_HELD } from './retention.ts';
import type { InheritedState } from './snapshot.ts';
import { resetLog, truncateLog } from './truncation.ts';

/**
 * Implements `Log`. It checks each call and serves reads. `LogWriter` does the appends and syncs, and
 * `LogMaintenance` runs every other change to the files.
 */
export class PartitionLog implements Log {
  readonly #state: LogState;
  readonly #writer: LogWriter;
  readonly #maintenance: LogMaintenance;
  readonly #cleaner: LogCleaner;
  #closing: Promise<void> | undefined;

  constructor(loaded: LoadedLog, wal: WriteAheadLog) {
    this.#state = loaded.state;
    this.#writer = new LogWriter(loaded, wal);
    this.#maintenance = new LogMaintenance(loaded, this.#writer);
    this.#cleaner = new LogCleaner(this.#maintenance);
  }

  get startOffset(): number {
    return this.#state.startOffset;
  }

  get endOffset(): number {
    return this.#state.endOffset;
  }

  get syncedOffset(): number {
    return Math.min(this.#writer.syncedOffset, this.endOffset);
  }

  get lastEpoch(): number {
    return this.#state.epochs.lastEpoch;
  }

  get sizeBytes(): number {
    return this.#state.sizeBytes;
  }

  get tombstoneHorizon(): number {
    return this.#state.tombstoneHorizon;
  }

  get highWatermark(): number {
    return this.#state.highWatermark;
  }

  set highWatermark(offset: number) {
    this.#maintenance.setHighWatermark(offset);
  }

  get lastStableOffset(): number {
    return this.#state.lastStableOffset;
  }

  get openTransactions(): ReadonlyMap<number, number> {
    return this.#state.transactions.open;
  }

  get config(): LogConfig {
    return this.#state.config;
  }

  set config(config: LogConfig) {
    this.#state.config = config;
  }

  get fault(): Error | undefined {
    return this.#writer.fault;
  }

  appendAsLeader(batch: Buffer, leaderEpoch: number, transactionNumber?: number): Appended {
    this.#checkLeader(leaderEpoch);
    stampBatch(batch, this.endOffset, leaderEpoch);
    const header = readBatchHeader(batch);
    if (header.sizeBytes !== batch.length || header.lastOffset < header.baseOffset)
      throw new HighwaterError('INVALID_RECORD', 'Expected exactly one batch, with at least one record.');
    if (header.producerId >= 0) {
      const duplicate = this.#state.producers.findDuplicate(header);
      if (duplicate) return duplicate;
      this.#state.producers.checkOrder(header);
      checkTransaction(this.#state, header, transactionNumber);
      if (transactionNumber !== undefined && this.#abortOlderEpoch(header, transactionNumber))
        return this.appendAsLeader(batch, leaderEpoch, transactionNumber);
    }
    this.#appendAndCache(batch, header);
    return { baseOffset: header.baseOffset, lastOffset: header.lastOffset, duplicate: false };
  }

  appendMarker(decision: Decision, leaderEpoch: number): Appended {
    this.#checkLeader(leaderEpoch);
    const { transactions, endOffset } = this.#state;
    const last = transactions.lastMarkerOf(decision.producerId);
    if (decision.number <= last.number)
      return { baseOffset: last.offset, lastOffset: last.offset, duplicate: true };
    const marker = {
      ...decision,
      firstOffset: transactions.open.get(decision.producerId) ?? -1,
      stableOffset: transactions.firstOffsetWithout(decision.producerId) ?? endOffset + 1,
      emptiedMs: -1,
    };
    const batch = encodeMarker(marker, this.#state.services.clock.wallMs());
    stampBatch(batch, endOffset, leaderEpoch);
    this.#appendAndCache(batch, readBatchHeader(batch));
    return { baseOffset: endOffset, lastOffset: endOffset, duplicate: false };
  }

  lastMarkerNumber(producerId: number): number {
    return this.#state.transactions.lastMarkerOf(producerId).number;
  }

  describeProducer(producerId: number): ProducerDescription | undefined {
    const producer = this.#state.producers.get(producerId);
    return producer && describeProducer(producer);
  }

  describeProducers(): ProducerDescription[] {
    return this.#state.producers.saveAll().map(describeProducer);
  }

  findDuplicate(batch: Buffer): Appended | undefined {
    return this.#state.producers.findDuplicate(readBatchHeader(batch));
  }

  appendAsFollower(batches: Buffer, ageMs = 0): void {
    this.#checkWritable();
    const headers = checkFollowerBatches(this.#state, batches);
    if (headers.length > 0) this.#append(batches, headers, ageMs);
  }

  sync(): Promise<void> {
    return this.#writer.sync();
  }

  syncSegments(): Promise<void> {
    return this.#writer.syncSegments();
  }

  read(range: ReadRange): Promise<Buffer> {
    return this.#readWithRetry(() => this.#read(range));
  }

  peek(range: ReadRange): Buffer[] | undefined {
    const segment = this.#segmentFor(range);
    return segment?.recent.cached(range, segment.sizeBytes, this.#state.services.tailCache);
  }

  readWithAborted(range: ReadRange): Promise<{ batches: Buffer; aborted: AbortedTransaction[] }> {
    return this.#readWithRetry(async () => {
      const batches = await this.#read(range);
      const { segments, transactions } = this.#state;
      if (batches.length === 0 || transactions.endOffset <= range.offset) return { batches, aborted: [] };
      return { batches, aborted: await findAborted(segments, range.offset, offsetAfter(batches)) };
    });
  }

  findByTimestamp(timestampMs: number): Promise<TimedOffset | undefined> {
    return this.#readWithRetry(() => findByTimestamp(this.#state, timestampMs));
  }

  findMaxTimestamp(endOffset: number): Promise<TimedOffset | undefined> {
    return this.#readWithRetry(() => findMaxTimestamp(this.#state, endOffset));
  }

  ageOf(offset: number): number {
    const nowMs = this.#state.time.nowMs();
    return Math.max(0, nowMs - (this.#state.segmentAfter(offset)?.lastAppendMs ?? nowMs));
  }

  epochOf(offset: number): number {
    return this.#state.epochAt(offset);
  }

  endOfEpoch(epoch: number): EpochEnd {
    return this.#state.epochs.endOf(epoch, this.endOffset);
  }

  epochStartsUpTo(epoch: number): EpochEntry[] {
    return this.#state.epochs.startsUpTo(epoch, this.endOffset);
  }

  async truncateTo(offset: number): Promise<void> {
    this.#checkWritable();
    checkOffset(offset);
    await this.#maintenance.run(() => truncateLog(this.#maintenance, offset));
  }

  async resetTo(offset: number, producers?: Buffer, tombstoneHorizon = 0): Promise<void> {
    this.#checkWritable();
    checkOffset(offset);
    checkOffset(tombstoneHorizon);
    const saved = producers?.length ? unframeJson<InheritedState>(producers) : {};
    if (!saved)
      throw new HighwaterError('CORRUPT_MESSAGE', "The leader's producer state fails its checksum.");
    await this.#maintenance.run(() => resetLog(this.#maintenance, offset, saved, tombstoneHorizon));
  }

  producersBeforeStart(): Buffer {
    return frameJson(this.#state.inheritedState());
  }

  async advanceStart(offset: number): Promise<void> {
    this.#checkWritable();
    checkOffset(offset);
    await this.#maintenance.run(() => advanceLogStart(this.#maintenance, offset));
  }

  compact(heldOffset = NOTHING_HELD): Promise<void> {
    return this.#cleaner.run(heldOffset);
  }

  async applyRetention(heldOffset = NOTHING_HELD): Promise<void> {
    if (!this.#closing) await this.#maintenance.run(() => applyRetention(this.#maintenance, heldOffset));
  }

  previewRemoval(query: RemovalQuery): Promise<RemovalPreview> {
    const counter = new RemovalCounter(this.#state, query);
    return this.#readWithRetry(() => counter.count());
  }

  close(): Promise<void> {
    this.#closing ??= this.#cleaner.stop().then(() => this.#maintenance.close());
    return this.#closing;
  }

  async #read(range: ReadRange): Promise<Buffer> {
    const segment = this.#segmentFor(range);
    return segment ? readSegment(segment, range, this.#state.services.tailCache) : NO_BYTES;
  }

  #segmentFor({ offset, endOffset }: ReadRange): Segment | undefined {
    return offset >= this.startOffset && offset < endOffset ? this.#state.segmentAfter(offset) : undefined;
  }

  #checkLeader(leaderEpoch: number): void {
    this.#checkWritable();
    if (leaderEpoch < this.lastEpoch)
      throw new HighwaterError(
        'NOT_LEADER_OR_FOLLOWER',
        `Leader epoch ${leaderEpoch} is older than epoch ${this.lastEpoch}, which ${this.#state.path} holds.`,
      );
  }

  /**
   * Aborts a transaction that is still open under an older producer epoch, and returns whether it did. Such a
   * transaction has lost its marker, and its records must not join the next transaction.
   */
  #abortOlderEpoch(header: BatchHeader, nextNumber: number): boolean {
    const { producerId } = header;
    if (!this.openTransactions.has(producerId)) return false;
    const producerEpoch = this.describeProducer(producerId)?.producerEpoch ?? header.producerEpoch;
    if (producerEpoch >= header.producerEpoch) return false;
    const decision = { producerId, producerEpoch, number: nextNumber - 1, committed: false };
    return !this.appendMarker(decision, header.leaderEpoch).duplicate;
  }

  /** Only a leader's batches are cached, since nobody reads from a follower. */
  #appendAndCache(batch: Buffer, header: BatchHeader): void {
    this.#append(batch, [header]);
    this.#state.active.recent.cacheLast(batch, this.#state.services.tailCache);
    this.#state.services.onLeaderAppend?.(batch.length);
  }

  #append(batches: Buffer, headers: BatchHeader[], ageMs = 0): void {
    const state = this.#state;
    const { active } = state;
    const { entries } = state.epochs;
    try {
      this.#writer.append(batches, headers, ageMs);
    } finally {
      // Even if the disk filled up, the first of the batches may have been written.
      this.#maintenance.noteAppend(
        batches.length,
        active !== state.active || entries !== state.epochs.entries,
      );
    }
  }

  /** Repeats a read that overlapped a truncation, retention or compaction, since it may have seen any bytes. */
  async #readWithRetry<T>(read: () => Promise<T>): Promise<T> {
    for (;;) {
      this.#checkOpen();
      const { removalCount } = this.#state;
      try {
        const result = await read();
        if (removalCount === this.#state.removalCount) return result;
      } catch (error) {
        if (removalCount !== this.#state.removalCount || this.#closing) continue;
        if (error instanceof LogDamagedError) this.#maintenance.noteDamage(error);
        throw error;
      }
    }
  }

  #checkWritable(): void {
    if (this.#writer.fault) throw this.#writer.fault;
    this.#checkOpen();
  }

  #checkOpen(): void {
    if (this.#closing)
      throw new HighwaterError('NOT_LEADER_OR_FOLLOWER', `The log in ${this.#state.path} is closed.`);
  }
}

function checkOffset(offset: number): void {
  if (!Number.isSafeInteger(offset) || offset < 0)
    throw new HighwaterError('OFFSET_OUT_OF_RANGE', `A log has no offset ${offset}.`);
}
