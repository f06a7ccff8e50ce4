// Decides which file follows the current one, and names what may have been between them.
import { dirname } from 'node:path';
import { endOf, hasMark, type Mark } from './bookmark.ts';
import { backupWarning } from './copies.ts';
import { type Entry, isQuiet, isSameFile, isSameTime, RotationUnderWay } from './entry.ts';
import { LogFile, UnreadableFile } from './log-file.ts';
import { areAlike, compareNames, compressionOf, counterOf, uncompressed } from './names.ts';
import type { HeldFile } from './open-files.ts';
import { type CurrentFile, oldestFirst, type Scan } from './scan.ts';

const MAX_NAMED_FILES = 10;

export interface Successor {
  readonly entry: Entry;
  /** No file that is still to be accounted for was last written before this. */
  readonly sinceMs: number;
}

/** Picks the next file to read. `queued` are the files that the source saw at its path after the current one. */
export async function successorOf(
  current: CurrentFile | undefined,
  queued: readonly HeldFile[],
  scan: Scan,
): Promise<Successor | undefined> {
  const { history, names, unknown, beside, live, trail, target } = scan;
  const held = queued.filter(({ entry }) => entry.size > 0 && !isSameFile(entry, live));
  // A held file's entry has the path by which it was opened. Its present name is what orders it among the others.
  const certain = held.map(({ entry }) => ({
    ...entry,
    path: beside.find((one) => isSameFile(entry, one))?.path ?? entry.path,
  }));
  // A writer can begin its next file before it points the link there.
  const wasBegunEarly = (entry: Entry): boolean =>
    trail.origin !== target &&
    history.find(entry)?.role === 'other' &&
    !compressionOf(entry.path) &&
    entry.bornMs >= (current?.bookmark.bornMs ?? Number.POSITIVE_INFINITY) &&
    compareNames(trail.seenAt ?? target, entry.path) < 0;
  const named = [...unknown, ...beside.filter(wasBegunEarly)].filter(
    (entry) =>
      history.isNew(entry) && names.isRotation(entry.path) && !certain.some((one) => isSameFile(one, entry)),
  );
  const pending = new Set(oldestFirst([...certain, ...named], scan));
  const successor = (entry: Entry): Successor => ({
    entry,
    sinceMs: [...pending].reduce(
      (ms, { modifiedMs }) => Math.min(ms, modifiedMs),
      (live ?? entry).modifiedMs,
    ),
  });
  for (const entry of pending) {
    if (certain.includes(entry)) return successor(entry);
    const end = await LogFile.inspect(entry, endOf);
    // An empty file has a size above zero once it is compressed, so its content decides.
    if (!(end instanceof UnreadableFile) && end.offset === 0) pending.delete(entry);
    else if (current && (await noteIfCopy(current, entry, end, scan))) pending.delete(entry);
    else if (end instanceof UnreadableFile) {
      scan.warn(`${entry.path} cannot be read (${end.message}), so the lines in it are missed.`);
      await history.note(entry, 'other');
      pending.delete(entry);
    } else if (!(await isCopyOfLive(current, entry, end, scan)))
      return successor((await originalOf(entry, end, held)) ?? entry);
  }
  // While the live file is empty, the writer may still be writing to the current one.
  return live && (live.size > 0 || !current) ? successor(live) : undefined;
}

/** Finds the held file that was deleted when `copy` was compressed from it. */
async function originalOf(copy: Entry, end: Mark, held: readonly HeldFile[]): Promise<Entry | undefined> {
  if (!compressionOf(copy.path)) return undefined;
  for (const { entry, file } of held) {
    const isInTime = entry.modifiedMs < copy.modifiedMs || isSameTime(entry.modifiedMs, copy.modifiedMs);
    if (entry.isDeleted && isInTime && entry.size === end.offset && (await hasMark(file, end))) return entry;
  }
  return undefined;
}

