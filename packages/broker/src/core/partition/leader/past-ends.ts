/** The lag limit is covered by half of them. */
const MAX_MARKS = 64;

/** Where the leader's log ended at a follower's recent fetches, which tells how old that follower's lag is. */
export class PastEnds {
  readonly #marks: { endOffset: number; atMs: number }[] = [];

  note(endOffset: number, nowMs: number, lagLimitMs: number): void {
    const marks = this.#marks;
    const gapMs = (marks.at(-1)?.atMs ?? 0) - (marks.at(-2)?.atMs ?? Number.NEGATIVE_INFINITY);
    // The last mark moves along until it is far enough from the others, so the latest fetch always has one.
    if (gapMs < (2 * lagLimitMs) / MAX_MARKS) marks.pop();
    else if (marks.length === MAX_MARKS) marks.shift();
    marks.push({ endOffset, atMs: nowMs });
  }

  /** The latest time at which the log had nothing past this offset. Each time is given once. */
  takeReached(offset: number): number {
    let atMs = Number.NEGATIVE_INFINITY;
    for (let first = this.#marks[0]; first && first.endOffset <= offset; first = this.#marks[0]) {
      atMs = first.atMs;
      this.#marks.shift();
    }
    return atMs;
  }
}
