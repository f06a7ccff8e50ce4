import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock } from 'fs-native-extensions';

const WAIT_MS = 10_000;
const RETRY_MS = 2;

/**
 * Lets one caller on the machine open or close the directory's database at a time. LMDB's last user
 * destroys the shared mutexes as it closes, and a process that opens at that moment is left with them.
 */
export async function throughTurnstile<T>(directory: string, action: () => Promise<T>): Promise<T> {
  const file = openSync(join(directory, 'turnstile'), 'a+');
  try {
    const deadlineMs = performance.now() + WAIT_MS;
    while (!tryLock(file)) {
      if (performance.now() > deadlineMs) {
        throw new Error(
          `A process has been opening or closing ${directory} for ${WAIT_MS} ms. It may be frozen.`,
        );
      }
      await sleep(RETRY_MS);
    }
    return await action();
  } finally {
    closeSync(file);
  }
}
