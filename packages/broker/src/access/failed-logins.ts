import { HighwaterError } from '@highwater/protocol';
import type { Clock } from '@highwater/runtime';

const WINDOW_MS = 60_000;
const MAX_COUNTS = 50_000;
/** An address gets this many times a user's limit, so that one client with an old password does not shut out the others there. */
const USERS_PER_ADDRESS = 10;

/** Counts failed logins by the minute, for each address and for each user at it. */
export class FailedLogins {
  readonly #clock: Clock;
  readonly #limit: number;
  /** Oldest first. */
  readonly #counts = new Map<string, { count: number; readonly endMs: number }>();

  constructor(clock: Clock, limit: number) {
    this.#clock = clock;
    this.#limit = limit;
  }

  /** Throws once the limit is reached. The right password is refused too, or an attacker could go on guessing. */
  check(host: string, user: string): void {
    const nowMs = this.#clock.monotonicMs();
    for (const [key, { endMs }] of this.#counts) {
      if (endMs > nowMs && this.#counts.size <= MAX_COUNTS) break;
      this.#counts.delete(key);
    }
    const countOf = (key: string): number => this.#counts.get(key)?.count ?? 0;
    if (countOf(`${host} ${user}`) < this.#limit && countOf(host) < USERS_PER_ADDRESS * this.#limit) return;
    throw new HighwaterError(
      'THROTTLING_QUOTA_EXCEEDED',
      `Too many logins from ${host} have failed (max.failed.logins.per.minute). Try again in a minute.`,
    );
  }

  /** Counts a failure. Returns a function that takes it off the count again. */
  note(host: string, user: string): () => void {
    const entries = [host, `${host} ${user}`].map((key) => {
      const entry = this.#counts.get(key) ?? { count: 0, endMs: this.#clock.monotonicMs() + WINDOW_MS };
      entry.count++;
      this.#counts.set(key, entry);
      return entry;
    });
    return () => {
      for (const entry of entries) entry.count--;
    };
  }
}
