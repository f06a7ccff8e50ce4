import { join } from 'node:path';
import { DiskFullError } from '../errors.ts';
import type { LogFolder } from '../log/log-folder.ts';
import type { LogState } from '../log/log-state.ts';
import { SNAPSHOT_FILE, type Snapshot } from '../log/snapshot.ts';
import type { SyncedPointFile } from '../log/synced-point.ts';
import { baseOffsetOf, CLEANING_EXTENSION, segmentFileName } from '../segment/file-names.ts';
import type { Segment } from '../segment/segment.ts';
import type { CleanPoint } from './clean-point.ts';

// A swap replaces segments by their compacted versions, atomically. The files of swap number n are first made durable
// under names that end in `.n.swap`. The swap takes effect when the synced point's `swaps` becomes n. A start after a
// crash finishes a swap that had taken effect, and deletes the files of one that had not.

const SWAP_FILE = /^(?:(\d+)-(\d+)|log-snapshot)\.(\d+)\.swap(\.tmp)?$/;

/**
 * A synced new segment, and the neighbouring segments that it replaces. Both digests cover only those segments' own
 * batches.
 */
export interface Replacement {
  readonly segment: Segment;
  readonly sources: readonly Segment[];
  readonly sourcesDigest: number;
}

export interface Swap {
  readonly replacements: readonly Replacement[];
  readonly cleanPoint: CleanPoint;
  readonly tombstoneHorizon: number;
}

/** A log's state in memory, with the objects that write its files. */
export interface LogFiles {
  readonly state: LogState;
  readonly folder: LogFolder;
  readonly pointFile: SyncedPointFile;
}

/** A swap file, with the base offsets of the first and the last segment that it replaces. */
interface Move {
  readonly firstOffset: number;
  readonly lastOffset: number;
  rename(path: string): Promise<void>;
}

/** Puts the new segments in place. `before` is a synced snapshot of the log as it is. Appends and reads go on. */
export async function swapSegments(files: LogFiles, swap: Swap, before: Snapshot): Promise<void> {
  const { state, folder, pointFile } = files;
  const { replacements, cleanPoint } = swap;
  const swaps = state.swaps + 1;
  const tombstoneHorizon = Math.max(state.tombstoneHorizon, swap.tombstoneHorizon);
  const { count, digests, startDigest } = recomputeDigests(state, replacements);
  const summaries = Array.from(digests, ([segment, digest]) => ({ ...segment.summarize(), digest }));
  const segments = [...summaries, ...before.segments.slice(count)];

  const moves: Move[] = [];
  for (const { segment, sources } of replacements) {
    const lastOffset = (sources.at(-1) as Segment).baseOffset;
    await segment.file.rename(join(state.path, `${segment.baseOffset}-${lastOffset}.${swaps}.swap`));
    moves.push({ firstOffset: segment.baseOffset, lastOffset, rename: (path) => segment.file.rename(path) });
  }
  const snapshotName = `${SNAPSHOT_FILE}.${swaps}.swap`;
  const snapshot = { ...before, swaps, tombstoneHorizon, cleanPoint, segments };
  try {
    // Writing the snapshot also syncs the folder, which makes the renames durable.
    await folder.writeSnapshot(snapshot, snapshotName);
  } catch (error) {
    // The log stays in use, and its next swap has the same number, so these files must not be left behind.
    if (error instanceof DiskFullError)
      for (const { segment } of replacements) await state.disk.remove(segment.file.path);
    throw error;
  }
  await pointFile.updateDurably({ swaps, tombstoneHorizon, startDigest, highWatermark: state.highWatermark });

  Object.assign(state, { swaps, tombstoneHorizon, startDigest, cleanPoint });
  for (const { segment, sources } of replacements)
    state.removeSegments(state.segments.indexOf(sources[0] as Segment), sources.length, segment);
  for (const [segment, digest] of digests) segment.digest = digest;
  await moveIntoPlace(files, moves, snapshotName);
}

/** Finishes a swap that had taken effect, and deletes the files of one that had not. */
export async function recoverSwap(files: LogFiles): Promise<void> {
  const { state, pointFile } = files;
  const moves: Move[] = [];
  const unused: string[] = [];
  let snapshotName: string | undefined;
  for (const name of await state.disk.list(state.path)) {
    const [isSwap, first, last, swaps, isPartial] = SWAP_FILE.exec(name) ?? [];
    const rename = (path: string): Promise<void> => state.disk.rename(join(state.path, name), path);
    if (Number(swaps) !== pointFile.point.swaps || isPartial) {
      if (isSwap || name.endsWith(CLEANING_EXTENSION)) unused.push(name);
    } else if (first) moves.push({ firstOffset: Number(first), lastOffset: Number(last), rename });
    else snapshotName = name;
  }
  for (const name of unused) await state.disk.remove(join(state.path, name));
  if (moves.length === 0 && !snapshotName) return;
  await pointFile.whileChangingFiles(async () => {
    // The synced point that committed the swap may be only in the page cache.
    await pointFile.updateDurably({});
    await moveIntoPlace(
      files,
      moves.sort((one, other) => one.firstOffset - other.firstOffset),
      snapshotName,
    );
  });
}

/**
 * Returns the segments that take the place of the first `count`, each with its new digest. A segment's digest is a
 * running sum from the log's start, and appends keep adding to the last one. So the later digests stay as they are,
 * and the earlier ones absorb the difference.
 */
function recomputeDigests(
  state: LogState,
  replacements: readonly Replacement[],
): { count: number; digests: Map<Segment, number>; startDigest: number } {
  let shift = replacements.reduce(
    (sum, { segment, sourcesDigest }) => (sum + sourcesDigest - segment.digest) | 0,
    0,
  );
  const startDigest = (state.startDigest + shift) | 0;
  const digests = new Map<Segment, number>();
  let count = 0;
  for (const { segment, sources, sourcesDigest } of replacements) {
    for (; state.segments[count] !== sources[0]; count++) {
      const unchanged = state.segments[count] as Segment;
      digests.set(unchanged, (unchanged.digest + shift) | 0);
    }
    shift = (shift - sourcesDigest + segment.digest) | 0;
    digests.set(segment, ((sources.at(-1) as Segment).digest + shift) | 0);
    count += sources.length;
  }
  return { count, digests, startDigest };
}

/**
 * Deletes the old segments and renames the new ones. A start can repeat this after a crash, because a swap file keeps
 * its name until the files that it replaces are durably gone.
 */
async function moveIntoPlace(
  { state, folder }: LogFiles,
  moves: readonly Move[],
  snapshotName?: string,
): Promise<void> {
  const { disk, path } = state;
  let index = 0;
  for (const name of await disk.list(path)) {
    const baseOffset = baseOffsetOf(name) ?? -1;
    while ((moves[index]?.lastOffset ?? baseOffset) < baseOffset) index++;
    if (baseOffset >= (moves[index]?.firstOffset ?? Number.POSITIVE_INFINITY))
      await disk.remove(join(path, name));
  }
  await folder.sync();
  for (const { firstOffset, rename } of moves) await rename(join(path, segmentFileName(firstOffset, '.log')));
  if (snapshotName) await disk.rename(join(path, snapshotName), join(path, SNAPSHOT_FILE));
  await folder.sync();
}
