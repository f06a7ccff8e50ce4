import { type Clock, yieldToEventLoop } from '@highwater/runtime';

/** Each answer costs a write to a socket, so only this many go out in one tick of the event loop. */
const READERS_PER_TICK = 16;

interface Reader {
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/**
 * Merges identical reads that are waiting for a slot into one read. Nobody joins a read that has begun, since
 * its result could be older than a write or a high watermark that the newcomer has already seen.
 */
export class SharedReads {
  readonly #clock: Clock;
  readonly #queued = new Map<string, Reader[]>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** `withSlot` runs its work once the limiter has a slot. The slot is held until all readers have the result. */
  run<Result>(
    identity: string,
    withSlot: (work: () => Promise<void>) => Promise<void>,
    read: (readerCount: number) => Promise<Result>,
  ): Promise<Result> {
    return new Promise((resolve, reject) => {
      if (this.#queued.get(identity)?.push({ resolve, reject })) return;
      const readers: Reader[] = [{ resolve, reject }];
      const close = (): void => {
        if (this.#queued.get(identity) === readers) this.#queued.delete(identity);
      };
      this.#queued.set(identity, readers);
      withSlot(async () => {
        // Readers that one record has woken arrive in the same round of microtasks.
        await Promise.resolve();
        close();
        const result = await read(readers.length);
        for (const [index, reader] of readers.entries()) {
          if (index > 0 && index % READERS_PER_TICK === 0) await yieldToEventLoop(this.#clock);
          reader.resolve(result);
        }
      }).catch((error: unknown) => {
        close();
        for (const reader of readers) reader.reject(error);
      });
    });
  }
}
