export interface Timer {
  cancel(): void;
}

/** Services take time from here, so that a simulation can run them. */
export interface Clock {
  /** Never goes back, and means nothing outside this process. */
  monotonicMs(): number;
  /** Since 1970. */
  wallMs(): number;
  after(delayMs: number, action: () => void): Timer;
  /** Runs once the input that is ready now has been handled, which lets work be grouped. */
  defer(action: () => void): void;
}

/** Ends early, without an error, when the signal aborts. */
export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Notifier(clock).wait(delayMs, signal);
}

/** Lets tasks wait for something to change. */
export class Notifier {
  readonly #clock: Clock;
  readonly #waiters = new Set<() => void>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  notify(): void {
    for (const wake of this.#waiters) wake();
  }

  /** Returns a function that removes the listener. */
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

  /** Resolves to whether the condition came true in time. */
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
