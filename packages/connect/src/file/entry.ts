import type { BigIntStats } from 'node:fs';
import { stat } from 'node:fs/promises';

/** Inodes are used again, so the time of creation is part of what tells one file from another. */
export interface Identity {
  readonly inode: string;
  /** Positions that version 0.1 stored have none. */
  readonly bornMs?: number;
}

/** A regular file, as `stat` showed it. */
export interface Entry extends Identity {
  readonly path: string;
  /** Never stored, since a remount can change it. */
  readonly device: bigint;
  readonly bornMs: number;
  readonly modifiedMs: number;
  /** Of the last write, rename or deletion. */
  readonly changedMs: number;
  readonly size: number;
  readonly isDeleted: boolean;
}

/** A rotation is under way, so what was seen a moment ago no longer holds. The source looks again shortly. */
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

export function isSameFile(known: Identity | Entry, entry: Entry | undefined): boolean {
  if (known.inode !== entry?.inode) return false;
  // Where Node cannot get the time of creation, it gives that of the last change instead.
  if ('device' in known && known.device === entry.device) return true;
  return known.bornMs === undefined || known.bornMs === entry.bornMs;
}

/** Whether a tool may have copied one time from the other. Some tools drop the fraction of a second. */
export function isSameTime(originalMs: number, copiedMs: number): boolean {
  return Math.abs(originalMs - copiedMs) <= 1 || copiedMs === Math.floor(originalMs / 1000) * 1000;
}

export function isQuiet({ modifiedMs }: { modifiedMs: number }, forMs: number): boolean {
  // A time in the future comes from another machine's clock, and must not hold the source up.
  return Math.abs(Date.now() - modifiedMs) >= forMs;
}
