import type { Socket } from 'node:net';
import { FrameSplitter, LENGTH_PREFIX_BYTES } from '@highwater/protocol/kafka';
import type { RequestMemory } from '../../memory/request-memory.ts';
import { Progress } from '../../memory/stalls.ts';
import { ALLOWANCE_BYTES } from './limits.ts';

/**
 * A connection's requests, from their first byte until they are answered.
 * The inbox pauses the socket to bound them, as Kafka mutes a channel.
 */
export class Inbox {
  readonly progress = new Progress();
  readonly #socket: Socket;
  readonly #memory: RequestMemory;
  #splitter: FrameSplitter | undefined;
  #frames: Buffer[] = [];
  #nextFrame = 0;
  #heldBytes = 0;
  #startedBytes = 0;
  #hasOverdraft = false;
  #paused = false;

  constructor(socket: Socket, memory: RequestMemory, maxFrameBytes: number) {
    this.#socket = socket;
    this.#memory = memory;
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
    this.#memory.kafka.reserve(chunk.length);
    const frames = this.#splitter.push(chunk);
    this.progress.moved(chunk.length);
    if (frames.length === 0) return;
    this.progress.restart();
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
    this.#releaseMemory(sizeBytes);
  }

  /** Drops what has not been started, and all that arrives later. */
  close(): void {
    this.#splitter = undefined;
    this.#dropFrames();
    this.#releaseMemory(this.#heldBytes - this.#startedBytes);
    this.regulate();
  }

  /** Pauses or resumes the socket. Reading goes on behind a waiting request, since only then is a hang-up noticed. */
  readonly regulate = (): void => {
    const hasUnstartedFrame = this.peek() !== undefined;
    const lacksMemory = this.#splitter !== undefined && !hasUnstartedFrame && !this.#findMemory();
    if (this.#paused && !lacksMemory) {
      this.#memory.kafka.queue.delete(this.regulate);
      this.#memory.kafkaOverdraft.queue.delete(this.#onOverdraft);
    }
    const pause = hasUnstartedFrame || lacksMemory;
    if (pause === this.#paused) return;
    this.#paused = pause;
    if (pause) this.#socket.pause();
    else this.#socket.resume();
  };

  /** Returns whether the connection may read more. If it may not, it joins the queues that can change that. */
  #findMemory(): boolean {
    const { kafka, kafkaOverdraft } = this.#memory;
    if (!this.exceedsAllowance || kafka.hasRoom(1)) return true;
    // A connection that has started a request needs no overdraft, since the reply will free some memory.
    if (this.#startedBytes === 0) {
      this.#hasOverdraft ||= kafkaOverdraft.tryReserve(1);
      if (this.#hasOverdraft) return true;
      kafkaOverdraft.queue.add(this.#onOverdraft);
    }
    kafka.queue.add(this.regulate);
    return false;
  }

  readonly #onOverdraft = (): void => {
    this.#memory.kafkaOverdraft.reserve(1);
    this.#hasOverdraft = true;
    this.regulate();
  };

  #releaseMemory(sizeBytes: number): void {
    this.#heldBytes -= sizeBytes;
    this.#memory.kafka.release(sizeBytes);
    if (!this.#hasOverdraft) return;
    this.#hasOverdraft = false;
    this.#memory.kafkaOverdraft.release(1);
  }

  #dropFrames(): void {
    this.#frames.length = 0;
    this.#nextFrame = 0;
  }
}
