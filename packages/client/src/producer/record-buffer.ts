interface Flush {
  /** It waits for the tasks numbered below this. */
  readonly before: number;
  left: number;
  readonly done: () => void;
}

/** Counts the memory of a producer's unsettled records, and the tasks that a flush must wait for. */
export class RecordBuffer {
  readonly #capacityBytes: number;
  readonly #onUrgent: () => void;
  readonly #flushes = new Set<Flush>();
  readonly #awaitingRoom: (() => void)[] = [];
  #begunCount = 0;
  #openCount = 0;
  #usedBytes = 0;

  /** `onUrgent` is called when records should stop lingering. */
  constructor(capacityBytes: number, onUrgent: () => void) {
    this.#capacityBytes = capacityBytes;
    this.#onUrgent = onUrgent;
  }

  get usedBytes(): number {
    return this.#usedBytes;
  }

  get isCrowded(): boolean {
    return this.#usedBytes > this.#capacityBytes / 2;
  }

  get isUrgent(): boolean {
    return this.#flushes.size > 0 || this.isCrowded;
  }

  take(sizeBytes: number): void {
    const wasCrowded = this.isCrowded;
    this.#usedBytes += sizeBytes;
    if (!wasCrowded && this.isCrowded) this.#onUrgent();
  }

  /** Each record that leaves lets one waiting sender in, so that a crowd of them cannot overfill the buffer. */
  free(sizeBytes: number, recordCount: number): void {
    this.#usedBytes -= sizeBytes;
    if (this.isCrowded) return;
    const count = this.#usedBytes === 0 ? this.#awaitingRoom.length : recordCount;
    for (const resume of this.#awaitingRoom.splice(0, count)) resume();
  }

  awaitRoom(): Promise<void> {
    return new Promise((resolve) => this.#awaitingRoom.push(resolve));
  }

  /** Begins a task, such as a batch or a transaction, and returns what ends it. */
  begin(): () => void {
    const number = this.#begunCount++;
    this.#openCount++;
    return () => {
      this.#openCount--;
      for (const flush of this.#flushes) {
        if (number >= flush.before || --flush.left > 0) continue;
        this.#flushes.delete(flush);
        flush.done();
      }
    };
  }

  /** Resolves once every task that has begun has ended. */
  async flush(): Promise<void> {
    if (this.#openCount === 0) return;
    await new Promise<void>((done) => {
      this.#flushes.add({ before: this.#begunCount, left: this.#openCount, done });
      this.#onUrgent();
    });
  }
}
