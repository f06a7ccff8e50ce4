import fs from 'node:fs';
import { fragmentBytes } from './linux.ts';

export interface DiskSpace {
  /** The bytes that a user other than root may still write. */
  readonly freeBytes: number;
  readonly totalBytes: number;
}

/** Measures the file system that holds the path. The call blocks. */
export function diskSpace(path: string): DiskSpace {
  const { bavail, blocks, bsize } = fs.statfsSync(path);
  // On Linux, `bsize` is only the best size for a transfer. Docker Desktop's mounts report 1 MiB there, but count their
  // blocks in 4 KiB.
  const blockBytes = process.platform === 'linux' ? fragmentBytes(path) : bsize;
  return { freeBytes: bavail * blockBytes, totalBytes: blocks * blockBytes };
}
