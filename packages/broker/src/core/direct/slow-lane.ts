import { type Clock, SerialQueue, sleep } from '@highwater/protocol';

/**
 * Runs long synchronous tasks one at a time, resting as long as each took. However many clients ask
 * for such work, the broker has half its time for the others, and for keeping its lease.
 */
export class SlowLane {
  readonly #clock: Clock;
  readonly #queue = new SerialQueue();
  #restsUntilMs = 0;

  constructor(clock: Clock) {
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
