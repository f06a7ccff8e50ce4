import { murmur2 } from '@highwater/protocol';

const MIN_CAPACITY = 16;

/**
 * Hashes a key to 52 bits, and never to 0. The hash is stored, so it must not change. Two keys that collide are ordered
 * as one.
 */
export function hashKey(key: Uint8Array): number {
  // The keys of one partition agree in part of their murmur2, so FNV-1a gives the low bits.
  let fnv = 0x811c9dc5;
  for (let at = 0; at < key.length; at++) fnv = Math.imul(fnv ^ (key[at] as number), 0x01000193);
  return (murmur2(key) >>> 12) * 2 ** 32 + (fnv >>> 0) || 1;
}

/** A set of key hashes, with linear probing. It takes a third of the memory of a `Set`, and no time of the garbage collector. */
export class KeySet {
  #slots = new Float64Array(MIN_CAPACITY);
  #size = 0;

  /** Returns whether the hash is new. */
  add(hash: number): boolean {
    const index = this.#find(hash);
    if (this.#slots[index] === hash) return false;
    this.#slots[index] = hash;
    this.reserve(++this.#size);
    return true;
  }

  reserve(size: number): void {
    let capacity = this.#slots.length;
    while (size > 0.7 * capacity) capacity *= 2;
    if (capacity > this.#slots.length) this.#resize(capacity);
  }

  delete(hash: number): void {
    const slots = this.#slots;
    const mask = slots.length - 1;
    let hole = this.#find(hash);
    if (slots[hole] === 0) return;
    // A later hash moves into the hole unless that would put it before its home, where no search would find it.
    for (let index = (hole + 1) & mask; slots[index] !== 0; index = (index + 1) & mask) {
      const other = slots[index] as number;
      if (((index - this.#homeOf(other)) & mask) < ((index - hole) & mask)) continue;
      slots[hole] = other;
      hole = index;
    }
    slots[hole] = 0;
    if (--this.#size < 0.1 * slots.length && slots.length > MIN_CAPACITY) this.#resize(slots.length / 2);
  }

  /** The slot that holds the hash, or else the empty slot where it belongs. */
  #find(hash: number): number {
    const slots = this.#slots;
    let index = this.#homeOf(hash);
    while (slots[index] !== 0 && slots[index] !== hash) index = (index + 1) & (slots.length - 1);
    return index;
  }

  #homeOf(hash: number): number {
    return Math.imul(hash, 0x9e3779b1) >>> (Math.clz32(this.#slots.length) + 1);
  }

  #resize(capacity: number): void {
    const old = this.#slots;
    this.#slots = new Float64Array(capacity);
    for (const hash of old) if (hash !== 0) this.#slots[this.#find(hash)] = hash;
  }
}
