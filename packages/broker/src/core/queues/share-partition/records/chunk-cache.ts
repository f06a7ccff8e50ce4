import type { Chunk } from './chunk.ts';

const MAX_BYTES = 32 * 1024 * 1024;
const MAX_CHUNKS_PER_READER = 32;

/**
 * Keeps the chunks that a broker's share partitions read last, so that a large batch is not read and expanded again
 * for each few records of it that go out. Each reader has a list of its own, oldest first.
 */
export class ChunkCache {
  /** Every chunk, oldest first, with the list that it is in. */
  readonly #lists = new Map<Chunk, Chunk[]>();
  #sizeBytes = 0;

  add(list: Chunk[], chunk: Chunk): void {
    if (list.length === MAX_CHUNKS_PER_READER) this.#dropOldest(list);
    for (const other of this.#lists.values()) {
      if (this.#sizeBytes + chunk.sizeBytes <= MAX_BYTES) break;
      this.#dropOldest(other);
    }
    list.push(chunk);
    this.#lists.set(chunk, list);
    this.#sizeBytes += chunk.sizeBytes;
  }

  clear(list: Chunk[]): void {
    while (list.length > 0) this.#dropOldest(list);
  }

  #dropOldest(list: Chunk[]): void {
    const chunk = list.shift() as Chunk;
    this.#lists.delete(chunk);
    this.#sizeBytes -= chunk.sizeBytes;
  }
}
