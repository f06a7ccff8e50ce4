/** How long one broker may go on calling partitions unavailable. It doubles, since they may well be. */
const FIRST_PATIENCE_MS = 1_000;
const MAX_PATIENCE_MS = 30_000;

/** A broker that is cut off from the rest still answers, and calls its partitions unavailable. */
export class Outage {
  #sinceMs: number | undefined;
  #patienceMs = FIRST_PATIENCE_MS;

  /** Takes each poll's word on whether a partition is unavailable. */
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
