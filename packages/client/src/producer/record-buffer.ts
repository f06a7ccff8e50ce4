import { nextLoopTick } from '../retry.ts';

/** How much may be sent in one tick: about a thousand small records, or a few milliseconds of work. */
const MAX_TICK_BYTES = 1024 * 1024;
const NO_WAIT = Promise.resolve();

interface Flush {
  /** The flush waits for the tasks whose numbers are below this. */
  readonly before: number;
  left: number;
  readonly done: () => void;
}

/**
 * Counts the memory of a producer's unsettled records, like Kafka's `BufferPool`, and the tasks that a flush waits for.
 */
export class RecordBuffer {
  readonly #capacityBytes: number;
  readonly #onUrgent: () => void;
  readonly #flushes = new Set<Flush>();
  readonly #awaitingRoom: (() => void)[] = [];
  #begunCount = 0;
  #openCount = 0;
  #usedBytes = 0;
  /** The bytes taken since `awaitRoom` last yielded to the event loop. */
  #tickBytes = 0;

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
    this.#tickBytes += sizeBytes;
    if (!wasCrowded && this.isCrowded) this.#onUrgent();
  }

  /**
   * Frees memory. Each record that leaves lets one waiting sender in, so that many senders cannot overfill the buffer.
   */
  free(sizeBytes: number, recordCount: number): void {
    this.#usedBytes -= sizeBytes;
    if (this.isCrowded) return;
    const count = this.#usedBytes === 0 ? this.#awaitingRoom.length : recordCount;
    for (const resume of this.#awaitingRoom.splice(0, count)) resume();
  }

  /**
   * Resolves once at most half of the buffer is used. Now and then it also yields to the event loop, since a loop of
   * sends would keep requests from leaving and replies from arriving until the buffer was full.
   */
  awaitRoom(): Promise<void> {
    if (this.isCrowded) return new Promise((resolve) => this.#awaitingRoom.push(resolve));
    if (this.#tickBytes < MAX_TICK_BYTES) return NO_WAIT;
    this.#tickBytes = 0;
    return nextLoopTick().then(() => this.awaitRoom());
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

  /** Makes a promise that counts as a task until it settles. */
  track<T>(start: (resolve: (result: T) => void, reject: (error: unknown) => void) => void): Promise<T> {
    const endTask = this.begin();
    return new Promise((resolve, reject) =>
      start(
        (result) => {
          resolve(result);
          endTask();
        },
        (error) => {
          reject(error);
          endTask();
        },
      ),
    );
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
