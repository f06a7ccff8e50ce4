import { join } from 'node:path';
import { DiskFullError } from '../errors.ts';
import type { LogFolder } from '../log/log-folder.ts';
import type { LogState } from '../log/log-state.ts';
import { SNAPSHOT_FILE, type Snapshot } from '../log/snapshot.ts';
import type { SyncedPointFile } from '../log/synced-point.ts';
import { baseOffsetOf, CLEANING_EXTENSION, segmentFileName } from '../segment/file-names.ts';
import type { Segment } from '../segment/segment.ts';
import type { CleanPoint } from './clean-point.ts';

// The files of swap n are first made durable under names that end in `.n.swap`. The swap takes effect
// when the synced point says n. From then on a start finishes it, and until then a start deletes them.

const SWAP_FILE = /^(?:(\d+)-(\d+)|log-snapshot)\.(\d+)\.swap(\.tmp)?$/;

/** A synced draft, whose digest is of its own batches alone, and the neighbouring segments that it replaces. */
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

/** The base offsets of the first and the last segment that a file replaces. */
interface Move {
  readonly firstOffset: number;
  readonly lastOffset: number;
  rename(path: string): Promise<void>;
}

/** `before` is a synced snapshot of the log as it is. Appends and reads go on meanwhile. */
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
    // This syncs the folder too.
    await folder.writeSnapshot(snapshot, snapshotName);
  } catch (error) {
    // The log goes on, and its next swap has the same number.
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
    // The point that says so may be in the page cache alone.
    await pointFile.updateDurably({});
    await moveIntoPlace(
      files,
      moves.sort((one, other) => one.firstOffset - other.firstOffset),
      snapshotName,
    );
  });
}

/**
 * What takes the place of the first `count` segments, with each one's digest. Digests add up along
 * the log, and appends build on the last, so it is the earlier ones that make up the difference.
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

/** It can be cut short and run again: a swap file keeps its name until what it replaces is durably gone. */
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
