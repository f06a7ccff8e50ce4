/** All of a read's readers are answered in one turn of the event loop, which others wait for. */
const MAX_READERS = 64;

interface QueuedRead {
  readerCount: number;
  result?: Promise<unknown>;
}

/**
 * Makes one read of identical ones that are waiting for their turn. Nobody joins a read that has begun, since
 * its result could be older than a write or a high watermark that the newcomer has already seen.
 */
export class SharedReads {
  readonly #queued = new Map<string, QueuedRead>();

  /** `enqueue` calls `begin` when the read's turn comes, and learns how many readers it serves. */
  run<Result>(identity: string, enqueue: (begin: () => number) => Promise<Result>): Promise<Result> {
    const known = this.#queued.get(identity);
    if (known && known.readerCount < MAX_READERS) {
      known.readerCount++;
      return known.result as Promise<Result>;
    }
    const read: QueuedRead = { readerCount: 1 };
    const close = (): number => {
      if (this.#queued.get(identity) === read) this.#queued.delete(identity);
      return read.readerCount;
    };
    this.#queued.set(identity, read);
    const result = enqueue(close);
    result.catch(close);
    read.result = result;
    return result;
  }
}
