import { hasErrorCode } from '../errors.ts';
import type { Disk } from './disk.ts';

/** Resolves to undefined if the file is missing, or is unreadable because of a bad sector. */
export function tryReadFile(disk: Disk, path: string): Promise<Buffer | undefined> {
  return disk.readFile(path).catch((error) => {
    if (hasErrorCode(error, 'EIO')) return undefined;
    throw error;
  });
}
