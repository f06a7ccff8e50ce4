import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLockFile } from '@highwater/os';

const WAIT_MS = 10_000;
const RETRY_MS = 2;

/**
 * Lets only one caller on the machine open or close the directory's database at a time. LMDB's last user destroys the
 * shared mutexes as it closes, and a process that opened the database at that moment would be left with destroyed
 * ones.
 */
export async function withOpenLock<T>(directory: string, action: () => Promise<T>): Promise<T> {
  const deadlineMs = performance.now() + WAIT_MS;
  for (;;) {
    // Every release that shares the directory must use this file name.
    const lock = tryLockFile(join(directory, 'turnstile'));
    if (lock) return action().finally(() => lock.release());
    if (performance.now() > deadlineMs) {
      throw new Error(
        `A process has been opening or closing ${directory} for ${WAIT_MS} ms. It may be frozen.`,
      );
    }
    await sleep(RETRY_MS);
  }
}
