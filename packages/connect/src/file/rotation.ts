// Decides which file follows the current one, and names what may have been between them.
import { dirname } from 'node:path';
import { backupWarning } from './copies.ts';
import { type Entry, isQuiet, isSameFile, isSameTime, RotationUnderWay } from './entry.ts';
import { LogFile, UnreadableFile } from './log-file.ts';
import { areAlike, compareNames, compressionOf, counterOf, uncompressed } from './names.ts';
import type { HeldFile } from './open-files.ts';
import { endOf, hasMark, type Mark } from './place.ts';
import { type Current, oldestFirst, type Survey } from './survey.ts';

const MAX_NAMED_FILES = 10;

export interface Successor {
  readonly entry: Entry;
  /** No file that is still to be accounted for was last written before this. */
  readonly sinceMs: number;
}

/** `sighted` are the files that the source has itself seen at its path since the current one. */
export async function successorOf(
  current: Current | undefined,
  sighted: readonly HeldFile[],
  survey: Survey,
): Promise<Successor | undefined> {
  const { history, names, unknown, beside, live, trail, target } = survey;
  const held = sighted.filter(({ entry }) => entry.size > 0 && !isSameFile(entry, live));
  const sure = held.map(({ entry }) => entry);
  // A writer can begin its next file before it points the link there.
  const wasBegunEarly = (entry: Entry): boolean =>
    trail.origin !== target &&
    history.find(entry)?.role === 'other' &&
    !compressionOf(entry.path) &&
    entry.bornMs >= (current?.place.bornMs ?? Number.POSITIVE_INFINITY) &&
    compareNames(trail.seenAt ?? target, entry.path) < 0;
  const named = [...unknown, ...beside.filter(wasBegunEarly)].filter(
    (entry) =>
      history.isNew(entry) && names.isRotation(entry.path) && !sure.some((one) => isSameFile(one, entry)),
  );
  const pending = new Set(oldestFirst([...sure, ...named], survey));
  const successor = (entry: Entry): Successor => ({
    entry,
    sinceMs: [...pending].reduce(
      (ms, { modifiedMs }) => Math.min(ms, modifiedMs),
      (live ?? entry).modifiedMs,
    ),
  });
  for (const entry of pending) {
    if (sure.includes(entry)) return successor(entry);
    const end = await endOrFault(entry);
    // An empty file is no longer empty once it is compressed.
    if (!(end instanceof UnreadableFile) && end.offset === 0) pending.delete(entry);
    else if (current && (await isCopyOf(current, entry, end, survey))) pending.delete(entry);
    else if (end instanceof UnreadableFile) {
      survey.warn(`${entry.path} cannot be read (${end.message}), so the lines in it are missed.`);
      await history.note(entry, 'other');
      pending.delete(entry);
    } else if (!(await isCopyOfLive(current, entry, end, survey)))
      return successor((await originalOf(entry, end, held)) ?? entry);
  }
  // A writer has not turned to the new file for as long as that is empty.
  return live && (live.size > 0 || !current) ? successor(live) : undefined;
}

/** The held file that was deleted when this one was made from it. */
async function originalOf(copy: Entry, end: Mark, held: readonly HeldFile[]): Promise<Entry | undefined> {
  if (!compressionOf(copy.path)) return undefined;
  for (const { entry, file } of held) {
    const isInTime = entry.modifiedMs < copy.modifiedMs || isSameTime(entry.modifiedMs, copy.modifiedMs);
    if (entry.isDeleted && isInTime && entry.size === end.offset && (await hasMark(file, end))) return entry;
  }
  return undefined;
}

async function endOrFault(entry: Entry): Promise<Mark | UnreadableFile> {
  try {
    const file = await LogFile.open(entry);
    return await endOf(file).finally(() => file.close());
  } catch (error) {
    if (error instanceof UnreadableFile) return error;
    throw error;
  }
}

/** Notes a file in the history if it is the current one compressed, or a backup of it. */
async function isCopyOf(
  { file }: Current,
  entry: Entry,
  end: Mark | UnreadableFile,
  { history, trail, warn }: Survey,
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

async function isCopyOfLive(
  current: Current | undefined,
  entry: Entry,
  end: Mark,
  { live, waitMs }: Survey,
): Promise<boolean> {
  // A file that was renamed is older than the one that took its name.
  if (!live || entry.bornMs <= live.bornMs || compressionOf(entry.path)) return false;
  if (!(await LogFile.peek(live, (file) => hasMark(file, end)))) return false;
  if (!current?.isCopy) return true;
  // The log is rotated by copytruncate, so this copy's truncation has either happened or is about to.
  if (!isQuiet(entry, waitMs)) throw new RotationUnderWay();
  return false;
}

/** Names the file that the numbering says came next, if it has gone. */
export function warnOfGap(next: Entry, { trail, target, beside, warn }: Survey): void {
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

/** Names the files that were made between the current one and the live one, and may or may not belong to the log. */
export async function warnOfDoubtfulFiles(sighted: readonly HeldFile[], survey: Survey): Promise<void> {
  const { trail, target, isLinked, live, unknown, names, history, everything, warn } = survey;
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
    sighted.some((held) => isSameFile(held.entry, entry));
  const doubtful = candidates.filter(
    (entry) =>
      !isAccountedFor(entry) &&
      (liveSinceMs === undefined || Math.min(entry.bornMs, entry.modifiedMs) <= liveSinceMs) &&
      (hasNoPattern || names.isPlausible(entry.path) || dirname(origin) !== dirname(target)),
  );
  if (doubtful.length === 0) return;
  const paths = doubtful.slice(0, MAX_NAMED_FILES).map(({ path }) => path);
  const more = doubtful.length > paths.length ? ` and ${doubtful.length - paths.length} more` : '';
  warn(
    `Nothing shows whether these files are rotations of ${target}, so they are not read: ${paths.join(', ')}${more}. ` +
      'If they are, the lines in them are missed.',
  );
}
