import type { Journal } from '../contract.ts';

/** This key is stored, and so keeps an earlier name for the unmatched ends. */
const JOURNAL_KEY = 'write-ahead-log-unclaimed';
/** Most ends belong to logs that were truncated or deleted. Nothing tells those from the rest, so the oldest go. */
const MAX_ENDS = 10_000;

/**
 * Keeps in the journal, by log key, the end offsets of batches for which a replay found no folder. A folder that was
 * only away may come back without those batches after a power cut, and nothing in it would show the loss.
 */
export class UnmatchedEnds {
  readonly #journal: Journal;
  readonly #ends: Map<number, number>;
  #isSaved = true;

  constructor(journal: Journal) {
    this.#journal = journal;
    this.#ends = new Map(JSON.parse(journal.entries.get(JOURNAL_KEY) ?? '[]'));
  }

  endOffsetOf(logKey: number): number | undefined {
    return this.#ends.get(logKey);
  }

  add(ends: ReadonlyMap<number, number>): void {
    for (const [logKey, endOffset] of ends) this.#ends.set(logKey, endOffset);
    if (ends.size > 0) this.#isSaved = false;
  }

  async save(): Promise<void> {
    if (this.#isSaved) return;
    await this.#journal.write([[JOURNAL_KEY, JSON.stringify([...this.#ends].slice(-MAX_ENDS))]]);
    this.#isSaved = true;
  }
}
