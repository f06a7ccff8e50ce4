import { hash, randomInt } from 'node:crypto';

const DIGEST_WORDS = 4;
const MAX_LOAD = 0.75;

/**
 * Maps each key to its last offset, in fixed memory, like Kafka's `SkimpyOffsetMap`. A key is known by 128 bits of
 * its SHA-256, so that nobody can make up a key that compacts another key's record away.
 */
export class OffsetMap {
  readonly #digests: Int32Array;
  /** Holds each offset plus one, so that zero means an empty slot, and an untouched page costs no memory. */
  readonly #offsets: Float64Array;
  readonly #digest = new Int32Array(DIGEST_WORDS);
  /** The multiplier is random, so that chosen keys cannot crowd into one run of slots. It affects no result. */
  readonly #multiplier = randomInt(2 ** 32) | 1;
  #freeKeys: number;

  constructor(maxKeys: number) {
    const slots = Math.max(maxKeys + 1, Math.ceil(maxKeys / MAX_LOAD));
    this.#digests = new Int32Array(DIGEST_WORDS * slots);
    this.#offsets = new Float64Array(slots);
    this.#freeKeys = maxKeys;
  }

  /** Returns false if the key is new and the map is full. */
  put(key: Buffer, offset: number): boolean {
    const slot = this.#slotOf(key);
    if (this.#offsets[slot] === 0) {
      if (this.#freeKeys === 0) return false;
      this.#freeKeys--;
      this.#digests.set(this.#digest, DIGEST_WORDS * slot);
    }
    this.#offsets[slot] = offset + 1;
    return true;
  }

  /** Returns -1 for a key that was never put. */
  lastOffsetOf(key: Buffer): number {
    return (this.#offsets[this.#slotOf(key)] as number) - 1;
  }

  /** Returns the key's slot, or the empty slot that it would get. Leaves the key's digest in `#digest`. */
  #slotOf(key: Buffer): number {
    const digest = this.#digest;
    // A string is several times cheaper to make than a buffer.
    const text = hash('sha256', key, 'binary');
    for (let word = 0, at = 0; word < DIGEST_WORDS; word++, at += 4)
      digest[word] =
        text.charCodeAt(at) |
        (text.charCodeAt(at + 1) << 8) |
        (text.charCodeAt(at + 2) << 16) |
        (text.charCodeAt(at + 3) << 24);
    const slots = this.#offsets.length;
    let slot = Math.floor(((Math.imul(digest[0] as number, this.#multiplier) >>> 0) / 2 ** 32) * slots);
    while (this.#offsets[slot] !== 0 && !this.#holdsDigest(slot)) slot = (slot + 1) % slots;
    return slot;
  }

  #holdsDigest(slot: number): boolean {
    for (let word = 0; word < DIGEST_WORDS; word++)
      if (this.#digests[DIGEST_WORDS * slot + word] !== this.#digest[word]) return false;
    return true;
  }
}
