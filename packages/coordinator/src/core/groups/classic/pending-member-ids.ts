export const MAX_PENDING_IDS = 10_000;

/**
 * Member ids that were handed out, and whose clients have yet to join with them (KIP-394). They are not
 * stored: a client whose id is forgotten is told so, and asks for another.
 */
export class PendingMemberIds {
  /** The oldest id comes first, and is the first to go at the limit. */
  readonly #ids = new Map<string, { readonly group: string; readonly expiresMs: number }>();
  readonly #countByGroup = new Map<string, number>();

  add(group: string, memberId: string, expiresMs: number): void {
    if (this.#ids.has(memberId)) return;
    this.#ids.set(memberId, { group, expiresMs });
    this.#countByGroup.set(group, (this.#countByGroup.get(group) ?? 0) + 1);
    for (const [oldest, pending] of this.#ids) {
      if (this.#ids.size <= MAX_PENDING_IDS) return;
      this.delete(pending.group, oldest);
    }
  }

  hasAny(group: string): boolean {
    return this.#countByGroup.has(group);
  }

  /** Returns whether the id was pending. */
  delete(group: string, memberId: string): boolean {
    if (this.#ids.get(memberId)?.group !== group) return false;
    this.#ids.delete(memberId);
    const count = (this.#countByGroup.get(group) as number) - 1;
    if (count > 0) this.#countByGroup.set(group, count);
    else this.#countByGroup.delete(group);
    return true;
  }

  expire(nowMs: number): void {
    for (const [memberId, { group, expiresMs }] of this.#ids)
      if (nowMs > expiresMs) this.delete(group, memberId);
  }
}
