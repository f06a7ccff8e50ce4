import { setTimeout as delay } from 'node:timers/promises';

// An exit waits for LMDB's writing thread, which waits for the main one. So an exit during a write
// would never end, and the process would keep the store's lock from all the others.

const FINISH_TIMEOUT_MS = 3000;

const inFlight = new Set<Promise<unknown>>();
let isExiting = false;

function die(): void {
  process.kill(process.pid, 'SIGKILL');
}

/** Runs a write. If the process exits meanwhile, it is killed, which the store is made to survive. */
export function guardWrite<T>(start: () => Promise<T>): Promise<T> {
  if (isExiting) return new Promise(() => {});
  const write = start().finally(() => {
    inFlight.delete(write);
    if (inFlight.size === 0) process.off('exit', die);
  });
  if (inFlight.size === 0) process.on('exit', die);
  inFlight.add(write);
  return write;
}

/** Starts no more writes to an embedded store, and calls `exit` once it can keep its exit code. */
export function afterLastStoreWrite(exit: () => void): void {
  isExiting = true;
  if (inFlight.size === 0) exit();
  else void Promise.race([Promise.allSettled(inFlight), delay(FINISH_TIMEOUT_MS)]).then(exit);
}
