import { HighwaterError } from '@highwater/protocol';
import type { Clock } from '@highwater/runtime';

const WINDOW_MS = 60_000;
const MAX_COUNTS = 50_000;
/** So that one client with an old password does not shut out the other users at its address. */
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

  /** Past the limit the right password is refused too, or guessing could go on. */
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

  /** Returns what takes it back. */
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
