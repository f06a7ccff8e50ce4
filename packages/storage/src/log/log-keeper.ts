import { type Clock, SerialQueue, type Timer } from '@highwater/runtime';
import type { CleanPoint } from '../compaction/clean-point.ts';
import { type Swap, swapSegments } from '../compaction/swap.ts';
import { DiskFullError, LogDamagedError } from '../errors.ts';
import type { Segment } from '../segment/segment.ts';
import type { Semaphore } from '../tasks/semaphore.ts';
import { SharedTask } from '../tasks/shared-task.ts';
import type { LogFolder } from './log-folder.ts';
import type { LogServices, LogState } from './log-state.ts';
import type { LogWriter } from './log-writer.ts';
import { ProducerState } from './producer-state.ts';
import type { RecoveredLog } from './recovery.ts';
import { countExpiredSegments } from './retention.ts';
import type { Inheritance, Snapshot } from './snapshot.ts';
import { emptyLogPoint, type SyncedPointFile } from './synced-point.ts';
import { truncateState } from './truncation.ts';

/** About the most that a start after a crash reads. */
const SNAPSHOT_INTERVAL_BYTES = 16 << 20;
/** A large snapshot is written less often, so that snapshots stay a small share of all writes. */
const LOG_BYTES_PER_SNAPSHOT_BYTE = 8;
/** The times of appends are in the snapshot alone, so a quiet log needs one now and then too. */
const SNAPSHOT_INTERVAL_MS = 10 * 60_000;
const TIDY_DELAY_MS = 5000;
/** After this long, a tail may have left the page cache. */
const HOT_MS = 60_000;

const baseOffsets = (segments: Segment[]): number[] => segments.map(({ baseOffset }) => baseOffset);

/** For a task that a full disk stops before it has changed anything, so that the log need not fail. */
function refusalOf(task: Promise<void>): Promise<DiskFullError | undefined> {
  return task.then(
    () => undefined,
    (error: unknown) => (error instanceof DiskFullError ? error : Promise.reject(error)),
  );
}

/** All that changes a log's files other than appending, one task at a time. */
export class LogKeeper {
  readonly #clock: Clock;
  readonly #state: LogState;
  readonly #folder: LogFolder;
  readonly #pointFile: SyncedPointFile;
  readonly #writer: LogWriter;
  readonly #snapshotTurns: Semaphore;
  readonly #queue = new SerialQueue();
  readonly #tidying = new SharedTask(() => this.#attempt(() => this.#tidy()), this.#queue);
  #timer: Timer | undefined;
  #closing = false;
  #awaitsSnapshotTurn = false;
  #snapshotEndOffset: number;
  #snapshotIsStale: boolean;
  #snapshotAtMs: number;
  #bytesSinceSnapshot: number;

