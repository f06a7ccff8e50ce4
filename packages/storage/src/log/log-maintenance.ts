import { SerialQueue, type Timer } from '@highwater/runtime';
import { catchDiskFull, LogDamagedError } from '../errors.ts';
import { SharedTask } from '../tasks/shared-task.ts';
import type { LogFolder } from './log-folder.ts';
import type { LoadedLog } from './log-loader.ts';
import type { LogState } from './log-state.ts';
import type { LogWriter } from './log-writer.ts';
import type { Snapshot } from './snapshot.ts';
import type { SyncedPointFile } from './synced-point.ts';

/** A snapshot is due after this many appended bytes, which bounds what a start after a crash must read. */
const SNAPSHOT_INTERVAL_BYTES = 16 << 20;
/** A large snapshot is written less often, so that snapshots stay a small share of all writes. */
const LOG_BYTES_PER_SNAPSHOT_BYTE = 8;
/** Only the snapshot stores the times of appends, so a quiet log needs a snapshot now and then too. */
const SNAPSHOT_INTERVAL_MS = 10 * 60_000;
/** How long the high watermark and new index entries may wait to be written. */
const SAVE_DELAY_MS = 5000;

/**
 * Runs a log's background writes one at a time: the snapshot, the high watermark and the indexes. Truncation,
 * retention and compaction change files only through `run`, so they never overlap with those or with each other.
 */
