import { type Clock, Notifier } from '@highwater/protocol';
import type { ReplyRoom } from '../../core/direct/fetch.ts';
import type { Budget } from './budget.ts';

/** Memory for the records of the one reply that a connection is putting together. */
export class Room implements ReplyRoom {
  readonly #budget: Budget;
  readonly #freed: Notifier;
  readonly #signal: AbortSignal;
  #takenBytes = 0;

  constructor(budget: Budget, clock: Clock, signal: AbortSignal) {
    this.#budget = budget;
    this.#freed = new Notifier(clock);
    this.#signal = signal;
  }

  tryTake(sizeBytes: number): boolean {
    if (this.#budget.isSpent) return false;
    this.#takenBytes += sizeBytes;
    this.#budget.take(sizeBytes);
    return true;
  }

  giveBack(sizeBytes = this.#takenBytes): void {
    if (sizeBytes === 0) return;
    this.#takenBytes -= sizeBytes;
    this.#budget.giveBack(sizeBytes);
  }

  async wait(timeoutMs: number): Promise<void> {
    if (!this.#budget.isSpent) return;
    const wake = (): void => (this.#budget.isSpent ? this.#budget.await(wake) : this.#freed.notify());
    this.#budget.await(wake);
    await this.#freed.wait(timeoutMs, this.#signal);
    this.#budget.forget(wake);
  }
}