/** If `entry` is the current file compressed, or a backup of it, adds it to the history and resolves to true. */
async function noteIfCopy(
  { file }: CurrentFile,
  entry: Entry,
  end: Mark | UnreadableFile,
  { history, trail, warn }: Scan,
): Promise<boolean> {
  const stats = await file.stat();
  const isOrphan = stats.isDeleted && !history.hasCopy;
  const hasItsTime = isSameTime(stats.modifiedMs, entry.modifiedMs);
  const isOlder =
    entry.modifiedMs < stats.modifiedMs && !compressionOf(stats.path) && !compressionOf(entry.path);
  if (end instanceof UnreadableFile) {
    if (!isOrphan || !hasItsTime) return false;
    await history.note(entry, 'copy');
  } else if (isOrphan && (compressionOf(entry.path) || hasItsTime) && (await hasMark(file, end)))
    await history.note(entry, 'copy');
  else if (isOlder && (await hasMark(file, end))) {
    await history.note(entry, 'backup');
    warn(backupWarning(entry.path, trail.seenAt ?? stats.path, end.offset));
  } else return false;
  return true;
}

/** Whether `entry` is a copy of the live file that has not been truncated, so that reading it would repeat lines. */
async function isCopyOfLive(
  current: CurrentFile | undefined,
  entry: Entry,
  end: Mark,
  { live, waitMs }: Scan,
): Promise<boolean> {
  // A file that was renamed is older than the one that took its name.
  if (!live || entry.bornMs <= live.bornMs || compressionOf(entry.path)) return false;
  if (!(await LogFile.peek(live, (file) => hasMark(file, end)))) return false;
  if (!current?.isCopy) return true;
  // The log is rotated by copytruncate, so this copy's truncation has either happened or is about to.
  if (!isQuiet(entry, waitMs)) throw new RotationUnderWay();
  return false;
}

/** Warns if the file that the numbering says came next has gone. */
export function warnOfGap(next: Entry, { trail, target, beside, warn }: Scan): void {
  const from = trail.seenAt === undefined ? undefined : counterOf(trail.seenAt);
  if (!from) return;
  const to = counterOf(next.path);
  const isInSeries = to?.before === from.before && to.after === from.after;
  if (!isInSeries && (next.path !== target || trail.origin !== target || trail.seenAt === target)) return;
  const nextCount = isInSeries ? to.count : 0;
  const count = from.count + Math.sign(nextCount - from.count);
  const path = `${from.before}${count}${from.after}`;
  if (count !== nextCount && !beside.some((entry) => uncompressed(entry.path) === path))
    warn(`${path} is not among the rotated files. If it was removed, the lines in it are missed.`);
}

/** Warns of files that were created between the current one and the live one, and may or may not belong to the log. */
export async function warnOfDoubtfulFiles(queued: readonly HeldFile[], scan: Scan): Promise<void> {
  const { trail, target, isLinked, live, unknown, names, history, everything, warn } = scan;
  const { origin = target, seenAt = origin } = trail;
  const newPath = seenAt === origin ? target : seenAt;
  // A rotation may have shown no pattern of numbers, and a link that is seen for the first time has shown nothing.
  const hasNoPattern = newPath === origin ? isLinked && !trail.origin : !names.hasSeries;
  const candidates = hasNoPattern && !areAlike(origin, newPath) ? await everything() : unknown;
  // The live file keeps its time of creation through copytruncate.
  const liveSinceMs = live && (live.bornMs < history.sinceMs ? live.modifiedMs : live.bornMs);
  const isAccountedFor = (entry: Entry): boolean =>
    !history.isNew(entry) ||
    history.find(entry) !== undefined ||
    [seenAt, target].includes(entry.path) ||
    names.isRotation(entry.path) ||
    queued.some((held) => isSameFile(held.entry, entry));
  const suspects = candidates.filter(
    (entry) =>
      !isAccountedFor(entry) &&
      (liveSinceMs === undefined || Math.min(entry.bornMs, entry.modifiedMs) <= liveSinceMs) &&
      (hasNoPattern || names.isPlausible(entry.path) || dirname(origin) !== dirname(target)),
  );
  const doubtful: Entry[] = [];
  for (const entry of suspects) {
    // An empty file has no lines to miss, but it has a size above zero once it is compressed.
    const head = compressionOf(entry.path)
      ? await LogFile.peek(entry, (file) => file.readAt(0, 1))
      : undefined;
    if (head?.length !== 0) doubtful.push(entry);
  }
  if (doubtful.length === 0) return;
  const paths = doubtful.slice(0, MAX_NAMED_FILES).map(({ path }) => path);
  const more = doubtful.length > paths.length ? ` and ${doubtful.length - paths.length} more` : '';
  warn(
    `Nothing shows whether these files are rotations of ${target}, so they are not read: ${paths.join(', ')}${more}. ` +
      'If they are, the lines in them are missed.',
  );
}
