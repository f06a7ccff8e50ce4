import { setTimeout as delay } from 'node:timers/promises';

/** Epoch milliseconds, as in the services' logs, that never go back. */
export const nowMs = () => performance.timeOrigin + performance.now();

/** Ends early, without an error, if the signal aborts. */
export const sleep = (ms: number, signal?: AbortSignal) =>
  delay(Math.max(0, ms), undefined, { signal }).catch(() => {});

/** Calls `check` until it stops throwing. After `timeoutMs` its last error comes through. */
export async function until<T>(check: () => T | Promise<T>, timeoutMs: number, intervalMs = 200): Promise<T> {
  for (const deadlineMs = nowMs() + timeoutMs; ; await sleep(intervalMs)) {
    try {
      return await check();
    } catch (error) {
      if (nowMs() > deadlineMs) throw error;
    }
  }
}

/** Runs `step` at most once an interval, until the signal aborts. Missed turns are not made up. */
export async function repeat(intervalMs: () => number, signal: AbortSignal, step: () => unknown) {
  while (!signal.aborted) {
    const beganMs = nowMs();
    await step();
    await sleep(beganMs + intervalMs() - nowMs(), signal);
  }
}
