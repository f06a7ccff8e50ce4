import { hasErrorCode } from '../errors.ts';
import type { Disk } from './disk.ts';

/** A file on a bad sector counts as missing. */
export function tryReadFile(disk: Disk, path: string): Promise<Buffer | undefined> {
  return disk.readFile(path).catch((error) => {
    if (hasErrorCode(error, 'EIO')) return undefined;
    throw error;
  });
}
