import type { Clock } from './clock.ts';

/** Waits for `delayMs`. An abort ends the wait early, and is not an error. */
export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Notifier(clock).wait(delayMs, signal);
}

/** Lets tasks wait for a change that another task announces, like a condition variable. */
export class Notifier {
  readonly #clock: Clock;
  readonly #waiters = new Set<() => void>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  notify(): void {
    for (const wake of this.#waiters) wake();
  }

  /** Calls the listener at every `notify`. Returns a function that removes it. */
  listen(listener: () => void): () => void {
    this.#waiters.add(listener);
    return () => this.#waiters.delete(listener);
  }

  /** Resolves at the next `notify`, at the timeout or when the signal aborts. */
  wait(timeoutMs: number, signal?: AbortSignal): Promise<void> {
    if (signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const wake = (): void => {
        timer.cancel();
        this.#waiters.delete(wake);
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const timer = this.#clock.after(timeoutMs, wake);
      this.#waiters.add(wake);
      signal?.addEventListener('abort', wake);
    });
  }

  /** Checks the condition now and after each `notify`. Resolves to whether it came true in time. */
  async until(condition: () => boolean, timeoutMs: number, signal?: AbortSignal): Promise<boolean> {
    const deadlineMs = this.#clock.monotonicMs() + timeoutMs;
    while (!condition()) {
      const leftMs = deadlineMs - this.#clock.monotonicMs();
      if (leftMs <= 0 || signal?.aborted) return false;
      await this.wait(leftMs, signal);
    }
    return true;
  }
}
