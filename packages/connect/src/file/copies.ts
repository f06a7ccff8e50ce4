import { type Entry, isQuiet } from './entry.ts';
import { LogFile } from './log-file.ts';
import { compressionOf } from './names.ts';
import { endOf, hasMark } from './place.ts';
import type { Current, Survey } from './survey.ts';

/**
 * Accounts for the files that have appeared beside the live file, and says whether they show that it was truncated.
 * The file alone does not show that if it was written again with the same beginning.
 */
export async function wasTruncated({ file, place }: Current, stats: Entry, survey: Survey): Promise<boolean> {
  const { history, names, unknown, waitMs, warn } = survey;
  const strangers: Entry[] = [];
  for (const entry of unknown) {
    if (!history.isNew(entry) || !names.isPlausible(entry.path)) continue;
    const facts = await LogFile.peek(entry, async (other) => ({
      isEmpty: (await other.length()) === 0,
      hasPlace: await hasMark(other, place),
      isCopy: await hasMark(file, await endOf(other)),
    }));
    if (facts?.isEmpty) continue;
    // A truncation comes after its copy, although the copy may be compressed later.
    const isInTime = compressionOf(entry.path) || entry.modifiedMs <= (await file.stat()).modifiedMs;
    // Until a line has been read, only a name can show what is a copy.
    const mayBeCopy = isInTime && (place.offset > 0 || names.isRotation(entry.path));
    if (facts?.isCopy) await history.note(entry, 'copy');
    else if (facts?.hasPlace && mayBeCopy) return true;
    else strangers.push(entry);
  }
  if (strangers.length > 0 && !(await hasMark(file, place))) return true;

  for (const copy of history.files.filter(({ role }) => role === 'copy')) {
    if (!(await hasMark(file, copy))) return true;
    const copiedMs = Math.max(copy.modifiedMs, copy.bornMs ?? 0);
    // Within one tick of the clock, a write shows only as a change since the file was read.
    const isWrittenSince =
      stats.modifiedMs > copiedMs ||
      (stats.modifiedMs === copiedMs && stats.modifiedMs > place.modifiedMs && stats.size === place.offset);
    // A file that has been written without growing was truncated first.
    if (isWrittenSince && stats.size === copy.length && (await file.length()) === copy.length) return true;
    if (stats.size <= copy.length || !isQuiet(copy, waitMs)) continue;
    history.set({ ...copy, role: 'backup' });
    warn(backupWarning(copy.path, stats.path, copy.length));
  }

  history.sinceMs = stats.modifiedMs;
  for (const entry of await history.noteOthers(unknown.filter((entry) => !history.find(entry)))) {
    if (strangers.includes(entry) && names.isRotation(entry.path))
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
