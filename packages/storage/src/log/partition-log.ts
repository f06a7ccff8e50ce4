import {
  type BatchHeader,
  type Decision,
  encodeMarker,
  HighwaterError,
  isBatchIntact,
  isTransactionData,
  offsetAfter,
  readBatchHeader,
  stampBatch,
} from '@highwater/protocol';
import { CpuThrottle } from '@highwater/runtime';
import { Compactor } from '../compaction/compactor.ts';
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
import { findAborted } from '../segment/find-aborted.ts';
import { findByTimestamp, findMaxTimestamp } from '../segment/find-by-time.ts';
import { NO_BATCHES, readSegment } from '../segment/read-segment.ts';
import type { Segment } from '../segment/segment.ts';
import type { WriteAheadLog } from '../wal/write-ahead-log.ts';
import type { EpochEntry } from './epoch-history.ts';
import { LogKeeper } from './log-keeper.ts';
import type { LogServices, LogState } from './log-state.ts';
import { LogWriter } from './log-writer.ts';
import { describeProducer } from './producer-state.ts';
import type { RecoveredLog } from './recovery.ts';
import { RemovalCounter } from './removal-preview.ts';
import type { Inheritance } from './snapshot.ts';

export class PartitionLog implements Log {
  readonly #services: LogServices;
  readonly #state: LogState;
  readonly #writer: LogWriter;
  readonly #keeper: LogKeeper;
  readonly #compactor: Compactor;
  #closing: Promise<void> | undefined;

  constructor(services: LogServices, recovered: RecoveredLog, wal: WriteAheadLog) {
    this.#services = services;
    this.#state = recovered.state;
    this.#writer = new LogWriter(recovered, wal);
    this.#keeper = new LogKeeper(services, recovered, this.#writer);
    this.#compactor = new Compactor(services, this.#state, this.#keeper, this.#writer);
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
    this.#keeper.setHighWatermark(offset);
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
      this.#checkTransaction(header, transactionNumber);
      if (transactionNumber !== undefined && this.#abortOlderEpoch(header, transactionNumber))
        return this.appendAsLeader(batch, leaderEpoch, transactionNumber);
    }
    this.#appendOwn(batch, header);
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
    const batch = encodeMarker(marker, this.#services.clock.wallMs());
    stampBatch(batch, endOffset, leaderEpoch);
    this.#appendOwn(batch, readBatchHeader(batch));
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
    const headers: BatchHeader[] = [];
    let { endOffset, lastEpoch } = this;
    for (let at = 0; at < batches.length; ) {
      if (!isBatchIntact(batches, at)) throw corrupt(endOffset, 'is cut short or fails its CRC');
      const header = readBatchHeader(batches, at);
      const { baseOffset, lastOffset, leaderEpoch } = header;
      const follows = at === 0 ? this.#state.mayFollow(header) : baseOffset >= endOffset;
      if (!follows || lastOffset < baseOffset || lastOffset >= Number.MAX_SAFE_INTEGER)
        throw corrupt(endOffset, `has offsets ${baseOffset} to ${lastOffset}`);
      if (leaderEpoch < lastEpoch)
        throw corrupt(endOffset, `has leader epoch ${leaderEpoch} after ${lastEpoch}`);
      headers.push(header);
      endOffset = lastOffset + 1;
      lastEpoch = leaderEpoch;
      at += header.sizeBytes;
    }
    if (headers.length > 0) this.#append(batches, headers, ageMs);
  }

  sync(): Promise<void> {
    return this.#writer.sync();
  }

  syncSegments(): Promise<void> {
    return this.#writer.syncSegments();
  }

  read(range: ReadRange): Promise<Buffer> {
    return this.#readSteadily(() => this.#read(range));
  }

  peek(range: ReadRange): Buffer[] | undefined {
    const segment = this.#segmentFor(range);
    return segment?.recent.cached(range, segment.sizeBytes, this.#services.tailCache);
  }

  readWithAborted(range: ReadRange): Promise<{ batches: Buffer; aborted: AbortedTransaction[] }> {
    return this.#readSteadily(async () => {
      const batches = await this.#read(range);
      const { segments, transactions } = this.#state;
      if (batches.length === 0 || transactions.endOffset <= range.offset) return { batches, aborted: [] };
      return { batches, aborted: await findAborted(segments, range.offset, offsetAfter(batches)) };
    });
  }

