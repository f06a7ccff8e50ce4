import type { Socket } from 'node:net';
import type { MemoryShare } from '../../memory/pool.ts';
import { Progress, STEP_BYTES } from '../../memory/stalls.ts';

/** A connection's unsent replies. They go out a step at a time, which shows whether the client is reading. */
export class Outbox {
  readonly progress = new Progress();
  heldBytes = 0;
  readonly #socket: Socket;
  readonly #share: MemoryShare;
  readonly #onProgress: () => void;
  readonly #parts: Buffer[] = [];
  #writingBytes = 0;
  #flushDue = false;

  constructor(socket: Socket, share: MemoryShare, onProgress: () => void) {
    this.#socket = socket;
    this.#share = share;
    this.#onProgress = onProgress;
  }

  /** Replies that become ready in the same tick share a write. */
  send(parts: readonly Buffer[]): void {
    if (this.#socket.destroyed) return;
    for (const part of parts) {
      this.#parts.push(part);
      this.heldBytes += part.length;
      this.#share.reserve(part.length);
    }
    if (this.#flushDue || this.#writingBytes > 0) return;
    this.#flushDue = true;
    process.nextTick(this.#flush);
  }

  /** Drops the unsent replies of a socket that has closed. */
  discard(): void {
    this.#share.release(this.heldBytes);
    this.heldBytes = this.#writingBytes = this.#parts.length = 0;
  }

  readonly #flush = (): void => {
    this.#flushDue = false;
    const parts = this.#parts;
    if (parts.length === 0 || this.#socket.destroyed) return;
    this.#socket.cork();
    let nextPart = 0;
    for (let isLast = false; !isLast; ) {
      let part = parts[nextPart] as Buffer;
      if (part.length > 2 * STEP_BYTES) {
        parts[nextPart] = part.subarray(STEP_BYTES);
        part = part.subarray(0, STEP_BYTES);
      } else nextPart++;
      this.#writingBytes += part.length;
      isLast = this.#writingBytes >= STEP_BYTES || nextPart === parts.length;
      this.#socket.write(part, isLast ? this.#onWritten : undefined);
    }
    parts.splice(0, nextPart);
    this.#socket.uncork();
  };

  readonly #onWritten = (): void => {
    this.heldBytes -= this.#writingBytes;
    this.#share.release(this.#writingBytes);
    this.#writingBytes = 0;
    this.progress.restart();
    this.#flush();
    this.#onProgress();
  };
}
