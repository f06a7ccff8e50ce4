import { type BatchHeader, readMarker } from '@highwater/protocol';
import {
  asStorageError,
  DiskFullError,
  isOutOfSpace,
  type LogDamagedError,
  type LogFailedError,
} from '../errors.ts';
import { MAX_INT32, type Segment } from '../segment/segment.ts';
import { SharedTask } from '../tasks/shared-task.ts';
import type { LogFolder } from './log-folder.ts';
import type { LogState } from './log-state.ts';
import type { RecoveredLog } from './recovery.ts';
import type { SyncedPointFile } from './synced-point.ts';

/** What has changed since the last sync began. */
class Unsynced {
  readonly segments = new Set<Segment>();
  rolled = false;
  hasGap = false;
}

/** Appends, rolls and syncs. After its first fault it does none of them again. */
export class LogWriter {
  syncedOffset: number;
  fault: LogDamagedError | LogFailedError | undefined;
  readonly #state: LogState;
  readonly #folder: LogFolder;
  readonly #pointFile: SyncedPointFile;
  readonly #rounds = new SharedTask(() => this.#syncRound());
  #unsynced: Unsynced | undefined;
  #lastRound = Promise.resolve();

  constructor({ state, folder, pointFile }: RecoveredLog) {
    this.#state = state;
    this.#folder = folder;
    this.#pointFile = pointFile;
    this.syncedOffset = state.endOffset;
  }

  /** One write for each segment that the batches go to. */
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

  /** It syncs nothing: the next sync covers the old segment, the new one and the folder. */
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
    if (this.#unsynced) this.#lastRound = this.#rounds.run();
    return this.#lastRound;
  }

  /** Resolves once no sync is in flight. */
  idle(): Promise<void> {
    return this.#lastRound.catch(() => {});
  }

  /** Returns the error to throw. */
  fail(error: unknown): LogDamagedError | LogFailedError {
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
      // No power cut may bring back the part that was written. A failure is kept for the next caller.
      this.#changed(active.endOffset).segments.add(active);
      this.sync().catch(() => {});
      throw error;
    }
    const start = active.sizeBytes;
    for (const header of headers) {
      const position = active.sizeBytes;
      this.#changed(header.baseOffset).segments.add(active);
      this.#state.add(header, readMarker(header, batches, position - start), nowMs, nowMs - ageMs);
      active.recent.add(header.baseOffset, position);
    }
  }

  #changed(atOffset: number): Unsynced {
    this.#unsynced ??= new Unsynced();
    if (atOffset !== this.#state.endOffset) this.#unsynced.hasGap = true;
    return this.#unsynced;
  }

  async #syncRound(): Promise<void> {
    if (this.fault) throw this.fault;
    const unsynced = this.#unsynced;
    if (!unsynced) return;
    this.#unsynced = undefined;
    const { end } = this.#state;
    try {
      const syncs = Array.from(unsynced.segments, (segment) => segment.file.sync());
      if (unsynced.rolled) syncs.push(this.#folder.sync());
      await Promise.all(syncs);
      if (this.fault) throw this.fault;
      const point = { ...end, highWatermark: this.#state.highWatermark };
      // Past the point on disk, recovery takes a gap in the offsets for a lost write.
      if (unsynced.hasGap) await this.#pointFile.updateDurably(point);
      else this.#pointFile.update(point);
      this.syncedOffset = end.endOffset;
    } catch (error) {
      throw this.fail(error);
    }
  }
}
