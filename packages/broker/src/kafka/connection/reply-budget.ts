import type { Clock } from '@highwater/runtime';
import { Budget } from './budget.ts';

/** Small replies may overdraw it this far, so that clients who leave large ones unread do not shut them out. */
const SMALL_OVERDRAFT = 1.25;
const ADMISSIONS_PER_TURN = 16;

/** The memory for replies, with lines for fetches that found none. Thousands may wait, so they go on a few at a time. */
export class ReplyBudget extends Budget {
  readonly #clock: Clock;
  readonly #small = new Set<() => void>();
  readonly #large = new Set<() => void>();
  #isAdmitting = false;

  constructor(capacityBytes: number, clock: Clock) {
    super(capacityBytes);
    this.#clock = clock;
  }

  hasRoom(isSmall: boolean): boolean {
    return this.usedShare < (isSmall ? SMALL_OVERDRAFT : 1);
  }

  /** Calls `admit` once, in its turn and when there is room. Returns a function that leaves the line. */
  queue(admit: () => void, isSmall: boolean): () => void {
    const line = this.#lineOf(isSmall);
    line.add(admit);
    this.#admitSoon();
    return () => line.delete(admit);
  }

  override giveBack(sizeBytes: number): void {
    super.giveBack(sizeBytes);
    this.#admitSoon();
  }

  /** Each admission is a task of its own, so that one fetch has taken its memory before the next is let in. */
  #admitSoon(): void {
    if (this.#isAdmitting || this.#small.size + this.#large.size === 0) return;
    this.#isAdmitting = true;
    for (let count = 0; count < ADMISSIONS_PER_TURN; count++)
      this.#clock.defer(() => this.#admitOne(count % 2 === 0));
    this.#clock.defer(() => {
      this.#isAdmitting = false;
      if (this.#mayAdmit(true) || this.#mayAdmit(false)) this.#admitSoon();
    });
  }

  #mayAdmit(isSmall: boolean): boolean {
    return this.#lineOf(isSmall).size > 0 && this.hasRoom(isSmall);
  }

  #admitOne(isSmall: boolean): void {
    const line = this.#lineOf(isSmall);
    const [admit] = line;
    if (!admit || !this.hasRoom(isSmall)) return;
    line.delete(admit);
    admit();
  }

  #lineOf(isSmall: boolean): Set<() => void> {
    return isSmall ? this.#small : this.#large;
  }
}
