import type { Entry, Lock } from './entry.ts';

export type LockTerms = Pick<Lock, 'token' | 'member' | 'durationMs' | 'expiresAtMs'>;

export function newLock({ token, member, durationMs, expiresAtMs }: LockTerms): Lock {
  const deadlineMs = Number.POSITIVE_INFINITY;
  return { token, member, durationMs, expiresAtMs, deadlineMs, entries: [], heldCount: 0 };
}

/** The locks of one share partition that still hold a record. */
export class Locks {
  /** How many records are locked. */
  heldCount = 0;
  /** No lock expires before this monotonic time. */
  nextDeadlineMs = Number.POSITIVE_INFINITY;
  readonly #locks = new Set<Lock>();

  /** Puts the entry under the lock, in place of any other. */
  attach(entry: Entry, lock: Lock): void {
    if (entry.lock === lock) return;
    this.detach(entry);
    entry.lock = lock;
    lock.entries.push(entry);
    if (lock.heldCount++ === 0) this.#locks.add(lock);
    this.heldCount++;
  }

  detach(entry: Entry): void {
    const { lock } = entry;
    if (!lock) return;
    entry.lock = undefined;
    if (--lock.heldCount === 0) this.#locks.delete(lock);
    this.heldCount--;
  }

  start(lock: Lock, deadlineMs: number): void {
    lock.deadlineMs = deadlineMs;
    this.nextDeadlineMs = Math.min(this.nextDeadlineMs, deadlineMs);
  }

  entriesWhere(matches: (lock: Lock) => boolean): Entry[] {
    return [...this.#locks].flatMap((lock) =>
      matches(lock) ? lock.entries.filter((entry) => entry.lock === lock) : [],
    );
  }

  /** The caller must detach the entries that this returns. */
  expired(nowMs: number): Entry[] {
    if (nowMs < this.nextDeadlineMs) return [];
    this.nextDeadlineMs = Number.POSITIVE_INFINITY;
    for (const { deadlineMs } of this.#locks)
      if (deadlineMs > nowMs) this.nextDeadlineMs = Math.min(this.nextDeadlineMs, deadlineMs);
    return this.entriesWhere(({ deadlineMs }) => deadlineMs <= nowMs);
  }
}
