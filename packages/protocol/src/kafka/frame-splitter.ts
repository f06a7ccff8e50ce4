import { KafkaWireError } from './codec/wire-error.ts';

export const LENGTH_PREFIX_BYTES = 4;

/** Chunks smaller than this are merged as they come, since each Buffer costs hundreds of bytes itself. */
const SMALL_CHUNK_BYTES = 512;

/**
 * Cuts a socket's bytes into length-prefixed frames. Memory is taken only for bytes that have arrived, whatever
 * size a prefix declares.
 */
export class FrameSplitter {
  maxFrameBytes: number;
  #prefix = 0;
  #prefixBytes = 0;
  #parts: Buffer[] = [];
  #partsBytes = 0;

  constructor(maxFrameBytes: number) {
    this.maxFrameBytes = maxFrameBytes;
  }

  /** How much of an unfinished frame has arrived, its prefix included. */
  get pendingBytes(): number {
    return this.#prefixBytes + this.#partsBytes;
  }

  /**
   * Returns the frames that `chunk` completes, without their prefixes. A frame that lies within `chunk` is a view
   * of it.
   */
  push(chunk: Buffer): Buffer[] {
    const frames: Buffer[] = [];
    for (let at = 0; at < chunk.length; ) {
      for (; this.#prefixBytes < LENGTH_PREFIX_BYTES; this.#prefixBytes++) {
        if (at === chunk.length) return frames;
        this.#prefix = (this.#prefix << 8) | (chunk[at++] as number);
      }
      const frameBytes = this.#prefix;
      if (frameBytes < 0 || frameBytes > this.maxFrameBytes)
        throw new KafkaWireError(
          `A frame declares ${frameBytes} bytes, and the limit is ${this.maxFrameBytes}.`,
        );
      const part = chunk.subarray(at, at + frameBytes - this.#partsBytes);
      at += part.length;
      if (this.#partsBytes + part.length < frameBytes) this.#hold(part);
      else frames.push(this.#complete(part));
    }
    return frames;
  }

  #hold(part: Buffer): void {
    if (part.length === 0) return;
    this.#partsBytes += part.length;
    const last = this.#parts.at(-1);
    if (last && last.length < SMALL_CHUNK_BYTES && part.length < SMALL_CHUNK_BYTES) {
      // This avoids Node's shared buffer pool, where a few bytes can keep a whole slab alive.
      const merged = Buffer.allocUnsafeSlow(last.length + part.length);
      part.copy(merged, last.copy(merged));
      this.#parts[this.#parts.length - 1] = merged;
    } else this.#parts.push(part);
  }

  #complete(lastPart: Buffer): Buffer {
    const frame = this.#partsBytes === 0 ? lastPart : Buffer.concat([...this.#parts, lastPart]);
    this.#parts = [];
    this.#prefix = this.#prefixBytes = this.#partsBytes = 0;
    return frame;
  }
}
