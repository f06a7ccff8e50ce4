/**
 * How long one broker may go on calling partitions unavailable. The time doubles, since the broker may well be right.
 */
const FIRST_PATIENCE_MS = 1_000;
const MAX_PATIENCE_MS = 30_000;

/**
 * Decides when to try another broker. A broker that is cut off from the rest still answers polls, but calls their
 * partitions unavailable.
 */
export class OutageTimer {
  #sinceMs: number | undefined;
  #patienceMs = FIRST_PATIENCE_MS;

  /** Call this after each poll, with whether the reply called any partition unavailable. */
  callsForAnotherBroker(isOngoing: boolean): boolean {
    const nowMs = performance.now();
    this.#sinceMs = isOngoing ? (this.#sinceMs ?? nowMs) : undefined;
    if (this.#sinceMs === undefined) this.#patienceMs = FIRST_PATIENCE_MS;
    if (this.#sinceMs === undefined || nowMs - this.#sinceMs < this.#patienceMs) return false;
    this.#sinceMs = nowMs;
    this.#patienceMs = Math.min(MAX_PATIENCE_MS, 2 * this.#patienceMs);
    return true;
  }
}
