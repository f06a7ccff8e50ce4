import { type FileHandle, open, readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { type Place, viewFrom } from './place.ts';

/** What follows the name of a rotated file, as in `app.log.1` and `app.log-20300131`. */
const ROTATED_SUFFIX = /^[._-]\d[\dT._:-]*$/;

export interface Entry {
  readonly path: string;
  readonly inode: string;
  readonly size: number;
  readonly modifiedMs: number;
}

export function ignoreMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

export async function entryOf(path: string): Promise<Entry | undefined> {
  const stats = await stat(path, { bigint: true }).catch(ignoreMissing);
  if (!stats?.isFile()) return undefined;
  return {
    path,
    inode: String(stats.ino),
    size: Number(stats.size),
    modifiedMs: Number(stats.mtimeNs) / 1e6,
  };
}

async function entriesBeside(
  path: string,
  isWanted: (suffix: string | undefined) => boolean,
): Promise<Entry[]> {
  const real = (await realpath(path).catch(ignoreMissing)) ?? path;
  const entries: Entry[] = [];
  for (const name of (await readdir(dirname(real)).catch(ignoreMissing)) ?? []) {
    if (!isWanted(name.startsWith(basename(real)) ? name.slice(basename(real).length) : undefined)) continue;
    const entry = await entryOf(join(dirname(real), name)).catch(() => undefined);
    if (entry) entries.push(entry);
  }
  return entries;
}

/** Oldest first. */
export async function rotatedFiles(path: string): Promise<Entry[]> {
  const entries = await entriesBeside(path, (suffix = '') => ROTATED_SUFFIX.test(suffix));
  // Within one tick of the clock, `.2` is older than `.1`, and an earlier date than a later one.
  const isNumbered = (entry: Entry): boolean => /\.\d{1,4}$/.test(entry.path);
  return entries.sort(
    (a, b) =>
      a.modifiedMs - b.modifiedMs ||
      a.path.localeCompare(b.path, 'en', { numeric: true }) * (isNumbered(a) ? -1 : 1),
  );
}

/** Opens the file that has a place now: the same one under any name in its folder, or else a copy. */
export async function findPlace(path: string, place: Place): Promise<FileHandle | undefined> {
  const renamed = (await entriesBeside(path, () => true)).filter(({ inode }) => inode === place.inode);
  const copies = (await rotatedFiles(path)).reverse();
  for (const candidate of [...[...renamed, ...copies].map((entry) => entry.path), path]) {
    const file = await open(candidate).catch(ignoreMissing);
    if (file && (await viewFrom(file, place, 0))) return file;
    await file?.close();
  }
  return undefined;
}

/** The first file with anything in it that came after this one. */
export async function successorOf(
  path: string,
  last: { inode?: string; modifiedMs: number },
): Promise<Entry | undefined> {
  // Read first: if a rotation comes between the two, this one is then found under its new name.
  const live = await entryOf(path);
  if (live && live.inode === last.inode) return undefined;
  const rotated = await rotatedFiles(path);
  const index = rotated.findIndex(({ inode }) => inode === last.inode);
  const later =
    index >= 0 ? rotated.slice(index + 1) : rotated.filter(({ modifiedMs }) => modifiedMs > last.modifiedMs);
  return [...later, live].find((entry) => entry && entry.size > 0);
}
