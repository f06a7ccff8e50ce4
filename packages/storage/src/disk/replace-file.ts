import { dirname } from 'node:path';
import { asStorageError } from '../errors.ts';
import type { Disk } from './disk.ts';

/** Durable when it resolves. A crash leaves the old content or the new. */
export async function replaceFile(disk: Disk, path: string, data: Buffer): Promise<void> {
  const draft = `${path}.tmp`;
  try {
    await disk.writeFile(draft, data, { sync: true });
    await disk.rename(draft, path);
    await disk.syncFolder(dirname(path));
  } catch (error) {
    throw asStorageError(path, error);
  }
}
