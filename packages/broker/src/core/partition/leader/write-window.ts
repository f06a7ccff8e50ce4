const WINDOW_BYTES = 8 << 20;

/** Divides a leader's appends into windows of 8 MiB, to bound how far `acks=1` and `acks=0` run ahead of commits. */
export class WriteWindow {
  /** Where the last full window began. A high watermark below this offset is more than a window behind. */
  previousStartOffset = 0;
  #startOffset = 0;
  #sizeBytes = 0;

  countAppend(sizeBytes: number, logEndOffset: number): void {
    this.#sizeBytes += sizeBytes;
    if (this.#sizeBytes < WINDOW_BYTES) return;
    this.#sizeBytes = 0;
    this.previousStartOffset = this.#startOffset;
    this.#startOffset = logEndOffset;
  }
}
