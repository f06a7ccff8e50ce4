import type { ServerResponse } from 'node:http';
import { type Clock, Notifier } from '@highwater/runtime';
import type { MemoryShare } from '../../memory/pool.ts';
import { Progress, Sweeper } from '../../memory/stalls.ts';
import { busy, clientLeft, stopping } from './refusals.ts';

/** A body or a reply of up to this size uses a share that is kept for small ones. */
export const SMALL_BYTES = 64 * 1024;

export interface WaitLimits {
  /** The longest queue that a request may join. */
  readonly maxWaiting: number;
  /** What the 429 says when the queue is too long, or the wait times out. */
  readonly busyCause: string;
}

/** The memory of one request body or one reply, which its client loses by stalling. */
export class Transfer extends Progress {
  /** Whether the client may pause for as long as nobody else needs the memory, as the reader of a stream may. */
  mayPause = false;
  onRelease: (() => void) | undefined;
  readonly #transfers: Transfers;
  readonly #share: MemoryShare;
  #sizeBytes: number;
  #seenRefusalCount: number;
  #onStall: ((reason: 'slow' | 'stopping') => void) | undefined;

  /** Takes over `sizeBytes` that the caller has reserved in `share`. */
  constructor(transfers: Transfers, share: MemoryShare, sizeBytes: number) {
    super();
    this.#transfers = transfers;
    this.#share = share;
    this.#sizeBytes = sizeBytes;
    this.#seenRefusalCount = share.refusalCount;
  }

  /** Until `unwatch` or `release`, the client must keep bytes moving. */
  watch(onStall: (reason: 'slow' | 'stopping') => void): void {
    this.#onStall = onStall;
    this.#transfers.sweeper.add(this);
  }

  unwatch(): void {
    this.#transfers.sweeper.members.delete(this);
  }

  /** A stopping broker gives each transfer the time for one last step, however fast it moves. */
  override moved(sizeBytes: number): void {
    if (!this.#transfers.isClosed) super.moved(sizeBytes);
  }

  sweep(): void {
    const { isClosed, timeoutMs } = this.#transfers;
    const share = this.#share;
    const isContended = isClosed || share.isContended || share.refusalCount > this.#seenRefusalCount;
    this.#seenRefusalCount = share.refusalCount;
    this.noteSweep();
    if (this.hasStalled(isContended, this.mayPause ? Number.POSITIVE_INFINITY : timeoutMs))
      this.#onStall?.(isClosed ? 'stopping' : 'slow');
  }

  shrinkTo(sizeBytes: number): void {
    if (sizeBytes >= this.#sizeBytes) return;
    this.#share.release(this.#sizeBytes - sizeBytes);
    this.#sizeBytes = sizeBytes;
  }

  /** Releasing twice is harmless. */
  release(): void {
    this.unwatch();
    this.shrinkTo(0);
    this.onRelease?.();
    this.onRelease = undefined;
  }
}

/** How HTTP requests wait for memory: for up to `request.timeout.ms`, and only while their clients stay. */
export class Transfers {
  readonly sweeper: Sweeper<Transfer>;
  readonly timeoutMs: number;
  readonly #clock: Clock;
  readonly #closing: Notifier;
  isClosed = false;

  constructor(clock: Clock, timeoutMs: number) {
    this.#clock = clock;
    this.#closing = new Notifier(clock);
    this.sweeper = new Sweeper(clock);
    this.timeoutMs = timeoutMs;
  }

  tryStart(share: MemoryShare, sizeBytes: number): Transfer | undefined {
    return share.tryReserve(sizeBytes) ? new Transfer(this, share, sizeBytes) : undefined;
  }

  /** Waits in the share's queue. Call it once `tryStart` has failed. */
  async startWhenAdmitted(
    share: MemoryShare,
    sizeBytes: number,
    response: ServerResponse,
    { maxWaiting, busyCause }: WaitLimits,
  ): Promise<Transfer> {
    if (this.isClosed) throw stopping();
    if (share.queue.length >= maxWaiting) throw busy(busyCause);
    return new Promise((resolve, reject) => {
      const leaveQueue = (error?: Error): void => {
        timer.cancel();
        stopListening();
        response.off('close', onClose);
        share.queue.delete(onAdmit);
        if (error) reject(error);
      };
      const onAdmit = (): void => {
        leaveQueue();
        share.reserve(sizeBytes);
        resolve(new Transfer(this, share, sizeBytes));
      };
      const onClose = (): void => leaveQueue(clientLeft());
      const timer = this.#clock.after(this.timeoutMs, () => leaveQueue(busy(busyCause)));
      const stopListening = this.#closing.listen(() => leaveQueue(stopping()));
      response.once('close', onClose);
      share.queue.add(onAdmit, sizeBytes);
    });
  }

  /** Refuses the requests that wait, and all that would have to wait later. */
  close(): void {
    this.isClosed = true;
    this.#closing.notify();
  }
}
