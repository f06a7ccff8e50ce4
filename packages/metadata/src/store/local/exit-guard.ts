import { setTimeout as delay } from 'node:timers/promises';

// A process that exits waits for LMDB's writing thread, which waits for the main thread. An exit during a write
// would therefore never end, and the process would keep the store's lock from all other processes.

const FINISH_TIMEOUT_MS = 3000;

const inFlight = new Set<Promise<unknown>>();
let isExiting = false;

function die(): void {
  process.kill(process.pid, 'SIGKILL');
}

/** Runs a write. If the process tries to exit meanwhile, it is killed instead, which the store survives. */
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

/**
 * Blocks further writes to an embedded store, and calls `exit` once those in flight have ended, so that the process
 * keeps its exit code.
 */
export function afterLastStoreWrite(exit: () => void): void {
  isExiting = true;
  if (inFlight.size === 0) exit();
  else void Promise.race([Promise.allSettled(inFlight), delay(FINISH_TIMEOUT_MS)]).then(exit);
}
