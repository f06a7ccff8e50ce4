import { basename } from 'node:path';
import { type BatchHeader, readMarker } from '@highwater/protocol';
import { asStorageError, DiskFullError, isOutOfSpace, type LogFault } from '../errors.ts';
import { MAX_INT32, type Segment } from '../segment/segment.ts';
import { SharedTask } from '../tasks/shared-task.ts';
import type { WalClient } from '../wal/sync-requests.ts';
import { logKeyOf, type WalEntry } from '../wal/wal-format.ts';
import type { WriteAheadLog } from '../wal/write-ahead-log.ts';
import type { LogFolder } from './log-folder.ts';
import type { LoadedLog } from './log-loader.ts';
import type { LogState } from './log-state.ts';
import { compareEnds, type LogEnd, type SyncedPointFile } from './synced-point.ts';

/** What has changed since the last sync of the segments began. */
class Unsynced {
  readonly segments = new Set<Segment>();
  bytes = 0;
  rolled = false;
  hasGap = false;
  /** Whether an append was cut off again because the disk was full. */
  wasUndone = false;

  /** Whether the changes include one that the write-ahead log cannot record. */
  get needsSegmentSync(): boolean {
    return this.rolled || this.hasGap || this.wasUndone;
  }
}

/**
 * Appends batches, rolls segments and makes both durable, through the write-ahead log or by syncing the segments.
 * After its first fault it refuses all of these.
 */
export class LogWriter implements WalClient {
  readonly folderName: string;
  fault: LogFault | undefined;
  readonly #state: LogState;
  readonly #folder: LogFolder;
  readonly #pointFile: SyncedPointFile;
  readonly #wal: WriteAheadLog;
  readonly #segmentSyncs = new SharedTask(() => this.#syncSegmentsOnce());
  #unsynced: Unsynced | undefined;
  #syncing: Unsynced | undefined;
  #hasChangedSinceSync = false;
  #lastSync = Promise.resolve();
  #lastRound = Promise.resolve();
  #lastSegmentSync = Promise.resolve();
  /** Where this log's last entry in the write-ahead log ends. It is cleared once the segments are synced that far. */
  #lastEntryEnd: LogEnd | undefined;
  #key: { readonly lineage: number; readonly logKey: number } | undefined;

  constructor({ state, folder, pointFile }: LoadedLog, wal: WriteAheadLog) {
    this.folderName = basename(state.path);
    this.#wal = wal;
    this.#state = state;
    this.#folder = folder;
    this.#pointFile = pointFile;
  }

  get syncedOffset(): number {
    return this.#pointFile.syncedEnd.endOffset;
  }

