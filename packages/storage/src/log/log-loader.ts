import { basename, join } from 'node:path';
import { type LogFiles, recoverSwap } from '../compaction/swap.ts';
import type { CutListener, LogConfig } from '../contract.ts';
import { tryReadFile } from '../disk/try-read-file.ts';
import { LogDamagedError } from '../errors.ts';
import { baseOffsetOf, segmentFileName } from '../segment/file-names.ts';
import { CHUNK_BYTES } from '../segment/scan-batches.ts';
import type { Segment } from '../segment/segment.ts';
import type { UnmatchedEnds } from '../wal/unmatched-ends.ts';
import { logKeyOf } from '../wal/wal-format.ts';
import { LogFolder } from './log-folder.ts';
import { LogScanner } from './log-scanner.ts';
import { type LogServices, LogState } from './log-state.ts';
import type { Snapshot } from './snapshot.ts';
import {
  decodeSyncedPoint,
  emptyLogPoint,
  type LogEnd,
  type LogStart,
  SYNCED_POINT_FILE,
  type SyncedPoint,
  SyncedPointFile,
} from './synced-point.ts';

/** A log that is wholly synced, and whose files match its state. */
export interface LoadedLog extends LogFiles {
  /** The end offset of the snapshot on disk, or -1 if there is none. */
  readonly snapshotEndOffset: number;
  /** Whether the next start would have to repeat this recovery's work, unless a snapshot is saved. */
  readonly snapshotIsStale: boolean;
  readonly scannedBytes: number;
}

export interface LoadOptions {
  /**
   * Set if this process's last log in the folder failed. The synced end is then exact, and later bytes are in doubt.
   */
  readonly dropUnsynced: boolean;
  readonly beforeCut: CutListener | undefined;
  readonly unmatched: UnmatchedEnds;
}

/**
 * Recovers a log from its folder, like Kafka's `LogLoader`. Except to finish a reset or a swap, it changes no file
 * until it has found the synced part of the log intact.
 */
export async function loadLog(
  services: LogServices,
  path: string,
  config: LogConfig,
  options: LoadOptions,
): Promise<LoadedLog> {
  const pointPath = join(path, SYNCED_POINT_FILE);
  const bytes = await tryReadFile(services.disk, pointPath);
  const point = bytes && decodeSyncedPoint(bytes);
  if (!point) throw new LogDamagedError(pointPath, bytes ? 'it fails its checksum' : 'it is missing');

  const state = new LogState(services, path, config);
  const pointFile = new SyncedPointFile(services.files.file(pointPath), point);
  try {
    return await recover({ state, folder: new LogFolder(state), pointFile }, options);
  } catch (error) {
    state.releaseFiles();
    pointFile.release();
    throw error;
  }
}

async function recover(files: LogFiles, options: LoadOptions): Promise<LoadedLog> {
  const { state, folder, pointFile } = files;
  await recoverSwap(files);
  let snapshot = await folder.readSnapshot();
  if (snapshot && snapshot.resets > pointFile.point.resets) await finishReset(files, snapshot);
  const { point } = pointFile;
  if (snapshot && isOutdated(snapshot, point)) snapshot = undefined;

  const names = await state.disk.list(state.path);
  // If a read has found damage, the whole log is scanned, so that a restart cannot hide the damage.
  if (point.damaged) await scan(files, names);
  const scanner = await scan(files, names, snapshot);
  const synced = state.end;
  if (!options.dropUnsynced) await scanner.scanTail();
  const rebuilt = await rebuildMissingIndexes(state, new Set(names), snapshot);

  await repairFiles(files, names, synced, options);
  pointFile.syncedEnd = state.end;
  state.highWatermark = Math.max(Math.min(point.highWatermark, state.endOffset), point.startOffset);
  await folder.repairTextFiles(point.topicId);
  await folder.saveDerivedFiles();
  const { scannedBytes } = scanner;
  const snapshotIsStale = scannedBytes > 0 || rebuilt;
  // Scanned batches count as appended now, and would again after each crash until a snapshot holds their times.
  state.hasUnsavedTimes ||= scannedBytes > 0;
  // The clock may have been set back while the broker was down.
  state.moveTimes(0, state.time.nowMs());
  return { ...files, snapshotEndOffset: snapshot?.endOffset ?? -1, snapshotIsStale, scannedBytes };
}

async function scan(
  { state, pointFile }: LogFiles,
  names: string[],
  snapshot?: Snapshot,
): Promise<LogScanner> {
  state.restore(pointFile.point, snapshot);
  state.highWatermark = pointFile.point.highWatermark;
  const scanner = new LogScanner(state, names);
  await scanner.scanToSyncedEnd(pointFile.point);
  return scanner;
}

/** Whether the log lacks batches that were replayed while its folder was away. */
function hasMissedReplay(state: LogState, point: SyncedPoint, unmatched: UnmatchedEnds): boolean {
  const { path, endOffset, services } = state;
  const syncedOffset = unmatched.endOffsetOf(logKeyOf(basename(path), point)) ?? 0;
  if (endOffset >= syncedOffset) return false;
  services.onNotice(
    `${path} was away when the write-ahead log was replayed, and lacks offsets ${endOffset} to ${syncedOffset - 1}.`,
  );
  return true;
}

