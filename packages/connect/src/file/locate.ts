// Finds a bookmark again: in its own file under any name, in a rotated copy, or in a longer copy that replaced the
// file.
import { basename } from 'node:path';
import { type Bookmark, hasMark, MARK_BYTES } from './bookmark.ts';
import { type Entry, isSameFile, isSameTime } from './entry.ts';
import { LogFile } from './log-file.ts';
import { compressionOf, isBackupName } from './names.ts';
import { type CurrentFile, oldestFirst, type Scan } from './scan.ts';

export interface Search {
  readonly bookmark: Bookmark;
  /** Whether the bookmark's own file is known to have been truncated. */
  readonly isTruncated: boolean;
  /** Whether the bookmark's own file is a copy of the file that the writer had. */
  readonly isCopy: boolean;
}

export async function locate(
  { bookmark, isTruncated, isCopy }: Search,
  scan: Scan,
): Promise<{ entry: Entry; isCopy: boolean } | undefined> {
  const { live, beside, everything } = scan;
  const isItself = (entry: Entry | undefined): boolean => isSameFile(bookmark, entry);
  const itself = isTruncated
    ? undefined
    : ([live, ...beside].find(isItself) ?? (await everything()).find(isItself));
  if (itself && (await holds(itself, bookmark))) return { entry: itself, isCopy };
  const copy = await findCopy(bookmark, scan);
  // A compressed file is not proof of a copy, since it can also have come from a rename.
  if (copy) return { entry: copy, isCopy: isCopy || isItself(live) || !compressionOf(copy.path) };
  if (!live || isItself(live) || !mayBeContinued(bookmark, scan) || !(await holds(live, bookmark)))
    return undefined;
  scan.warn(replacementWarning(live, bookmark));
  return { entry: live, isCopy: false };
}

/** Whether the next file is a longer copy of the current one, as an editor or rsync makes it. */
export async function isContinuedBy(
  { file, bookmark }: CurrentFile,
  nextFile: LogFile,
  scan: Scan,
): Promise<boolean> {
  const { target, trail, history, names } = scan;
  const stats = await file.stat();
  const next = await nextFile.stat();
  // A real rotation numbers its files, and its next file does not repeat more than a KiB of the last.
  const isKeptAsBackup =
    isBackupName(trail.seenAt ?? stats.path) || (!names.hasSeries && bookmark.offset > MARK_BYTES);
  // A file that was deleted only after the scan may have been compressed, which the history does not show yet.
  const isOverwritten = stats.isDeleted && trail.seenAt === undefined && stats.path === target;
  const isReplaced = trail.origin !== target || isOverwritten || isKeptAsBackup;
  if (next.path !== target || !isReplaced || history.hasCopy || !mayBeContinued(bookmark, scan)) return false;
  if (!(await hasMark(nextFile, bookmark))) return false;
  // A true copy is created while the original still exists, so a file that was created later earns a warning.
  if (!stats.isDeleted || next.bornMs >= stats.changedMs) scan.warn(replacementWarning(next, bookmark));
  return true;
}

/**
 * Whether the live file may continue the bookmark's. A link with a new target may show a moved folder, but more often
 * shows the next file, so it needs more evidence.
 */
function mayBeContinued({ offset }: Bookmark, { trail, target, names }: Scan): boolean {
  const { origin = target } = trail;
  if (origin === target) return offset > 0;
  return offset > MARK_BYTES && basename(origin) === basename(target) && !names.hasSeries;
}

function replacementWarning({ path }: Entry, { offset }: Bookmark): string {
  return (
    `${path} is a new file that begins with the same ${offset} bytes as the old one, so reading goes on after them. ` +
    'Unless it is a copy, the lines in those bytes are missed, as are any that the old one had after them.'
  );
}

/** Finds the rotated file that has a bookmark which its own file has lost. */
async function findCopy(bookmark: Bookmark, scan: Scan): Promise<Entry | undefined> {
  const { history, names, unknown, beside } = scan;
  const withRole = (role: string): Entry[] => beside.filter((entry) => history.find(entry)?.role === role);
  const fresh = unknown.filter((entry) => history.isNew(entry));
  // Files can begin alike, so the likeliest come first, and the least likely need a long match.
  const groups = [
    [...withRole('copy'), ...fresh.filter(({ path }) => names.isRotation(path))],
    withRole('backup').filter(({ path }) => names.isRotation(path)),
    unknown.filter(
      ({ path, modifiedMs }) => names.isRotation(path) && isSameTime(bookmark.modifiedMs, modifiedMs),
    ),
    bookmark.offset > 0 ? fresh.filter(({ path }) => names.isPlausible(path)) : [],
    bookmark.offset > MARK_BYTES ? fresh : [],
  ];
  for (const entry of new Set(groups.flatMap((group) => oldestFirst(group, scan)))) {
    if (!isSameFile(bookmark, entry) && (await holds(entry, bookmark))) return entry;
  }
  return undefined;
}

/** Whether a file has the bookmark. A lack of permission throws, so that the lines are read once that is mended. */
async function holds(entry: Entry, bookmark: Bookmark): Promise<boolean> {
  // Taking the length decompresses a file to its end, which shows whether it is whole.
  const check = async (file: LogFile): Promise<boolean> =>
    (await hasMark(file, bookmark)) && (await file.length()) >= bookmark.offset;
  return (await LogFile.inspect(entry, check)) === true;
}
