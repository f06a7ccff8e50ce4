import { dirname } from 'node:path';
import { asStorageError, DiskFullError, isOutOfSpace } from '../errors.ts';
import type { Disk } from './disk.ts';

/** Durably replaces a file. A crash leaves the old content or the new, and a `DiskFullError` leaves the old. */
export async function replaceFile(disk: Disk, path: string, data: Buffer): Promise<void> {
  const temporaryPath = `${path}.tmp`;
  try {
    await disk.writeFile(temporaryPath, data, { sync: true });
    await disk.rename(temporaryPath, path);
  } catch (error) {
    if (!isOutOfSpace(error)) throw asStorageError(path, error);
    await disk.remove(temporaryPath);
    throw new DiskFullError(path, error);
  }
  await disk.syncFolder(dirname(path)).catch((error: unknown) => {
    throw asStorageError(path, error);
  });
}