/** Finishes a reset that a crash interrupted. A reset takes effect as soon as its snapshot is on disk. */
function finishReset(files: LogFiles, { endOffset, resets, tombstoneHorizon }: Snapshot): Promise<void> {
  const { state, folder, pointFile } = files;
  const point = emptyLogPoint(pointFile.point, endOffset, resets, tombstoneHorizon);
  state.restore(point);
  pointFile.syncedEnd = point;
  return pointFile.whileChangingFiles(async () => {
    await folder.sync();
    await folder.empty();
    await pointFile.updateDurably(point);
  });
}

/** Returns whether any index was rebuilt. An index file that exists is not checked until it is first used. */
async function rebuildMissingIndexes(
  state: LogState,
  names: Set<string>,
  snapshot?: Snapshot,
): Promise<boolean> {
  const summarized = new Set(snapshot?.segments.map(({ baseOffset }) => baseOffset));
  let rebuilt = false;
  for (const segment of state.segments) {
    const missing = (['.index', '.timeindex'] as const)
      .map((extension) => segmentFileName(segment.baseOffset, extension))
      .find((name) => !names.has(name));
    if (!missing || !summarized.has(segment.baseOffset)) continue;
    await segment.rebuildIndex(`${missing} is missing`);
    if (segment.sizeBytes > 0) state.services.onNotice(`Rebuilt the missing ${join(state.path, missing)}.`);
    rebuilt = true;
  }
  return rebuilt;
}

/** Makes the files durably match the state. After a clean close there is nothing to do. */
async function repairFiles(
  { state, folder, pointFile }: LogFiles,
  names: string[],
  synced: LogEnd,
  { dropUnsynced, beforeCut, unmatched }: LoadOptions,
): Promise<void> {
  const { point } = pointFile;
  const { active } = state;
  const kept = new Set(state.segments.map(({ baseOffset }) => baseOffset));
  const leftovers = new Set(
    names.flatMap((name) => baseOffsetOf(name) ?? []).filter((base) => !kept.has(base)),
  );
  const fileBytes = await state.disk.sizeOf(active.file.path);
  const atPoint = active.baseOffset === point.segmentBaseOffset && active.sizeBytes === point.position;
  const lacksSynced = hasMissedReplay(state, point, unmatched);
  // A folder that was taken from a crashed broker without its write-ahead log can end below its high watermark.
  const isInDoubt = lacksSynced || point.tailInDoubt || point.highWatermark > state.endOffset;
  const isMarked = point.changingFiles || point.damaged || isInDoubt || dropUnsynced;
  if (atPoint && fileBytes === active.sizeBytes && leftovers.size === 0 && !isMarked) return;

  const cutBytes = (fileBytes ?? 0) - active.sizeBytes;
  const cutSegments = [...leftovers].filter((baseOffset) => baseOffset > active.baseOffset).length;
  const isCut = cutBytes > 0 || cutSegments > 0;
  if (isInDoubt || (isCut && !dropUnsynced)) await beforeCut?.(lacksSynced);
  await pointFile.whileChangingFiles(async () => {
    // The synced point and the snapshot may be newer in the page cache than on disk. They are synced before the cut,
    // since older ones could still count the cut batches as synced.
    if (point.changingFiles) await Promise.all([pointFile.updateDurably({}), folder.sync()]);
    await folder.removeSegments(leftovers);
    if (fileBytes === undefined) active.file.create();
    await active.file.truncate(active.sizeBytes);
    for (const segment of state.segments) {
      if (segment.baseOffset < synced.segmentBaseOffset) continue;
      await rewriteAndSync(segment, segment.baseOffset === synced.segmentBaseOffset ? synced.position : 0);
    }
    await folder.sync();
    const repaired = { ...state.end, damaged: false, tailInDoubt: false };
    // A failed or torn round of the write-ahead log may still be on disk, with batches for the offsets that come
    // next. A new lineage keeps a replay from writing those.
    if (isCut || isInDoubt || dropUnsynced)
      await pointFile.updateDurably({ ...repaired, lineage: point.lineage + 1 });
    else pointFile.update(repaired);
  });
  for (const file of active.index.files) file.markStale();
  if (isCut)
    state.services.onNotice(
      `Cut a tail that was not known to be synced from ${active.file.path} at offset ${state.endOffset}: ` +
        `${cutBytes} bytes, and ${cutSegments} later segments.`,
    );
}

function isOutdated({ resets, swaps, endOffset }: Snapshot, start: LogStart): boolean {
  return resets < start.resets || swaps !== start.swaps || endOffset < start.firstOffset;
}

/**
 * Writes the bytes again before the sync. After a failed sync, the page cache can show bytes that it counts as clean,
 * and that no later sync would store.
 */
async function rewriteAndSync({ file, sizeBytes }: Segment, startPosition: number): Promise<void> {
  for (let position = startPosition; position < sizeBytes; position += CHUNK_BYTES)
    file.writeNow(await file.read(position, Math.min(CHUNK_BYTES, sizeBytes - position)), position);
  await file.sync();
}
