export type Reasons = readonly string[];

/**
 * Remembers the answers to questions about recursive schemas. A question that comes up while it is being answered is
 * assumed to have no reasons against it, which is right because values are finite.
 */
export class Memo {
  readonly #answers = new Map<string, Reasons>();
  readonly #askedAgain = new Set<string>();
  readonly #trail: string[] = [];

  answer(question: string, find: () => Reasons): Reasons {
    const known = this.#answers.get(question);
    if (known) {
      this.#askedAgain.add(question);
      return known;
    }
    const start = this.#trail.length;
    this.#trail.push(question);
    this.#answers.set(question, []);
    const reasons = find();
    // What passed meanwhile may have relied on the assumption. What failed even so stays failed.
    if (reasons.length > 0 && this.#askedAgain.has(question))
      for (const later of this.#trail.splice(start))
        if (!this.#answers.get(later)?.length) this.#answers.delete(later);
    this.#answers.set(question, reasons);
    return reasons;
  }
}
