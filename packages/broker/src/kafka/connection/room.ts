import { type Clock, Notifier } from '@highwater/runtime';
import type { ReplyRoom } from '../../core/partition/direct/fetch.ts';
import type { BufferPool } from './buffer-pool.ts';
import type { ReplyBudget } from './reply-budget.ts';

/** Memory for the records of the one reply that a connection is putting together. */
export class Room implements ReplyRoom {
  readonly #budget: ReplyBudget;
  readonly #freed: Notifier;
  readonly #signal: AbortSignal;
  readonly #pool: BufferPool;
  #buffers: Buffer[] = [];
  #takenBytes = 0;

  constructor(budget: ReplyBudget, pool: BufferPool, clock: Clock, signal: AbortSignal) {
    this.#budget = budget;
    this.#pool = pool;
    this.#freed = new Notifier(clock);
    this.#signal = signal;
  }

  tryTake(sizeBytes: number, isSmall: boolean): boolean {
    if (!this.#budget.hasRoom(isSmall)) return false;
    this.#takenBytes += sizeBytes;
    this.#budget.take(sizeBytes);
    return true;
  }

  giveBack(sizeBytes = this.#takenBytes): void {
    if (sizeBytes === 0) return;
    this.#takenBytes -= sizeBytes;
    this.#budget.giveBack(sizeBytes);
  }

  readonly allocate = (sizeBytes: number): Buffer => {
    const buffer = this.#pool.take(sizeBytes);
    this.#buffers.push(buffer);
    return buffer;
  };

  recycle(): void {
    for (let buffer = this.#buffers.pop(); buffer; buffer = this.#buffers.pop()) this.#pool.giveBack(buffer);
  }

  /** Leaves the buffers so far to the collector, since a reply that is not sent yet may refer to them. */
  abandonBuffers(): void {
    if (this.#buffers.length > 0) this.#buffers = [];
  }

  async wait(timeoutMs: number, isSmall: boolean): Promise<void> {
    const leave = this.#budget.queue(() => this.#freed.notify(), isSmall);
    await this.#freed.wait(timeoutMs, this.#signal);
    leave();
  }
}
