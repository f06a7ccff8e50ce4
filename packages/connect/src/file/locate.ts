// Finds a place again: in its own file under any name, in a rotated copy, or in a longer copy that replaced the file.
import { basename } from 'node:path';
import { type Entry, isSameFile, isSameTime } from './entry.ts';
import { LogFile, UnreadableFile } from './log-file.ts';
import { compressionOf, isBackupName } from './names.ts';
import { hasMark, MARK_BYTES, type Place } from './place.ts';
import { type Current, oldestFirst, type Survey } from './survey.ts';

export interface Sought {
  readonly place: Place;
  /** Whether its own file is known to have lost it. */
  readonly isTruncated: boolean;
  readonly isCopy: boolean;
}

export async function locate(
  { place, isTruncated, isCopy }: Sought,
  survey: Survey,
): Promise<{ entry: Entry; isCopy: boolean } | undefined> {
  const { live, beside, everything } = survey;
  const isItself = (entry: Entry | undefined): boolean => isSameFile(place, entry);
  const itself = isTruncated
    ? undefined
    : ([live, ...beside].find(isItself) ?? (await everything()).find(isItself));
  if (itself && (await holds(itself, place))) return { entry: itself, isCopy };
  const copy = await findCopy(place, survey);
  // A compressed file can as well have come from a rename.
  if (copy) return { entry: copy, isCopy: isCopy || isItself(live) || !compressionOf(copy.path) };
  if (!live || isItself(live) || !mayBeContinued(place, survey) || !(await holds(live, place)))
    return undefined;
  survey.warn(replacementWarning(live, place));
  return { entry: live, isCopy: false };
}

/** Whether the next file is a longer copy of the current one, as an editor or rsync makes it. */
export async function isContinuedBy(
  { file, place }: Current,
  next: Entry,
  nextFile: LogFile,
  survey: Survey,
): Promise<boolean> {
  const { target, trail, history, names } = survey;
  const stats = await file.stat();
  // A rotation numbers its files, and the next one does not repeat a whole KiB and more of the last.
  const isKeptAsBackup =
    isBackupName(trail.seenAt ?? stats.path) || (!names.hasSeries && place.offset > MARK_BYTES);
  const isReplaced = trail.origin !== target || (stats.isDeleted && stats.path === target) || isKeptAsBackup;
  if (next.path !== target || !isReplaced || history.hasCopy || !mayBeContinued(place, survey)) return false;
  if (!(await hasMark(nextFile, place))) return false;
  // A copy is made while the original is still there.
  if (!stats.isDeleted || next.bornMs >= stats.changedMs) survey.warn(replacementWarning(next, place));
  return true;
}

/** A link that leads elsewhere now may show a folder that was moved, but more often shows the next file. */
function mayBeContinued({ offset }: Place, { trail, target, names }: Survey): boolean {
  const { origin = target } = trail;
  if (origin === target) return offset > 0;
  return offset > MARK_BYTES && basename(origin) === basename(target) && !names.hasSeries;
}

function replacementWarning({ path }: Entry, { offset }: Place): string {
  return (
    `${path} is a new file that begins with the same ${offset} bytes as the old one, so reading goes on after them. ` +
    'Unless it is a copy, the lines in those bytes are missed, as are any that the old one had after them.'
  );
}

/** The rotated file that has a place which its own file has lost. */
async function findCopy(place: Place, survey: Survey): Promise<Entry | undefined> {
  const { history, names, unknown, beside } = survey;
  const withRole = (role: string): Entry[] => beside.filter((entry) => history.find(entry)?.role === role);
  const fresh = unknown.filter((entry) => history.isNew(entry));
  // Files can begin alike, so the likeliest come first, and the least likely need a long match.
  const groups = [
    [...withRole('copy'), ...fresh.filter(({ path }) => names.isRotation(path))],
    withRole('backup').filter(({ path }) => names.isRotation(path)),
    unknown.filter(
      ({ path, modifiedMs }) => names.isRotation(path) && isSameTime(place.modifiedMs, modifiedMs),
    ),
    place.offset > 0 ? fresh.filter(({ path }) => names.isPlausible(path)) : [],
    place.offset > MARK_BYTES ? fresh : [],
  ];
  for (const entry of new Set(groups.flatMap((group) => oldestFirst(group, survey)))) {
    if (!isSameFile(place, entry) && (await holds(entry, place))) return entry;
  }
  return undefined;
}

/** A file that may not be opened is an error, so that its lines are read once it may. */
async function holds(entry: Entry, place: Place): Promise<boolean> {
  try {
    const file = await LogFile.open(entry);
    // Decompressing a file to its end shows whether it is whole.
    const check = async (): Promise<boolean> =>
      (await hasMark(file, place)) && (await file.length()) >= place.offset;
    return await check().finally(() => file.close());
  } catch (error) {
    if (error instanceof UnreadableFile) return false;
    throw error;
  }
}
