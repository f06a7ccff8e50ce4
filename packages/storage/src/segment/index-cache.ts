const MAX_CACHED_BYTES = 32 << 20;
/** Each cached index counts as this much larger, which bounds the number of tiny ones. */
const ENTRY_OVERHEAD_BYTES = 1024;

interface Key {
  readonly sizeBytes: number;
}

/** Caches the contents of the most recently used index files, for all the logs of a directory. */
export class IndexCache {
  readonly #contents = new Map<Key, Promise<Buffer>>();
  #sizeBytes = 0;

  get(key: Key, load: () => Promise<Buffer>): Promise<Buffer> {
    let content = this.#contents.get(key);
    if (!content) {
      content = load();
      content.catch(() => this.forget(key));
    }
    this.forget(key);
    while (this.#sizeBytes > 0 && this.#sizeBytes + key.sizeBytes > MAX_CACHED_BYTES)
      this.forget(this.#contents.keys().next().value as Key);
    this.#contents.set(key, content);
    this.#sizeBytes += key.sizeBytes + ENTRY_OVERHEAD_BYTES;
    return content;
  }

  forget(key: Key): void {
    if (this.#contents.delete(key)) this.#sizeBytes -= key.sizeBytes + ENTRY_OVERHEAD_BYTES;
  }
}
