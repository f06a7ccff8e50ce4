import type { Clock } from './clock.ts';
import { getOrInsert } from './collections.ts';
import { sleep } from './notifier.ts';
import { SerialQueue } from './serial-queue.ts';

/**
 * Runs long synchronous tasks one at a time, and rests after each for as long as it took. However many clients ask
 * for such work, half of the event loop's time is left for other requests and for renewing the broker's lease.
 */
export class CpuThrottle {
  static readonly #byClock = new WeakMap<Clock, CpuThrottle>();
  readonly #clock: Clock;
  readonly #queue = new SerialQueue();
  #restsUntilMs = 0;

  /** Everything that uses the same clock shares an event loop, and so gets the same throttle. */
  static of(clock: Clock): CpuThrottle {
    return getOrInsert(CpuThrottle.#byClock, clock, () => new CpuThrottle(clock));
  }

  private constructor(clock: Clock) {
    this.#clock = clock;
  }

  run<Result>(task: () => Result): Promise<Result> {
    const clock = this.#clock;
    return this.#queue.run(async () => {
      const restMs = this.#restsUntilMs - clock.monotonicMs();
      if (restMs > 0) await sleep(clock, restMs);
      const startedMs = clock.monotonicMs();
      const result = task();
      this.#restsUntilMs = 2 * clock.monotonicMs() - startedMs;
      return result;
    });
  }
}
