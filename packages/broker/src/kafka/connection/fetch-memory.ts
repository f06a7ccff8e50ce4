import { type Clock, Notifier } from '@highwater/runtime';
import type { ReplyReservation } from '../../core/kafka-api.ts';
import type { MemoryQueue } from '../../memory/pool.ts';
import type { BufferPool } from './buffer-pool.ts';
import type { ReplyMemory } from './reply-memory.ts';

/** The memory and the buffers for the records of the one Fetch reply that a connection is putting together. */
export class FetchMemory implements ReplyReservation {
  readonly #replies: ReplyMemory;
  readonly #admitted: Notifier;
  readonly #signal: AbortSignal;
  readonly #pool: BufferPool;
  #buffers: Buffer[] = [];
  #reservedBytes = 0;

  constructor(replies: ReplyMemory, pool: BufferPool, clock: Clock, signal: AbortSignal) {
    this.#replies = replies;
    this.#pool = pool;
    this.#admitted = new Notifier(clock);
    this.#signal = signal;
  }

  tryReserve(sizeBytes: number, isSmall: boolean): boolean {
    if (!this.#queueFor(isSmall).hasRoom(sizeBytes)) return false;
    this.#reservedBytes += sizeBytes;
    this.#replies.share.reserve(sizeBytes);
    return true;
  }

  release(sizeBytes = this.#reservedBytes): void {
    if (sizeBytes === 0) return;
    this.#reservedBytes -= sizeBytes;
    this.#replies.share.release(sizeBytes);
  }

  readonly allocate = (sizeBytes: number): Buffer => {
    const buffer = this.#pool.take(sizeBytes);
    this.#buffers.push(buffer);
    return buffer;
  };

  recycle(): void {
    for (let buffer = this.#buffers.pop(); buffer; buffer = this.#buffers.pop()) this.#pool.giveBack(buffer);
  }

  /** Leaves the buffers so far to the garbage collector, since a reply that is not sent yet may refer to them. */
  abandonBuffers(): void {
    if (this.#buffers.length > 0) this.#buffers = [];
  }

  async wait(timeoutMs: number, isSmall: boolean): Promise<void> {
    const queue = this.#queueFor(isSmall);
    const onAdmit = (): void => this.#admitted.notify();
    queue.add(onAdmit);
    await this.#admitted.wait(timeoutMs, this.#signal);
    queue.delete(onAdmit);
  }

  #queueFor(isSmall: boolean): MemoryQueue {
    return isSmall ? this.#replies.smallFetches : this.#replies.largeFetches;
  }
}