  get unsyncedBytes(): number {
    // The write-ahead log records no new file, gap or undone append.
    if (this.#unsynced?.needsSegmentSync || this.#syncing?.needsSegmentSync || this.fault)
      return Number.POSITIVE_INFINITY;
    return this.#state.active.sizeBytes - this.#pointFile.syncedEnd.position;
  }

  get reliesOnWal(): boolean {
    return this.#lastEntryEnd !== undefined;
  }

  get dirtyBytes(): number {
    return this.#unsynced?.bytes ?? 0;
  }

  /** Makes one write for each segment that the batches go to. */
  append(batches: Buffer, headers: readonly BatchHeader[], ageMs: number): void {
    const state = this.#state;
    const nowMs = state.time.nowMs();
    let first = 0;
    let start = 0;
    let end = 0;
    for (let index = 0; index < headers.length; index++) {
      const header = headers[index] as BatchHeader;
      if (!state.active.accepts(header, end - start, nowMs - ageMs)) {
        if (end > start) this.#write(batches.subarray(start, end), headers.slice(first, index), nowMs, ageMs);
        first = index;
        start = end;
        this.roll(header.lastOffset - state.endOffset > MAX_INT32 ? header.baseOffset : state.endOffset);
      }
      end += header.sizeBytes;
    }
    if (first === 0) this.#write(batches, headers, nowMs, ageMs);
    else this.#write(batches.subarray(start), headers.slice(first), nowMs, ageMs);
  }

  /** Starts a new segment without a sync. The next sync covers the old segment, the new one and the folder. */
  roll(baseOffset: number): void {
    const next = this.#state.nextSegment(baseOffset);
    if (this.fault) throw this.fault;
    try {
      next.file.create();
    } catch (error) {
      throw isOutOfSpace(error)
        ? new DiskFullError(next.file.path, (error as Error).cause)
        : this.fail(error);
    }
    this.#changed(baseOffset).rolled = true;
    this.#state.roll(next);
  }

  sync(): Promise<void> {
    if (this.fault) return Promise.reject(this.fault);
    if (!this.#hasChangedSinceSync) return this.#lastSync;
    this.#hasChangedSinceSync = false;
    const round = this.#wal.store(this);
    if (round) this.#lastRound = round;
    this.#lastSync = round ?? this.syncOwnFiles();
    return this.#lastSync;
  }

  /** Resolves once the segments alone hold all that was appended before the call, and no earlier sync is in flight. */
  async syncSegments(): Promise<void> {
    await Promise.all([this.syncOwnFiles(), this.#lastRound]);
  }

  syncOwnFiles(): Promise<void> {
    if (this.fault) return Promise.reject(this.fault);
    if (this.#unsynced) this.#lastSegmentSync = this.#segmentSyncs.run();
    return this.#lastSegmentSync;
  }

  takeEntry(into: Buffer): WalEntry {
    const { point, syncedEnd } = this.#pointFile;
    const { active, end, highWatermark } = this.#state;
    if (this.#key?.lineage !== point.lineage)
      this.#key = { lineage: point.lineage, logKey: logKeyOf(this.folderName, point) };
    active.file.throwIfFailed();
    const batches = active.file.readNow(syncedEnd.position, end.position - syncedEnd.position, into);
    return { logKey: this.#key.logKey, batches, end, highWatermark };
  }

  onEntrySynced({ end }: WalEntry): void {
    // A sync of the segments may have overtaken the entry.
    if (compareEnds(end, this.#pointFile.syncedEnd) <= 0) return;
    this.#pointFile.syncedEnd = end;
    this.#lastEntryEnd = end;
  }

  /** Waits for the syncs in flight, and then releases the log's files and leaves the write-ahead log. */
  async close(): Promise<void> {
    await this.#lastRound.catch(() => {});
    await this.#lastSegmentSync.catch(() => {});
    this.#state.releaseFiles();
    this.#pointFile.release();
    this.#wal.release(this);
  }

  /** Stops the log, and returns the error for the caller to throw. */
  fail(error: unknown): LogFault {
    const fault = asStorageError(this.#state.path, error);
    this.fault ??= fault;
    return fault;
  }

  #write(batches: Buffer, headers: readonly BatchHeader[], nowMs: number, ageMs: number): void {
    const { active } = this.#state;
    if (this.fault) throw this.fault;
    try {
      active.file.appendNow(batches, active.sizeBytes);
    } catch (error) {
      if (!(error instanceof DiskFullError)) throw this.fail(error);
      // The cut is synced, so that no power cut brings back the part that was written. If that sync fails, `fault`
      // tells the next caller.
      const unsynced = this.#changed(active.endOffset);
      unsynced.segments.add(active);
      unsynced.wasUndone = true;
      this.sync().catch(() => {});
      throw error;
    }
    const start = active.sizeBytes;
    for (const header of headers) {
      const position = active.sizeBytes;
      const unsynced = this.#changed(header.baseOffset);
      unsynced.segments.add(active);
      unsynced.bytes += header.sizeBytes;
      this.#state.add(header, readMarker(header, batches, position - start), nowMs, nowMs - ageMs);
      active.recent.add(header.baseOffset, position);
    }
  }

  #changed(atOffset: number): Unsynced {
    this.#hasChangedSinceSync = true;
    this.#unsynced ??= new Unsynced();
    if (atOffset !== this.#state.endOffset) this.#unsynced.hasGap = true;
    return this.#unsynced;
  }

  async #syncSegmentsOnce(): Promise<void> {
    if (this.fault) throw this.fault;
    const unsynced = this.#unsynced;
    if (!unsynced) return;
    this.#unsynced = undefined;
    this.#syncing = unsynced;
    const { end } = this.#state;
    try {
      const syncs = Array.from(unsynced.segments, (segment) => segment.file.sync());
      if (unsynced.rolled) syncs.push(this.#folder.sync());
      await Promise.all(syncs);
      if (this.fault) throw this.fault;
      const point = { ...end, highWatermark: this.#state.highWatermark };
      // Past the synced point, recovery takes a gap in the offsets for a lost write. So the point must durably pass a
      // gap.
      if (unsynced.hasGap) await this.#pointFile.updateDurably(point);
      else this.#pointFile.update(point);
      if (compareEnds(end, this.#pointFile.syncedEnd) > 0) this.#pointFile.syncedEnd = end;
      if (this.#lastEntryEnd && compareEnds(this.#lastEntryEnd, end) <= 0) this.#lastEntryEnd = undefined;
      this.#syncing = undefined;
    } catch (error) {
      throw this.fail(error);
    }
  }
}
