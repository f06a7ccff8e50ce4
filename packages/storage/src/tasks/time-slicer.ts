import { type Clock, yieldToEventLoop } from '@highwater/runtime';

const SLICE_MS = 2;

/**
 * Cuts long work into time slices, so that requests are served in between. The work awaits `nextSlice` whenever
 * `isSliceOver`.
 */
export class TimeSlicer {
  readonly #clock: Clock;
  #sliceEndMs: number;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#sliceEndMs = clock.monotonicMs() + SLICE_MS;
  }

  get isSliceOver(): boolean {
    return this.#clock.monotonicMs() > this.#sliceEndMs;
  }

  async nextSlice(): Promise<void> {
    await yieldToEventLoop(this.#clock);
    this.#sliceEndMs = this.#clock.monotonicMs() + SLICE_MS;
  }
}
