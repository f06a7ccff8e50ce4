import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import type { PooledFile } from '../disk/file-pool.ts';
import { asStorageError, hasErrorCode, LogDamagedError } from '../errors.ts';
import type { LogServices } from '../log/log-state.ts';
import {
  compareEnds,
  decodeSyncedPoint,
  encodeSyncedPoint,
  SYNCED_POINT_FILE,
  type SyncedPoint,
} from '../log/synced-point.ts';
import { segmentFileName } from '../segment/file-names.ts';
import { readWal, type WalEnd } from './read-wal.ts';
import { logKeyOf, readEntries, type WalEntry } from './wal-format.ts';

const MAX_FOLDERS_AT_ONCE = 32;

type Step = (folder: FolderReplay) => Promise<void>;

export interface WalReplay {
  readonly end: WalEnd;
  /** By name, the folders that still need the write-ahead log, and why. */
  readonly failures: Map<string, Error>;
  /** By log key, the end offset of the batches that belong to none of the folders. */
  readonly unmatched: Map<number, number>;
}

/**
 * Copies the write-ahead log's batches into the segments of closed logs, syncs those, and moves their synced points.
 * A replay writes only past a log's synced point, and only bytes that were there before, so it is safe to repeat or
 * interrupt. `knownEnd` comes from an earlier replay, or from having written the file.
 */
export async function replayWal(
  services: LogServices,
  walPath: string,
  folderNames: readonly string[],
  { knownEnd, fileId }: { knownEnd?: WalEnd; fileId?: Buffer },
): Promise<WalReplay> {
  const limit = pLimit(MAX_FOLDERS_AT_ONCE);
  const folders = folderNames.map((name) => new FolderReplay(services, dirname(walPath), name));
  const forEach = async (some: Iterable<FolderReplay>, step: Step): Promise<void> => {
    await limit.map(some, (folder) => folder.attempt(step));
  };

  await forEach(folders, (folder) => folder.load());
  const byKey = new Map(folders.map((folder) => [folder.logKey, folder]));
  const unmatched = new Map<number, number>();
  try {
    const end = await readWal(services, walPath, { fileId, endRound: knownEnd?.round }, (rounds) => {
      const touched = new Set<FolderReplay>();
      for (const round of rounds) {
        for (const entry of readEntries(round)) {
          const folder = byKey.get(entry.logKey);
          if (!folder) unmatched.set(entry.logKey, entry.end.endOffset);
          else if (folder.take(entry)) touched.add(folder);
        }
      }
      return forEach(touched, (folder) => folder.write());
    });
    await forEach(folders, (folder) => folder.finish(Boolean((knownEnd ?? end).isTorn)));
    return {
      end,
      unmatched,
      failures: new Map(folders.flatMap(({ name, failure }) => (failure ? [[name, failure]] : []))),
    };
  } finally {
    for (const folder of folders) folder.release();
  }
}

/** Batches that follow one another in a segment. */
interface Run {
  readonly segmentBaseOffset: number;
  readonly position: number;
  endPosition: number;
  readonly parts: Buffer[];
}

/** The part of a replay that writes to one partition's folder. Its failure does not stop the other folders. */
class FolderReplay {
  readonly name: string;
  /** The key is undefined for a folder with no valid synced point, which the log's recovery reports as damage. */
  logKey: number | undefined;
  failure: Error | undefined;
  readonly #services: LogServices;
  readonly #path: string;
  readonly #segmentFiles = new Map<number, PooledFile>();
  #point: SyncedPoint | undefined;
  #last: Omit<WalEntry, 'batches'> | undefined;
  #runs: Run[] = [];

  constructor(services: LogServices, directoryPath: string, name: string) {
    this.#services = services;
    this.#path = join(directoryPath, name);
    this.name = name;
  }

  async attempt(step: Step): Promise<void> {
    try {
      if (!this.failure) await step(this);
    } catch (error) {
      this.failure = asStorageError(this.#path, error);
      this.#runs = [];
    }
  }

  async load(): Promise<void> {
    const path = join(this.#path, SYNCED_POINT_FILE);
    const bytes = await this.#services.disk.readFile(path).catch((error: unknown) => {
      throw hasErrorCode(error, 'EIO')
        ? new LogDamagedError(path, 'it is unreadable', { cause: error })
        : error;
    });
    this.#point = bytes && decodeSyncedPoint(bytes);
    this.logKey = this.#point && logKeyOf(this.name, this.#point);
  }

  /**
   * Queues the entry for `write`, and returns whether it did. An entry below the synced point is skipped, since
   * retention or compaction may have replaced its segment.
   */
  take({ batches, ...entry }: WalEntry): boolean {
    const { segmentBaseOffset, position: endPosition } = entry.end;
    if (this.failure || compareEnds(entry.end, this.#point as SyncedPoint) <= 0) return false;
    const position = endPosition - batches.length;
    const run = this.#runs.at(-1);
    if (run?.segmentBaseOffset === segmentBaseOffset && run.endPosition === position) {
      run.parts.push(batches);
      run.endPosition = endPosition;
    } else this.#runs.push({ segmentBaseOffset, position, endPosition, parts: [batches] });
    this.#last = entry;
    return true;
  }

  async write(): Promise<void> {
    const { disk, files } = this.#services;
    for (const { segmentBaseOffset, position, parts } of this.#runs.splice(0)) {
      const path = join(this.#path, segmentFileName(segmentBaseOffset, '.log'));
      // Earlier batches are gone. Writing after the hole would hide that from the log's recovery.
      if (((await disk.sizeOf(path)) ?? -1) < position) continue;
      const file = this.#segmentFiles.get(segmentBaseOffset) ?? files.file(path);
      this.#segmentFiles.set(segmentBaseOffset, file);
      file.writeNow(Buffer.concat(parts), position);
    }
  }

  /**
   * Syncs the segments and moves the synced point. Nothing says which logs a torn round held, so after one, every log
   * durably records that its tail is in doubt.
   */
  async finish(isTorn: boolean): Promise<void> {
    const [point, last] = [this.#point, this.#last];
    if (!point || !(last || isTorn)) return;
    for (const file of this.#segmentFiles.values()) await file.sync();
    const bytes = encodeSyncedPoint({
      ...point,
      ...last?.end,
      highWatermark: Math.max(
        point.highWatermark,
        Math.min(last?.highWatermark ?? 0, last?.end.endOffset ?? 0),
      ),
      tailInDoubt: point.tailInDoubt || isTorn,
    });
    await this.#services.disk.writeFile(join(this.#path, SYNCED_POINT_FILE), bytes, { sync: isTorn });
  }

  release(): void {
    for (const file of this.#segmentFiles.values()) file.release();
  }
}
