import type { Socket } from 'node:net';
import { FrameSplitter, LENGTH_PREFIX_BYTES } from '@highwater/protocol/kafka';
import type { RequestBudget } from './budget.ts';
import { ALLOWANCE_BYTES, STEP_BYTES } from './limits.ts';

/** A connection's requests, from their first byte until they are answered. It pauses the socket to bound them. */
export class Inbox {
  /** How long the client's requests have held memory without getting on, through no fault of others. */
  stalledMs = 0;
  readonly #socket: Socket;
  readonly #budget: RequestBudget;
  #splitter: FrameSplitter | undefined;
  #frames: Buffer[] = [];
  #nextFrame = 0;
  #heldBytes = 0;
  #startedBytes = 0;
  #stepBytes = 0;
  #paused = false;

  constructor(socket: Socket, budget: RequestBudget, maxFrameBytes: number) {
    this.#socket = socket;
    this.#budget = budget;
    this.#splitter = new FrameSplitter(maxFrameBytes);
  }

  get exceedsAllowance(): boolean {
    return this.#heldBytes > ALLOWANCE_BYTES;
  }

  get awaitsClient(): boolean {
    return !this.#paused && (this.#splitter?.pendingBytes ?? 0) > 0;
  }

  limitFrames(maxFrameBytes: number): void {
    if (this.#splitter) this.#splitter.maxFrameBytes = maxFrameBytes;
  }

  receive(chunk: Buffer): void {
    if (!this.#splitter) return;
    this.#heldBytes += chunk.length;
    this.#budget.take(chunk.length);
    const frames = this.#splitter.push(chunk);
    this.#stepBytes += chunk.length;
    if (frames.length > 0 || this.#stepBytes >= STEP_BYTES) this.stalledMs = this.#stepBytes = 0;
    if (frames.length === 0) return;
    this.#frames = this.peek() ? this.#frames.slice(this.#nextFrame).concat(frames) : frames;
    this.#nextFrame = 0;
  }

  peek(): Buffer | undefined {
    return this.#frames[this.#nextFrame];
  }

  /** Moves past the frame that `peek` gave. Returns the bytes to `release` once it is answered. */
  start(frame: Buffer): number {
    if (++this.#nextFrame === this.#frames.length) this.#dropFrames();
    this.#startedBytes += frame.length + LENGTH_PREFIX_BYTES;
    return frame.length + LENGTH_PREFIX_BYTES;
  }

  release(sizeBytes: number): void {
    this.#startedBytes -= sizeBytes;
    this.#giveBack(sizeBytes);
  }

  /** Drops what has not been started, and all that arrives later. */
  close(): void {
    this.#splitter = undefined;
    this.#dropFrames();
    this.#budget.forget(this.regulate);
    this.#giveBack(this.#heldBytes - this.#startedBytes);
    this.regulate();
  }

  /** Reading goes on behind a waiting request, since only then is a client's leaving noticed. */
  readonly regulate = (): void => {
    const pause = this.#splitter !== undefined && (this.peek() !== undefined || !this.#hasMemory());
    if (pause === this.#paused) return;
    this.#paused = pause;
    if (pause) this.#socket.pause();
    else this.#socket.resume();
  };

  #hasMemory(): boolean {
    const budget = this.#budget;
    if (!budget.isSpent || !this.exceedsAllowance) return true;
    if (this.#startedBytes === 0) {
      budget.overdrawer ??= this;
      if (budget.overdrawer === this) return true;
    }
    budget.await(this.regulate);
    return false;
  }

  #giveBack(sizeBytes: number): void {
    this.#heldBytes -= sizeBytes;
    if (this.#budget.overdrawer === this && this.#startedBytes === 0) this.#budget.overdrawer = undefined;
    this.#budget.giveBack(sizeBytes);
  }

  #dropFrames(): void {
    this.#frames.length = 0;
    this.#nextFrame = 0;
  }
}
