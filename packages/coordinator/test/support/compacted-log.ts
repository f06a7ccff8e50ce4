import { decodeEntry, encodeEntry } from '../../src/core/log/records.ts';
import { CoordinatorState } from '../../src/core/log/state.ts';

/** The coordinator's partition in memory, with only each key's last record, as compaction leaves it. */
export class CompactedLog {
  nextOffset = 0;
  readonly #records = new Map<string, ReturnType<typeof encodeEntry>>();

  /** What a new coordinator starts with: the replayed state, and a writer that keeps it in step with the log. */
  takeOver() {
    const state = new CoordinatorState();
    for (const bytes of this.#records.values()) state.apply(decodeEntry(bytes));
    const write = (entry) => {
      state.apply(entry);
      const bytes = encodeEntry(entry);
      this.#records.delete(String(bytes.key));
      if (bytes.value) this.#records.set(String(bytes.key), bytes);
      this.nextOffset++;
    };
    const log = { write, writeLazily: write };
    Object.defineProperty(log, 'nextOffset', { get: () => this.nextOffset });
    return { state, log };
  }

  read(key: unknown[]) {
    return decodeEntry(this.#records.get(JSON.stringify(key))).value;
  }
}
