import { closeSync, constants, openSync } from 'node:fs';
import { lockDescriptor } from './linux.ts';

export interface FileLock {
  release(): void;
}

const CREATE_OR_KEEP = constants.O_RDWR | constants.O_CREAT;

/** On macOS and the BSDs, `open` takes an `flock` lock with this flag. Node.js does not export it. */
const O_EXLOCK = 0x20;
/** On Windows, libuv opens the file with no sharing when it is given this flag. */
const UV_FS_O_EXLOCK = 0x1000_0000;

/**
 * Locks the file, which it creates if it is missing. Returns undefined if the lock is held, by this process
 * or by another. The operating system releases the lock when the process ends, however it ends.
 */
export function tryLockFile(path: string): FileLock | undefined {
  try {
    const fd = openLocked(path);
    return { release: () => closeSync(fd) };
  } catch (error) {
    const heldCode = process.platform === 'win32' ? 'EBUSY' : 'EAGAIN';
    if ((error as NodeJS.ErrnoException).code === heldCode) return undefined;
    throw error;
  }
}

function openLocked(path: string): number {
  if (process.platform === 'win32') return openSync(path, CREATE_OR_KEEP | UV_FS_O_EXLOCK);
  if (process.platform !== 'linux') return openSync(path, CREATE_OR_KEEP | O_EXLOCK | constants.O_NONBLOCK);
  const fd = openSync(path, CREATE_OR_KEEP);
  try {
    lockDescriptor(fd, path);
    return fd;
  } catch (error) {
    closeSync(fd);
    throw error;
  }
}
