import type { Clock } from '@highwater/runtime';

/** A smaller step of the wall clock is taken for time that has passed. */
const MIN_JUMP_MS = 10_000;

/** Reads the wall clock, and notices from the monotonic clock when someone has set it. */
export class WallTime {
  readonly #clock: Clock;
  readonly #onJump: (jumpMs: number, nowMs: number) => void;
  /** The wall clock minus the monotonic clock. Only a jump changes this difference. */
  #leadMs: number;
  #jumpedForwardAtMs = Number.NEGATIVE_INFINITY;

  constructor(clock: Clock, onJump: (jumpMs: number, nowMs: number) => void) {
    this.#clock = clock;
    this.#onJump = onJump;
    this.#leadMs = clock.wallMs() - clock.monotonicMs();
  }

  /** Returns the wall clock's time. If the clock has jumped since the last call, it calls `onJump` first. */
  nowMs(): number {
    const nowMs = this.#clock.wallMs();
    const monotonicMs = this.#clock.monotonicMs();
    const jumpMs = nowMs - monotonicMs - this.#leadMs;
    this.#leadMs = nowMs - monotonicMs;
    if (jumpMs >= MIN_JUMP_MS) this.#jumpedForwardAtMs = monotonicMs;
    if (Math.abs(jumpMs) >= MIN_JUMP_MS) this.#onJump(Math.round(jumpMs), nowMs);
    return nowMs;
  }

  /**
   * Returns a time before which every event is sure to be older than `ageMs`. For `ageMs` after a jump forward, no
   * such time is known, and the result is minus infinity.
   */
  cutoffMs(ageMs: number): number {
    const nowMs = this.nowMs();
    const isSure = this.#clock.monotonicMs() - this.#jumpedForwardAtMs >= ageMs;
    return isSure ? nowMs - ageMs : Number.NEGATIVE_INFINITY;
  }
}
