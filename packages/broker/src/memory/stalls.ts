import type { Clock, Timer } from '@highwater/runtime';

/** A transfer to or from a client has stalled if it neither ends nor moves this much in time. */
export const STEP_BYTES = 256 * 1024;
/** The time for a step while others need the transfer's memory. At other times it is `request.timeout.ms`. */
const CONTENDED_STEP_MS = 2000;
export const SWEEP_MS = 250;

/** Tells whether a client that holds memory keeps its bytes moving. */
export class Progress {
  #stepBytes = 0;
  #idleMs = 0;

  moved(sizeBytes: number): void {
    this.#stepBytes += sizeBytes;
    if (this.#stepBytes >= STEP_BYTES) this.restart();
  }

  restart(): void {
    this.#stepBytes = this.#idleMs = 0;
  }

  /** Idle time is counted in sweeps, so that a pause of this process is not blamed on its clients. */
  noteSweep(): void {
    this.#idleMs += SWEEP_MS;
  }

  hasStalled(isContended: boolean, timeoutMs: number): boolean {
    return this.#idleMs > CONTENDED_STEP_MS && (isContended || this.#idleMs > timeoutMs);
  }
}

/** Calls `sweep` on each of its members every `SWEEP_MS`, with one timer for all of them. */
export class Sweeper<Member extends { sweep(): void }> {
  readonly members = new Set<Member>();
  readonly #clock: Clock;
  #timer: Timer | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  add(member: Member): void {
    this.members.add(member);
    this.#timer ??= this.#clock.after(SWEEP_MS, this.#sweep);
  }

  /** Cancels the timer, which would otherwise outlast the last member by one sweep. */
  stop(): void {
    this.#timer?.cancel();
    this.#timer = undefined;
  }

  readonly #sweep = (): void => {
    this.#timer = this.members.size > 0 ? this.#clock.after(SWEEP_MS, this.#sweep) : undefined;
    for (const member of this.members) member.sweep();
  };
}