export class LogMaintenance {
  readonly state: LogState;
  readonly folder: LogFolder;
  readonly pointFile: SyncedPointFile;
  readonly writer: LogWriter;
  /** The end offset of the snapshot on disk, or -1 if there is none. */
  snapshotEndOffset: number;
  /** Whether the state has changed since the snapshot on disk was taken. */
  snapshotIsStale: boolean;
  readonly #queue = new SerialQueue();
  readonly #saves = new SharedTask(
    () => this.#failLogOnError(() => this.#saveWatermarkAndIndexes()),
    this.#queue,
  );
  #timer: Timer | undefined;
  #closing = false;
  #isSnapshotScheduled = false;
  #snapshotAtMs: number;
  #bytesSinceSnapshot: number;

  constructor(loaded: LoadedLog, writer: LogWriter) {
    const { clock, onNotice } = loaded.state.services;
    this.state = loaded.state;
    this.folder = loaded.folder;
    this.pointFile = loaded.pointFile;
    this.writer = writer;
    this.snapshotEndOffset = loaded.snapshotEndOffset;
    this.snapshotIsStale = loaded.snapshotIsStale;
    this.#snapshotAtMs = clock.monotonicMs();
    this.#bytesSinceSnapshot = loaded.scannedBytes;
    this.state.onIndexRebuilt = (reason) => {
      onNotice(`${reason}. It was rebuilt from the log.`);
      this.snapshotIsStale = true;
      this.#saveNow();
    };
  }

  /** Queues a task that changes files. Any error from the task fails the log. */
  run<T>(task: () => Promise<T>): Promise<T> {
    return this.#queue.run(() => this.#failLogOnError(task));
  }

  /** Like `run`, except that a `DiskFullError` reaches the caller and leaves the log working. */
  async runIfRoom(task: () => Promise<void>): Promise<void> {
    const refusal = await this.run(() => catchDiskFull(task()));
    if (refusal) throw refusal;
  }

  /** Schedules the writes that an append calls for. `newFiles` is true if it began a segment or a leader epoch. */
  noteAppend(sizeBytes: number, newFiles: boolean): void {
    this.snapshotIsStale = true;
    this.#bytesSinceSnapshot += sizeBytes;
    if (this.#isSnapshotDue()) this.#scheduleSnapshot();
    if (newFiles) this.#saveNow();
    this.#saveLater();
  }

  /** A lowered high watermark is saved at once, since the one on disk must not stay above the true one. */
  setHighWatermark(offset: number): void {
    const { state } = this;
    const highWatermark = Math.max(state.startOffset, Math.min(offset, state.endOffset));
    if (highWatermark === state.highWatermark) return;
    state.highWatermark = highWatermark;
    if (highWatermark < this.pointFile.point.highWatermark) this.#saveNow();
    else this.#saveLater();
  }

  /** Stops the log, and has the next start check all of it. */
  noteDamage(error: LogDamagedError): void {
    this.writer.fail(error);
    try {
      this.pointFile.update({ damaged: true });
    } catch {
      // The damage is reported either way, and the next read of those bytes finds it again.
    }
  }

  /**
   * Takes a snapshot, syncs the segments that it describes, and only then writes it. Call it from a queued task.
   * Compaction passes its own `write`, which stores a snapshot of the compacted log.
   */
  async saveSnapshot(
    resets = this.pointFile.point.resets,
    write = (snapshot: Snapshot) => this.folder.writeSnapshot(snapshot),
  ): Promise<void> {
    const snapshot = this.state.snapshot(resets);
    this.snapshotIsStale = false;
    this.state.hasUnsavedTimes = false;
    this.#bytesSinceSnapshot = 0;
    this.#snapshotAtMs = this.state.services.clock.monotonicMs();
    await this.writer.syncSegments();
    await this.folder.saveDerivedFiles(true);
    const refusal = await this.pointFile.whileChangingFiles(() => catchDiskFull(write(snapshot)));
    if (refusal) {
      this.snapshotIsStale = true;
      throw refusal;
    }
    this.snapshotEndOffset = snapshot.endOffset;
  }

  /** Saves the times of appends of a quiet log, if the disk has room. Call it from a queued task. */
  async saveSnapshotIfOld(): Promise<void> {
    const isOld = this.state.services.clock.monotonicMs() - this.#snapshotAtMs > SNAPSHOT_INTERVAL_MS;
    if (this.state.hasUnsavedTimes || (this.snapshotIsStale && isOld))
      await catchDiskFull(this.saveSnapshot());
  }

  close(): Promise<void> {
    this.#closing = true;
    this.#timer?.cancel();
    return this.#queue.run(async () => {
      try {
        if (this.writer.fault) return;
        await this.#failLogOnError(async () => {
          await this.writer.syncSegments();
          if (this.snapshotIsStale || this.state.hasUnsavedTimes) await catchDiskFull(this.saveSnapshot());
          await this.#saveWatermarkAndIndexes();
        });
      } finally {
        await this.writer.close();
      }
    });
  }

  #isSnapshotDue(): boolean {
    const dueBytes = Math.max(
      SNAPSHOT_INTERVAL_BYTES,
      LOG_BYTES_PER_SNAPSHOT_BYTE * this.folder.snapshotBytes,
    );
    return this.#bytesSinceSnapshot >= dueBytes;
  }

  /**
   * Waits for a slot of the directory's snapshot limiter. Partitions that fill at one rate are all due at once,
   * and their syncs would hold up the write-ahead log's.
   */
  #scheduleSnapshot(): void {
    if (this.#isSnapshotScheduled) return;
    this.#isSnapshotScheduled = true;
    void this.state.services.limitSnapshots(async () => {
      // A failure stays in `writer.fault`, where the log's next caller finds it.
      if (!this.#closing && this.#isSnapshotDue())
        await this.runIfRoom(() => this.saveSnapshot()).catch(() => {});
      this.#isSnapshotScheduled = false;
    });
  }

  /** Writes what is saved lazily: the high watermark, index entries and `leader-epoch-checkpoint`. */
  async #saveWatermarkAndIndexes(): Promise<void> {
    const { state } = this;
    const { point, syncedEnd } = this.pointFile;
    const { highWatermark } = state;
    if (Math.min(highWatermark, syncedEnd.endOffset) !== point.highWatermark)
      this.pointFile.update({ highWatermark });
    // A segment that has rolled holds a file descriptor until it is synced.
    if (point.segmentBaseOffset < state.active.baseOffset) await this.writer.syncSegments();
    await this.folder.saveDerivedFiles();
  }

  #saveNow(): void {
    // A failure stays in `writer.fault`, where the log's next caller finds it.
    if (!this.#closing) this.#saves.run().catch(() => {});
  }

  #saveLater(): void {
    if (this.#timer || this.#closing) return;
    this.#timer = this.state.services.clock.after(SAVE_DELAY_MS, () => {
      this.#timer = undefined;
      this.#saveNow();
    });
  }

  async #failLogOnError<T>(task: () => Promise<T>): Promise<T> {
    if (this.writer.fault) throw this.writer.fault;
    try {
      return await task();
    } catch (error) {
      if (error instanceof LogDamagedError) this.noteDamage(error);
      throw this.writer.fail(error);
    }
  }
}
