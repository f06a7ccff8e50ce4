import { endOf, hasMark } from './bookmark.ts';
import { type Entry, isQuiet } from './entry.ts';
import { LogFile } from './log-file.ts';
import { compressionOf } from './names.ts';
import type { CurrentFile, Scan } from './scan.ts';

/**
 * Adds the files that have appeared beside the live file to the history, and says whether they show that the live file
 * was copied and truncated. The live file alone does not show that if it was written again with the same beginning.
 */
export async function wasTruncated(
  { file, bookmark }: CurrentFile,
  stats: Entry,
  scan: Scan,
): Promise<boolean> {
  const { history, names, unknown, waitMs, warn } = scan;
  const unexplained: Entry[] = [];
  for (const entry of unknown) {
    if (!history.isNew(entry) || !names.isPlausible(entry.path)) continue;
    const facts = await LogFile.peek(entry, async (other) => ({
      isEmpty: (await other.length()) === 0,
      hasBookmark: await hasMark(other, bookmark),
      isCopy: await hasMark(file, await endOf(other)),
    }));
    if (facts?.isEmpty) continue;
    // A truncation comes after the copy was made, although the copy may be compressed later still.
    const isInTime = compressionOf(entry.path) || entry.modifiedMs <= (await file.stat()).modifiedMs;
    // Until a line has been read, any file matches the bookmark, so only its name can show that a file is a copy.
    const mayBeCopy = isInTime && (bookmark.offset > 0 || names.isRotation(entry.path));
    if (facts?.isCopy) await history.note(entry, 'copy');
    else if (facts?.hasBookmark && mayBeCopy) return true;
    else unexplained.push(entry);
  }
  if (unexplained.length > 0 && !(await hasMark(file, bookmark))) return true;

  for (const copy of history.files.filter(({ role }) => role === 'copy')) {
    if (!(await hasMark(file, copy))) return true;
    const copiedMs = Math.max(copy.modifiedMs, copy.bornMs ?? 0);
    // Within one tick of the clock, a write shows only as a change since the file was read.
    const isWrittenSince =
      stats.modifiedMs > copiedMs ||
      (stats.modifiedMs === copiedMs &&
        stats.modifiedMs > bookmark.modifiedMs &&
        stats.size === bookmark.offset);
    // A file that was written after the copy, and is no longer than the copy, must have been truncated in between.
    if (isWrittenSince && stats.size === copy.length && (await file.length()) === copy.length) return true;
    if (stats.size <= copy.length || !isQuiet(copy, waitMs)) continue;
    history.set({ ...copy, role: 'backup' });
    warn(backupWarning(copy.path, stats.path, copy.length));
  }

  history.sinceMs = stats.modifiedMs;
  for (const entry of await history.noteOthers(unknown.filter((entry) => !history.find(entry)))) {
    if (unexplained.includes(entry) && names.isRotation(entry.path))
      warn(
        `${entry.path} is named like a rotation of ${stats.path}, which shows no sign of one, so it is not read.`,
      );
  }
  return false;
}

export function backupWarning(copy: string, original: string, bytes: number): string {
  return (
    `${copy} holds the first ${bytes} bytes of ${original}, so it is taken for a backup and is not read. ` +
    'If those bytes were written twice, the lines in it are missed.'
  );
}
