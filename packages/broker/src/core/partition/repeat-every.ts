import { type Clock, sleep } from '@highwater/runtime';

/** Pauses for `pauseMs` and then runs `work`, over and over until the signal aborts. Runs never overlap. */
export async function repeatEvery(
  clock: Clock,
  pauseMs: number,
  signal: AbortSignal,
  work: () => void | Promise<void>,
): Promise<void> {
  for (;;) {
    await sleep(clock, pauseMs, signal);
    if (signal.aborted) return;
    await work();
  }
}