  constructor({ clock, onNotice, snapshotTurns }: LogServices, recovered: RecoveredLog, writer: LogWriter) {
    this.#clock = clock;
    this.#state = recovered.state;
    this.#folder = recovered.folder;
    this.#pointFile = recovered.pointFile;
    this.#writer = writer;
    this.#snapshotTurns = snapshotTurns;
    this.#snapshotEndOffset = recovered.snapshotEndOffset;
    this.#snapshotIsStale = recovered.snapshotIsStale;
    this.#snapshotAtMs = clock.monotonicMs();
    this.#bytesSinceSnapshot = recovered.replayedBytes;
    this.#state.onIndexRebuilt = (reason) => {
      onNotice(`${reason}. It was rebuilt from the log.`);
      this.#snapshotIsStale = true;
      this.#tidyNow();
    };
  }

  get snapshotBytes(): number {
    return this.#folder.snapshotBytes;
  }

  /** `newFiles` is for a new segment or epoch. */
  noteAppend(sizeBytes: number, newFiles: boolean): void {
    this.#snapshotIsStale = true;
    this.#bytesSinceSnapshot += sizeBytes;
    if (this.#isSnapshotDue()) this.#snapshotInTurn();
    if (newFiles) this.#tidyNow();
    this.#tidyLater();
  }

  setHighWatermark(offset: number): void {
    const state = this.#state;
    const highWatermark = Math.max(state.startOffset, Math.min(offset, state.endOffset));
    if (highWatermark === state.highWatermark) return;
    state.highWatermark = highWatermark;
    if (highWatermark < this.#pointFile.point.highWatermark) this.#tidyNow();
    else this.#tidyLater();
  }

  /** Stops the log, and has the next start check all of it. */
  noteDamage(error: LogDamagedError): void {
    this.#writer.fail(error);
    try {
      this.#pointFile.update({ damaged: true });
    } catch {
      // The damage is reported either way, and the next read of those bytes finds it again.
    }
  }

  truncateTo(offset: number): Promise<void> {
    const state = this.#state;
    return this.#run(async () => {
      if (offset < state.startOffset) return this.#reset(offset, {}, state.tombstoneHorizon);
      if (offset >= state.endOffset && !state.epochs.hasEntriesFrom(state.endOffset)) return;
      await this.#writer.syncSegments();
      const removed = await truncateState(state, offset);
      if (!removed) return this.#reset(state.startOffset, state.inheritance(), state.tombstoneHorizon);
      this.#pointFile.syncedEnd = state.end;
      this.#snapshotIsStale = true;
      await this.#pointFile.whileUnsettled(async () => {
        // Nothing on disk may vouch for the batches when they go.
        if (this.#snapshotEndOffset >= state.endOffset) await this.#saveSnapshot();
        const startEpoch = state.epochs.lastEpoch < 0 ? -1 : this.#pointFile.point.startEpoch;
        const lineage = this.#pointFile.point.lineage + 1;
        await this.#pointFile.updateDurably({ ...state.end, startEpoch, lineage });
        await this.#folder.removeSegments(baseOffsets(removed));
        await state.active.file.truncate(state.active.sizeBytes);
        await Promise.all([state.active.file.sync(), removed.length > 0 && this.#folder.sync()]);
      });
      await this.#folder.saveDerivedFiles(state);
    });
  }

  resetTo(offset: number, inheritance: Inheritance, tombstoneHorizon: number): Promise<void> {
    return this.#run(() => this.#reset(offset, inheritance, tombstoneHorizon));
  }

  advanceStart(offset: number): Promise<void> {
    const state = this.#state;
    return this.#run(async () => {
      const startOffset = Math.min(offset, state.highWatermark);
      if (startOffset <= state.startOffset) return;
      await this.#writer.syncSegments();
      await this.#pointFile.updateDurably({ startOffset });
      state.startOffset = startOffset;
      state.highWatermark = Math.max(state.highWatermark, startOffset);
    });
  }

  applyRetention(): Promise<void> {
    const state = this.#state;
    return this.#run(async () => {
      const nowMs = state.time.nowMs();
      const expiredMs = state.time.cutoffMs(state.config.producerIdExpirationMs);
      state.producers.expire(expiredMs, state.highWatermark, state.transactions.open);
      state.transactions.expire(expiredMs, state.highWatermark);
      for (const segment of state.segments.slice(-2))
        if (nowMs - segment.lastAppendMs > HOT_MS) segment.recent.clear();
      const count = countExpiredSegments(state, nowMs);
      if (count > 0 && (await refusalOf(this.#removeOldest(count)))) {
        // What the last snapshot covers can go without a new file.
        const covered = state.segments
          .slice(1, count + 1)
          .filter(({ baseOffset }) => baseOffset <= this.#snapshotEndOffset);
        if (covered.length > 0) await this.#removeOldest(covered.length);
      }
      const isSnapshotOld = this.#clock.monotonicMs() - this.#snapshotAtMs > SNAPSHOT_INTERVAL_MS;
      if (state.hasUnsavedTimes || (this.#snapshotIsStale && isSnapshotOld))
        await refusalOf(this.#saveSnapshot());
    });
  }

  /** For a log that gets no append to do it. */
  rollIfOld(): Promise<void> {
    return this.#runIfRoom(async () => {
      if (!this.#state.active.isOld(this.#state.time.nowMs())) return;
      this.#writer.roll(this.#state.endOffset);
      this.noteAppend(0, true);
    });
  }

  /** It is saved lazily: losing it only repeats work, and keeps tombstones for longer. */
  setCleanPoint(cleanPoint: CleanPoint): void {
    this.#state.cleanPoint = cleanPoint;
    this.#snapshotIsStale = true;
  }

  /** Resolves to false, with nothing changed, if the log has lost batches since `removals`. */
  async swap(swap: Swap, removals: number): Promise<boolean> {
    const state = this.#state;
    let swapped = false;
    await this.#runIfRoom(async () => {
      if (state.removals !== removals) return;
      const files = { state, folder: this.#folder, pointFile: this.#pointFile };
      await this.#saveSnapshot(undefined, (snapshot) => swapSegments(files, swap, snapshot));
      await this.#folder.saveDerivedFiles(state, true);
      swapped = true;
    });
    return swapped;
  }

  close(): Promise<void> {
    this.#closing = true;
    this.#timer?.cancel();
    return this.#queue.run(async () => {
      try {
        if (this.#writer.fault) return;
        await this.#attempt(async () => {
          await this.#writer.syncSegments();
          if (this.#snapshotIsStale || this.#state.hasUnsavedTimes) await refusalOf(this.#saveSnapshot());
          await this.#tidy();
        });
      } finally {
        await this.#writer.idle();
        this.#state.releaseFiles();
        this.#pointFile.release();
        this.#writer.release();
      }
    });
  }

  async #reset(offset: number, inheritance: Inheritance, tombstoneHorizon: number): Promise<void> {
    const state = this.#state;
    await this.#writer.syncSegments();
    const before = this.#pointFile.point;
    const point = emptyLogPoint(before, offset, before.resets + 1, tombstoneHorizon);
    state.restore(point, {
      ...inheritance,
      producers: new ProducerState(inheritance.producers).save(offset),
    });
    state.highWatermark = offset;
    this.#pointFile.syncedEnd = point;
    await this.#pointFile.whileUnsettled(async () => {
      // From this snapshot on, a start finishes the reset.
      await this.#saveSnapshot(point.resets);
      await this.#folder.empty(state);
      await this.#pointFile.updateDurably(point);
    });
    for (const file of state.active.index.files) file.markStale();
    await this.#folder.saveDerivedFiles(state);
  }

  async #removeOldest(count: number): Promise<void> {
    const state = this.#state;
    if (count === state.segments.length) this.#writer.roll(state.endOffset);
    const firstOffset = (state.segments[count] as Segment).baseOffset;
    await this.#writer.syncSegments();
    // Once these batches are gone, only a snapshot knows their producers.
    if (this.#snapshotEndOffset < firstOffset) await this.#saveSnapshot();

    const removed = state.removeSegments(0, count);
    const startEpoch = state.epochAt(firstOffset);
    const startDigest = (removed.at(-1) as Segment).digest;
    const startOffset = Math.max(state.startOffset, firstOffset);
    state.epochs.startAt(startEpoch, firstOffset);
    state.startOffset = startOffset;
    state.startDigest = startDigest;
    state.highWatermark = Math.max(state.highWatermark, startOffset);
    await this.#pointFile.updateDurably({ firstOffset, startOffset, startEpoch, startDigest });
    await this.#folder.removeSegments(baseOffsets(removed));
    await this.#folder.saveDerivedFiles(state);
  }

  async #saveSnapshot(
    resets = this.#pointFile.point.resets,
    write = (snapshot: Snapshot) => this.#folder.writeSnapshot(snapshot),
  ): Promise<void> {
    const snapshot = this.#state.snapshot(resets);
    this.#snapshotIsStale = false;
    this.#state.hasUnsavedTimes = false;
    this.#bytesSinceSnapshot = 0;
    this.#snapshotAtMs = this.#clock.monotonicMs();
    await this.#writer.syncSegments();
    await this.#folder.saveDerivedFiles(this.#state, true);
    const refusal = await this.#pointFile.whileUnsettled(() => refusalOf(write(snapshot)));
    if (refusal) {
      this.#snapshotIsStale = true;
      throw refusal;
    }
    this.#snapshotEndOffset = snapshot.endOffset;
  }

  #isSnapshotDue(): boolean {
    const dueBytes = Math.max(
      SNAPSHOT_INTERVAL_BYTES,
      LOG_BYTES_PER_SNAPSHOT_BYTE * this.#folder.snapshotBytes,
    );
    return this.#bytesSinceSnapshot >= dueBytes;
  }

  async #tidy(): Promise<void> {
    const state = this.#state;
    const { point, syncedEnd } = this.#pointFile;
    const { highWatermark } = state;
    if (Math.min(highWatermark, syncedEnd.endOffset) !== point.highWatermark)
      this.#pointFile.update({ highWatermark });
    // A full segment holds a descriptor until it is synced.
    if (point.segmentBaseOffset < state.active.baseOffset) await this.#writer.syncSegments();
    await this.#folder.saveDerivedFiles(state);
  }

  /** Partitions that fill at one rate are all due at once, and their syncs would hold up the write-ahead log's. */
  #snapshotInTurn(): void {
    if (this.#awaitsSnapshotTurn) return;
    this.#awaitsSnapshotTurn = true;
    void this.#snapshotTurns.run(async () => {
      // The writer keeps a fault for the log's next caller.
      if (!this.#closing && this.#isSnapshotDue())
        await this.#runIfRoom(() => this.#saveSnapshot()).catch(() => {});
      this.#awaitsSnapshotTurn = false;
    });
  }

  #tidyNow(): void {
    // The writer keeps a fault for the log's next caller.
    if (!this.#closing) this.#tidying.run().catch(() => {});
  }

  #tidyLater(): void {
    if (this.#timer || this.#closing) return;
    this.#timer = this.#clock.after(TIDY_DELAY_MS, () => {
      this.#timer = undefined;
      this.#tidyNow();
    });
  }

  #run<T>(task: () => Promise<T>): Promise<T> {
    return this.#queue.run(() => this.#attempt(task));
  }

  /** Its `DiskFullError` reaches the caller, and leaves the log working. */
  async #runIfRoom(task: () => Promise<void>): Promise<void> {
    const refusal = await this.#run(() => refusalOf(task()));
    if (refusal) throw refusal;
  }

  async #attempt<T>(task: () => Promise<T>): Promise<T> {
    if (this.#writer.fault) throw this.#writer.fault;
    try {
      return await task();
    } catch (error) {
      if (error instanceof LogDamagedError) this.noteDamage(error);
      throw this.#writer.fail(error);
    }
  }
}
