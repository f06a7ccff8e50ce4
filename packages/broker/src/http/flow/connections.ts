import type { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { type Clock, Notifier } from '@highwater/runtime';
import { MAX_PIPELINED_REQUESTS } from '../limits.ts';

const DRAIN_CHECK_MS = 100;
/** When stopping, how long a client has to take its last reply and hang up. */
const GOODBYE_MS = 1500;

interface Connection {
  readonly listenerName: string;
  latest: ServerResponse | undefined;
  /** The replies that wait for an earlier one to finish with the socket. */
  readonly pipelined: Set<ServerResponse>;
  goodbyeMs: number;
}

/** The open HTTP connections, and the last request on each. A stopping broker drains them. */
export class Connections {
  readonly #open = new Map<Socket, Connection>();
  readonly #allClosed: Notifier;
  isDraining = false;

  constructor(clock: Clock) {
    this.#allClosed = new Notifier(clock);
  }

  add(socket: Socket, listenerName: string): void {
    const pipelined = new Set<ServerResponse>();
    this.#open.set(socket, { listenerName, latest: undefined, pipelined, goodbyeMs: 0 });
    socket.once('close', () => {
      // Node reports the close only to the reply that has the socket, so a stream behind that one would never end.
      for (const response of pipelined) if (!response.destroyed) response.destroy().emit('close');
      this.#open.delete(socket);
      if (this.#open.size === 0) this.#allClosed.notify();
    });
  }

  /** Notes a new request, and closes its connection if too many are pipelined there. */
  begin(response: ServerResponse): void {
    const connection = this.#open.get(response.req.socket);
    if (this.isDraining) response.shouldKeepAlive = false;
    if (connection === undefined) return;
    connection.latest = response;
    if (response.socket !== null) return;
    // Node starts every request that it has read, and holds their replies for a client that takes none.
    response.once('socket', () => connection.pipelined.delete(response));
    if (connection.pipelined.add(response).size > MAX_PIPELINED_REQUESTS) response.req.socket.destroy();
  }

  latestOn(socket: Socket): ServerResponse | undefined {
    return this.#open.get(socket)?.latest;
  }

  listenerOf(socket: Socket): string | undefined {
    return this.#open.get(socket)?.listenerName;
  }

  /** Resolves once every request in progress has been answered and every connection is closed. */
  async drain(): Promise<void> {
    this.isDraining = true;
    for (const { latest } of this.#open.values()) if (latest !== undefined) latest.shouldKeepAlive = false;
    while (this.#open.size > 0) {
      // Waiting first gives a busy client's next request a clear refusal, where a reset would leave it in doubt.
      await this.#allClosed.wait(DRAIN_CHECK_MS);
      for (const [socket, connection] of this.#open) {
        const { latest } = connection;
        if (latest?.headersSent === false) continue;
        connection.goodbyeMs += DRAIN_CHECK_MS;
        if (connection.goodbyeMs > GOODBYE_MS) socket.destroy();
        else if (latest?.writableFinished !== false) socket.end();
      }
    }
  }
}
