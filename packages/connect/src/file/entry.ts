import type { BigIntStats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { dirname } from 'node:path';

/** Tells one file from another. File systems reuse inodes, so the time of creation counts too. */
export interface Identity {
  readonly inode: string;
  /** The time of creation. Positions that release 0.1.0 stored have none. */
  readonly bornMs?: number;
}

/** A regular file, as `stat` showed it. */
export interface Entry extends Identity {
  readonly path: string;
  /** The device number is never stored in a position, since a remount can change it. */
  readonly device: bigint;
  readonly bornMs: number;
  readonly modifiedMs: number;
  /** The time of the last write, rename or deletion (`ctime`). */
  readonly changedMs: number;
  readonly size: number;
  readonly isDeleted: boolean;
}

/** Thrown when files change while the source looks at them. The tailer drops what it saw, and scans again shortly. */
export class RotationUnderWay extends Error {}

export function ignoreMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

export function entryFrom(path: string, stats: BigIntStats): Entry {
  return {
    path,
    device: stats.dev,
    inode: String(stats.ino),
    bornMs: Number(stats.birthtimeNs) / 1e6,
    modifiedMs: Number(stats.mtimeNs) / 1e6,
    changedMs: Number(stats.ctimeNs) / 1e6,
    size: Number(stats.size),
    isDeleted: stats.nlink === 0n,
  };
}

export async function entryAt(path: string): Promise<Entry | undefined> {
  const stats = await stat(path, { bigint: true }).catch(ignoreMissing);
  return stats?.isFile() ? entryFrom(path, stats) : undefined;
}

/**
 * Whether an entry is of a known file. If `known` is an entry too, both must come from one listing, or the file must be
 * held open. `isStillThere` compares any other two entries.
 */
export function isSameFile(known: Identity | Entry, entry: Entry | undefined): boolean {
  if (known.inode !== entry?.inode) return false;
  // The same device is proof enough, because `bornMs` changes where Node gives `ctime` for a missing birth time.
  if ('device' in known && known.device === entry.device) return true;
  return known.bornMs === undefined || known.bornMs === entry.bornMs;
}

/**
 * Whether a path leads to the same file as when it was listed. The inode does not show that, because a rotation can
 * delete a file and create the next one at the same path, and the file system then often reuses the inode.
 */
export async function isStillThere(listed: Entry | undefined, now: Entry | undefined): Promise<boolean> {
  if (!listed || !now) return listed === now;
  if (!isSameFile(listed, now)) return false;
  if (listed.changedMs === now.changedMs || (listed.bornMs > 0 && listed.bornMs === now.bornMs)) return true;
  // Some file systems have no time of creation. There, a file that was replaced shows as a change of its folder.
  const folder = await stat(dirname(listed.path), { bigint: true }).catch(ignoreMissing);
  return folder !== undefined && Number(folder.ctimeNs) / 1e6 < listed.changedMs;
}

/** Whether a tool may have copied one time from the other. Some tools drop the fraction of a second. */
export function isSameTime(originalMs: number, copiedMs: number): boolean {
  return Math.abs(originalMs - copiedMs) <= 1 || copiedMs === Math.floor(originalMs / 1000) * 1000;
}

/** Whether a file has been unchanged for `forMs`. */
export function isQuiet({ modifiedMs }: { modifiedMs: number }, forMs: number): boolean {
  // A time in the future comes from another machine's clock, and must not hold the source up.
  return Math.abs(Date.now() - modifiedMs) >= forMs;
}
