/** Half of this many marks are enough to span `replica.lag.time.max.ms`. */
const MAX_MARKS = 64;

/**
 * Marks where the leader's log ended at a follower's recent fetches. The follower's offset then gives its lag as a
 * time.
 */
export class PastEnds {
  readonly #marks: { endOffset: number; atMs: number }[] = [];

  note(endOffset: number, nowMs: number, lagLimitMs: number): void {
    const marks = this.#marks;
    const gapMs = (marks.at(-1)?.atMs ?? 0) - (marks.at(-2)?.atMs ?? Number.NEGATIVE_INFINITY);
    // The last mark is replaced until it is far enough from the one before, so the latest fetch always has a mark.
    if (gapMs < (2 * lagLimitMs) / MAX_MARKS) marks.pop();
    else if (marks.length === MAX_MARKS) marks.shift();
    marks.push({ endOffset, atMs: nowMs });
  }

  /**
   * The latest time at which the log had nothing past this offset. The marks that the offset has reached are removed.
   */
  takeReached(offset: number): number {
    let atMs = Number.NEGATIVE_INFINITY;
    for (let first = this.#marks[0]; first && first.endOffset <= offset; first = this.#marks[0]) {
      atMs = first.atMs;
      this.#marks.shift();
    }
    return atMs;
  }
}
