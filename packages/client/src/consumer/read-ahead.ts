import type { Membership, PollReply } from './membership.ts';

/**
 * A poll that is sent while the previous poll's records are still in hand. Nothing depends on it until it is taken. In
 * any doubt it is dropped, and an ordinary poll then meets and reports whatever went wrong.
 */
export class ReadAhead {
  readonly #membership: Membership;
  readonly #cursor: string | undefined;
  readonly #sentMs = performance.now();
  readonly #dropped = new AbortController();
  readonly #reply: Promise<PollReply | undefined>;

  /** `commit` stores what was handled before. The reply waits for it, so reading cannot run away from a commit that hangs. */
  constructor(membership: Membership, fields: object, commit: (signal: AbortSignal) => Promise<unknown>) {
    const { signal } = this.#dropped;
    this.#membership = membership;
    this.#cursor = membership.position?.cursor;
    this.#reply = Promise.all([membership.readAhead(fields, signal), commit(signal)]).then(
      ([reply]) => reply,
      () => undefined,
    );
  }

  /** Moves the member past the reply and resolves to it, if it is still what a poll would give and `isUsable`. */
  async take(isUsable: (reply: PollReply) => boolean, signal: AbortSignal): Promise<PollReply | undefined> {
    const drop = (): void => this.drop();
    signal.addEventListener('abort', drop);
    const reply = this.#isCurrent ? await this.#reply : undefined;
    signal.removeEventListener('abort', drop);
    if (reply && this.#isCurrent && !reply.rebalancing && !reply.gaps && isUsable(reply)) {
      this.#membership.advance(reply, this.#sentMs);
      return reply;
    }
    this.drop();
    return undefined;
  }

  drop(): void {
    this.#dropped.abort();
  }

  get #isCurrent(): boolean {
    const { position, mustPoll } = this.#membership;
    return (
      position !== undefined && position.cursor === this.#cursor && !mustPoll && !this.#dropped.signal.aborted
    );
  }
}
