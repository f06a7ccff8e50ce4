export interface Timer {
  cancel(): void;
}

/**
 * The source of time and timers, like Kafka's `Time`. Services are given one, so that a simulation can replace it.
 */
export interface Clock {
  /** This time never goes back, and means nothing outside this process. */
  monotonicMs(): number;
  /** Milliseconds since 1970. This time can jump when the system's clock is set. */
  wallMs(): number;
  after(delayMs: number, action: () => void): Timer;
  /** Runs the action after the input that is ready now has been handled, so that callers can batch work. */
  defer(action: () => void): void;
}

/** Resolves after the input that is ready now has been handled, so that long work lets other requests in. */
export function yieldToEventLoop(clock: Clock): Promise<void> {
  return new Promise((resolve) => clock.defer(resolve));
}
