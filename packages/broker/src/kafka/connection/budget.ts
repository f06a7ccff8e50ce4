/** Memory that connections share. It counts what they hold, and may be overdrawn: users stop when it is spent. */
export class Budget {
  readonly #capacityBytes: number;
  readonly #waiting = new Set<() => void>();
  #usedBytes = 0;
  #waking = false;

  constructor(capacityBytes: number) {
    this.#capacityBytes = capacityBytes;
  }

  get isSpent(): boolean {
    return this.#usedBytes >= this.#capacityBytes;
  }

  get isSpentTwice(): boolean {
    return this.#usedBytes >= 2 * this.#capacityBytes;
  }

  get usedShare(): number {
    return this.#usedBytes / this.#capacityBytes;
  }

  take(sizeBytes: number): void {
    this.#usedBytes += sizeBytes;
  }

  giveBack(sizeBytes: number): void {
    this.#usedBytes -= sizeBytes;
    this.wakeWaiting();
  }

  /** Calls `wake` once, when it is worth looking again. */
  await(wake: () => void): void {
    this.#waiting.add(wake);
  }

  forget(wake: () => void): void {
    this.#waiting.delete(wake);
  }

  /** In order of arrival, and never from within the caller, whose own state may be half changed. */
  wakeWaiting(): void {
    if (this.#waking || this.#waiting.size === 0) return;
    this.#waking = true;
    queueMicrotask(() => {
      this.#waking = false;
      const waiting = [...this.#waiting];
      this.#waiting.clear();
      for (const wake of waiting) wake();
    });
  }
}

/** Half-received requests could use it all up, so one connection at a time may finish its request regardless. */
export class RequestBudget extends Budget {
  overdrawer: object | undefined;
}