  findByTimestamp(timestampMs: number): Promise<TimedOffset | undefined> {
    return this.#readSteadily(() => {
      const { segments, startOffset, endOffset } = this.#state;
      return findByTimestamp(
        segments,
        { startOffset, endOffset },
        timestampMs,
        CpuThrottle.of(this.#services.clock),
      );
    });
  }

  findMaxTimestamp(endOffset: number): Promise<TimedOffset | undefined> {
    return this.#readSteadily(() =>
      findMaxTimestamp(
        this.#state.segments,
        { startOffset: this.startOffset, endOffset },
        CpuThrottle.of(this.#services.clock),
      ),
    );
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
    await this.#keeper.truncateTo(offset);
  }

  async resetTo(offset: number, producers?: Buffer, tombstoneHorizon = 0): Promise<void> {
    this.#checkWritable();
    checkOffset(offset);
    checkOffset(tombstoneHorizon);
    const saved = producers?.length ? unframeJson<Inheritance>(producers) : {};
    if (!saved)
      throw new HighwaterError('CORRUPT_MESSAGE', "The leader's producer state fails its checksum.");
    await this.#keeper.resetTo(offset, saved, tombstoneHorizon);
  }

  producersBeforeStart(): Buffer {
    return frameJson(this.#state.inheritance());
  }

  async advanceStart(offset: number): Promise<void> {
    this.#checkWritable();
    checkOffset(offset);
    await this.#keeper.advanceStart(offset);
  }

  compact(): Promise<void> {
    return this.#compactor.run();
  }

  async applyRetention(): Promise<void> {
    if (!this.#closing) await this.#keeper.applyRetention();
  }

  previewRemoval(query: RemovalQuery): Promise<RemovalPreview> {
    const counter = new RemovalCounter(this.#state, this.#services.clock, query);
    return this.#readSteadily(() => counter.count());
  }

  close(): Promise<void> {
    this.#closing ??= this.#compactor.stop().then(() => this.#keeper.close());
    return this.#closing;
  }

  async #read(range: ReadRange): Promise<Buffer> {
    const segment = this.#segmentFor(range);
    return segment ? readSegment(segment, range, this.#services.tailCache) : NO_BATCHES;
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

  /** A transaction must open only where a marker is still to come, or it would hold readers up for good. */
  #checkTransaction(header: BatchHeader, number: number | undefined): void {
    const { producerId } = header;
    const isOpen = this.openTransactions.has(producerId);
    if (!isTransactionData(header)) {
      if (!isOpen) return;
      throw new HighwaterError(
        'INVALID_TXN_STATE',
        `Producer ${producerId} has a transaction open, and this batch is outside it.`,
      );
    }
    if (number === undefined ? isOpen : number > this.lastMarkerNumber(producerId)) return;
    throw new HighwaterError('INVALID_TXN_STATE', `The transaction of producer ${producerId} has ended.`);
  }

  /** A transaction that is open under an older producer epoch has lost its marker, and must not join the next. */
  #abortOlderEpoch(header: BatchHeader, nextNumber: number): boolean {
    const { producerId } = header;
    if (!this.openTransactions.has(producerId)) return false;
    const producerEpoch = this.describeProducer(producerId)?.producerEpoch ?? header.producerEpoch;
    if (producerEpoch >= header.producerEpoch) return false;
    const decision = { producerId, producerEpoch, number: nextNumber - 1, committed: false };
    return !this.appendMarker(decision, header.leaderEpoch).duplicate;
  }

  /** Only a leader's batches are cached, since nobody reads from a follower. */
  #appendOwn(batch: Buffer, header: BatchHeader): void {
    this.#append(batch, [header]);
    this.#state.active.recent.cacheLast(batch, this.#services.tailCache);
    this.#services.onLeaderAppend?.(batch.length);
  }

  #append(batches: Buffer, headers: BatchHeader[], ageMs = 0): void {
    const state = this.#state;
    const { active } = state;
    const { entries } = state.epochs;
    try {
      this.#writer.append(batches, headers, ageMs);
    } finally {
      // A full disk may have taken the first of the batches.
      this.#keeper.noteAppend(batches.length, active !== state.active || entries !== state.epochs.entries);
    }
  }

  /** A read that overlapped a truncation, retention or compaction may have seen anything, so it runs again. */
  async #readSteadily<T>(read: () => Promise<T>): Promise<T> {
    for (;;) {
      this.#checkOpen();
      const { removals } = this.#state;
      try {
        const result = await read();
        if (removals === this.#state.removals) return result;
      } catch (error) {
        if (removals !== this.#state.removals || this.#closing) continue;
        if (error instanceof LogDamagedError) this.#keeper.noteDamage(error);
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

function corrupt(offset: number, problem: string): HighwaterError {
  return new HighwaterError('CORRUPT_MESSAGE', `The leader's batch for offset ${offset} ${problem}.`);
}

function checkOffset(offset: number): void {
  if (!Number.isSafeInteger(offset) || offset < 0)
    throw new HighwaterError('OFFSET_OUT_OF_RANGE', `A log has no offset ${offset}.`);
}
