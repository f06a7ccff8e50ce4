import { countBefore } from '../binary-search.ts';
import type { EpochEnd } from '../contract.ts';

export type EpochEntry = readonly [epoch: number, startOffset: number];

/** Where each leader epoch starts in a log, like Kafka's `LeaderEpochFileCache` (KIP-101). */
export class LeaderEpochCache {
  /** The array is replaced on each change, so that callers can detect a change by identity. */
  entries: readonly EpochEntry[] = [];

  get lastEpoch(): number {
    return this.entries.at(-1)?.[0] ?? -1;
  }

  add(epoch: number, startOffset: number): void {
    if (epoch > this.lastEpoch) this.entries = [...this.entries, [epoch, startOffset]];
  }

  epochAt(offset: number): number {
    return this.entries[this.#countUpTo(1, offset) - 1]?.[0] ?? -1;
  }

  endOf(epoch: number, logEndOffset: number): EpochEnd {
    const count = this.#countUpTo(0, epoch);
    return { epoch: this.entries[count - 1]?.[0] ?? -1, endOffset: this.entries[count]?.[1] ?? logEndOffset };
  }

  startsUpTo(epoch: number, logEndOffset: number): EpochEntry[] {
    const earlier = this.entries.slice(0, this.#countUpTo(0, epoch - 1));
    return [...earlier, [epoch, this.endOf(epoch - 1, logEndOffset).endOffset]];
  }

  /** Forgets what lies before the log's start, where `epoch` is in force. */
  startAt(epoch: number, startOffset: number): void {
    if (epoch >= 0) this.entries = [[epoch, startOffset], ...this.entries.slice(this.#countUpTo(0, epoch))];
  }

  hasEntriesFrom(offset: number): boolean {
    return this.#countUpTo(1, offset - 1) < this.entries.length;
  }

  truncateTo(endOffset: number): void {
    this.entries = this.entries.slice(0, this.#countUpTo(1, endOffset - 1));
  }

  #countUpTo(field: 0 | 1, limit: number): number {
    return countBefore(this.entries.length, (index) => (this.entries[index] as EpochEntry)[field] <= limit);
  }
}

/** Encodes the entries as Kafka's `leader-epoch-checkpoint`. */
export function formatEpochs(entries: readonly EpochEntry[]): Buffer {
  return Buffer.from(`0\n${entries.length}\n${entries.map((entry) => `${entry.join(' ')}\n`).join('')}`);
}
