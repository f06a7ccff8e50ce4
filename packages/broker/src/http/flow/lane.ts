import type { ServerResponse } from 'node:http';
import type { Clock, Timer } from '@highwater/runtime';
import { busy, clientLeft, stopping } from './refusals.ts';

/** A transfer has stalled if it neither ends nor moves this much in its time. */
export const STEP_BYTES = 256 * 1024;
/** That time, while others wait for the memory. */
const CONTENDED_STEP_MS = 2000;
const SWEEP_MS = 500;

export interface LaneOptions {
  readonly clock: Clock;
  readonly capacityBytes: number;
  readonly maxWaiting: number;
  /** The longest wait in line, and a transfer's time for each step while nobody waits. */
  readonly timeoutMs: number;
  /** Why a request is turned away. */
  readonly busyCause: string;
}

interface Waiter {
  readonly sizeBytes: number;
  settle(outcome: Hold | Error): void;
}

/** Memory that one request has been granted. */
export class Hold {
  readonly #lane: Lane;
  #sizeBytes: number;
  #stepBytes = 0;
  #onRelease: (() => void) | undefined;
  idleMs = 0;
  /** Its client may pause for as long as nobody else needs the memory. */
  patient = false;

  constructor(lane: Lane, sizeBytes: number, onRelease?: () => void) {
    this.#lane = lane;
    this.#onRelease = onRelease;
    this.#sizeBytes = sizeBytes;
  }

  /** Until `unwatch` or `release`, it is up to the client to keep bytes moving. */
  watch(onStall: (reason: 'slow' | 'stopping') => void): void {
    this.#lane.watch(this, onStall);
  }

  unwatch(): void {
    this.#lane.unwatch(this);
  }

  moved(sizeBytes: number): void {
    this.#stepBytes += sizeBytes;
    if (this.#stepBytes < STEP_BYTES || this.#lane.closed) return;
    this.#stepBytes = 0;
    this.idleMs = 0;
  }

  shrink(sizeBytes: number): void {
    if (sizeBytes >= this.#sizeBytes) return;
    const freedBytes = this.#sizeBytes - sizeBytes;
    this.#sizeBytes = sizeBytes;
    this.#lane.giveBack(freedBytes);
  }

  release(): void {
    this.unwatch();
    this.shrink(0);
    this.#onRelease?.();
    this.#onRelease = undefined;
  }
}

/** A fixed amount of memory, granted in order of arrival and taken back from clients that stall. */
export class Lane {
  readonly #options: LaneOptions;
  readonly #line = new Set<Waiter>();
  readonly #watched = new Map<Hold, (reason: 'slow' | 'stopping') => void>();
  #usedBytes = 0;
  #hadShortage = false;
  #sweeper: Timer | undefined;
  closed = false;

  constructor(options: LaneOptions) {
    this.#options = options;
  }

  tryTake(sizeBytes: number): Hold | undefined {
    return this.#line.size === 0 ? this.#grant(sizeBytes) : undefined;
  }

  /** Waits in line, and leaves it if the client goes away. */
  async take(sizeBytes: number, response: ServerResponse): Promise<Hold> {
    const { clock, maxWaiting, timeoutMs, busyCause } = this.#options;
    const hold = this.tryTake(sizeBytes);
    if (hold !== undefined) return hold;
    if (this.closed) throw stopping();
    if (this.#line.size >= maxWaiting) throw busy(busyCause);
    return new Promise((resolve, reject) => {
      const giveUp = (error: Error): void => {
        waiter.settle(error);
        this.#admit();
      };
      const onClose = (): void => giveUp(clientLeft());
      const timer = clock.after(timeoutMs, () => giveUp(busy(busyCause)));
      const waiter: Waiter = {
        sizeBytes,
        settle: (outcome) => {
          timer.cancel();
          response.off('close', onClose);
          this.#line.delete(waiter);
          if (outcome instanceof Hold) resolve(outcome);
          else reject(outcome);
        },
      };
      response.once('close', onClose);
      this.#line.add(waiter);
    });
  }

  /** A request found no room and did not wait. The next sweep treats stalled clients as if it were waiting. */
  noteShortage(): void {
    this.#hadShortage = true;
  }

  /** Turns the line away, and gives each transfer one last step's time. */
  close(): void {
    this.closed = true;
    for (const waiter of this.#line) waiter.settle(stopping());
    this.#stopSweepingIfDone();
  }

  giveBack(sizeBytes: number): void {
    this.#usedBytes -= sizeBytes;
    if (this.#line.size > 0) this.#admit();
  }

  watch(hold: Hold, onStall: (reason: 'slow' | 'stopping') => void): void {
    this.#watched.set(hold, onStall);
    this.#sweepLater();
  }

  unwatch(hold: Hold): void {
    this.#watched.delete(hold);
    this.#stopSweepingIfDone();
  }

  /** A request that is larger than the whole lane gets it alone. */
  #grant(sizeBytes: number): Hold | undefined {
    if (this.#usedBytes > 0 && this.#usedBytes + sizeBytes > this.#options.capacityBytes) return undefined;
    this.#usedBytes += sizeBytes;
    return new Hold(this, sizeBytes);
  }

  #admit(): void {
    for (const waiter of this.#line) {
      const hold = this.#grant(waiter.sizeBytes);
      if (hold === undefined) return;
      waiter.settle(hold);
    }
  }

  #sweepLater(): void {
    this.#sweeper ??= this.#options.clock.after(SWEEP_MS, () => this.#sweep());
  }

  /** Idle time is counted in sweeps, so that a pause of this process is not blamed on its clients. */
  #sweep(): void {
    this.#sweeper = undefined;
    const contended = this.closed || this.#line.size > 0 || this.#hadShortage;
    this.#hadShortage = false;
    const allowedMs = contended ? CONTENDED_STEP_MS : Math.max(this.#options.timeoutMs, CONTENDED_STEP_MS);
    for (const [hold, onStall] of this.#watched) {
      hold.idleMs += SWEEP_MS;
      if (hold.idleMs > allowedMs && (contended || !hold.patient)) onStall(this.closed ? 'stopping' : 'slow');
    }
    if (this.#watched.size > 0) this.#sweepLater();
  }

  #stopSweepingIfDone(): void {
    if (!this.closed || this.#watched.size > 0) return;
    this.#sweeper?.cancel();
    this.#sweeper = undefined;
  }
}
