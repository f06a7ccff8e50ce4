import type { SettleBody, SettleReply } from '@highwater/protocol/portable';
import type { Connection } from '../connection.ts';

/** With the longest reasons, this many settlements still make a body of only a few megabytes. */
export const MAX_SETTLEMENTS_PER_REQUEST = 1_000;
const MIN_TIMEOUT_MS = 1_000;
const TIMEOUTS_PER_LOCK = 4;

/** Sends a worker's settlements and renewals. */
export class SettleRequests {
  readonly #connection: Connection;
  readonly #path: string;
  readonly #inFlight = new Set<AbortController>();

  constructor(connection: Connection, queuePath: string) {
    this.#connection = connection;
    this.#path = `${queuePath}/settle`;
  }

  /** Resolves to the refused receipts, each with why. A silent broker is left in time to ask another within the lock. */
  async send(body: SettleBody, lockMs: number): Promise<Map<string, string>> {
    const controller = new AbortController();
    this.#inFlight.add(controller);
    try {
      const { refused } = await this.#connection.send<SettleReply>({
        method: 'POST',
        path: this.#path,
        body: JSON.stringify(body),
        field: 'refused',
        timeoutMs: Math.min(this.#connection.timeoutMs, Math.max(MIN_TIMEOUT_MS, lockMs / TIMEOUTS_PER_LOCK)),
        signal: controller.signal,
      });
      return new Map(refused.map(({ receipt, message }) => [receipt, message]));
    } finally {
      this.#inFlight.delete(controller);
    }
  }

  abortAll(): void {
    for (const controller of this.#inFlight) controller.abort();
  }
}
