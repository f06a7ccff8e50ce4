const MIN_BYTES = 64 * 1024;
/** After this many small uses in a row, a large buffer is given up. */
const SHRINK_AFTER_USES = 64;

/** A buffer that is reused for successive messages. It grows and shrinks with the size of the recent ones. */
export class ReusedBuffer {
  readonly #minBytes: number;
  #buffer: Buffer | undefined;
  #smallUses = 0;

  constructor(minBytes = MIN_BYTES) {
    this.#minBytes = minBytes;
  }

  /** Returns a buffer of more than `sizeBytes`, which may be the same one as the last call returned. */
  take(sizeBytes: number): Buffer {
    const wantedBytes = Math.max(this.#minBytes, 2 ** (32 - Math.clz32(sizeBytes)));
    const heldBytes = this.#buffer?.length ?? 0;
    this.#smallUses = 4 * wantedBytes < heldBytes ? this.#smallUses + 1 : 0;
    if (!this.#buffer || heldBytes < wantedBytes || this.#smallUses > SHRINK_AFTER_USES)
      this.#buffer = Buffer.allocUnsafeSlow(wantedBytes);
    return this.#buffer;
  }
}
