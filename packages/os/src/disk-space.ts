import fs from 'node:fs';
import { fragmentBytes } from './linux.ts';

export interface DiskSpace {
  /** What a user other than root may still write. */
  readonly freeBytes: number;
  readonly totalBytes: number;
}

export function diskSpace(path: string): DiskSpace {
  const { bavail, blocks, bsize } = fs.statfsSync(path);
  // On Linux, bsize is only the best size for a transfer. Docker Desktop's mounts give 1 MiB, and count in 4 KiB.
  const blockBytes = process.platform === 'linux' ? fragmentBytes(path) : bsize;
  return { freeBytes: bavail * blockBytes, totalBytes: blocks * blockBytes };
}
