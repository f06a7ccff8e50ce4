import type { TopicPartition } from '@highwater/client';
import type { CommittedState, StateStore } from './plan.ts';

/** The changes to one partition of a changelog. A value of null deletes its key. */
export interface Changes extends TopicPartition {
  readonly entries: Map<string, string | null>;
}

/** A key's uncommitted value, null if the key is deleted, or undefined if it is unchanged. */
export type Change = string | null | undefined;

/** Hears of each change before it is made, and may refuse it by throwing. */
type BeforeChange = (store: PendingStore, key: string, from: Change, to: Change) => void;

/** A state store that reads through to the committed state, and keeps its writes in memory. */
export class PendingStore implements Changes, StateStore {
  readonly topic: string;
  readonly partition: number;
  readonly entries = new Map<string, string | null>();
  readonly #committed: CommittedState;
  readonly #beforeChange: BeforeChange;
  /** The keys that have an uncommitted value, in order. Only a store that lists keys pays for this index. */
  #sorted: string[] | undefined;

  constructor({ topic, partition }: TopicPartition, committed: CommittedState, beforeChange: BeforeChange) {
    this.topic = topic;
    this.partition = partition;
    this.#committed = committed;
    this.#beforeChange = beforeChange;
  }

  get(key: string): string | undefined {
    const change = this.entries.get(key);
    return change === undefined ? this.#committed.get(key) : (change ?? undefined);
  }

  set(key: string, value: string): void {
    this.#change(key, value);
  }

  delete(key: string): void {
    // A key that came and went within one transaction needs no tombstone.
    const isNew = this.entries.has(key) && this.#committed.get(key) === undefined;
    this.#change(key, isNew ? undefined : null);
  }

  *keys(from: string, to: string): Iterable<string> {
    this.#sorted ??= [...this.entries.keys()].filter((key) => this.entries.get(key) !== null).sort();
    const pending = this.#sorted.slice(lowerBound(this.#sorted, from), lowerBound(this.#sorted, to));
    let next = 0;
    for (const key of this.#committed.keys(from, to)) {
      while (next < pending.length && (pending[next] as string) < key) yield pending[next++] as string;
      if (!this.entries.has(key)) yield key;
    }
    while (next < pending.length) yield pending[next++] as string;
  }

  /** Makes a change without reporting it, which is how an earlier one is undone. */
  restore(key: string, to: Change): void {
    const hadValue = typeof this.entries.get(key) === 'string';
    if (to === undefined) this.entries.delete(key);
    else this.entries.set(key, to);
    if (!this.#sorted || hadValue === (typeof to === 'string')) return;
    const index = lowerBound(this.#sorted, key);
    if (hadValue) this.#sorted.splice(index, 1);
    else this.#sorted.splice(index, 0, key);
  }

  #change(key: string, to: Change): void {
    this.#beforeChange(this, key, this.entries.get(key), to);
    this.restore(key, to);
  }
}

/** The index of the first key that is not before `key`. */
function lowerBound(sorted: readonly string[], key: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as string) < key) low = middle + 1;
    else high = middle;
  }
  return low;
}
