import type { CommitSequence } from '@highwater/rpc';

/** At least this many connections are remembered, and at most twice as many. */
const MAX_CONNECTIONS = 100_000;

/**
 * Remembers each Kafka connection's last commit, so that a delayed copy of it, or of an earlier one, changes
 * nothing.
 */
export class CommitSequences {
  #recent = new Map<string, number>();
  #older = new Map<string, number>();

  isPast({ connection, number }: CommitSequence): boolean {
    return number <= (this.#recent.get(connection) ?? this.#older.get(connection) ?? 0);
  }

  note({ connection, number }: CommitSequence): void {
    if (this.#recent.size >= MAX_CONNECTIONS) [this.#older, this.#recent] = [this.#recent, new Map()];
    this.#recent.set(connection, number);
  }
}
