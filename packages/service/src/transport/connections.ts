import { lookup } from 'node:dns';
import type { SecureContext } from 'node:tls';
import { Client } from 'undici';
import { shareLookups } from './shared-lookup.ts';

/** Only the caller closes an idle connection, so no request can cross a close on its way. */
const IDLE_MS = 60_000;

export interface Connection {
  readonly address: string;
  readonly client: Client;
  /** Ends an attempt to connect, which destroying the client does not. */
  readonly dialing: AbortController;
}

/**
 * Keep-alive connections, each with one call at a time. Unlike undici's pool it finds a free one in
 * constant time, and lets a call give up a connection that is still being made.
 */
export class Connections {
  readonly #all = new Set<Connection>();
  readonly #lookup = shareLookups(lookup);
  readonly #idle = new Map<string, Connection[]>();
  readonly #trust: { readonly current: SecureContext } | undefined;

  /** With `trust`, every connection has TLS. */
  constructor(trust?: { readonly current: SecureContext }) {
    this.#trust = trust;
  }

  take(address: string): Connection {
    return this.#idle.get(address)?.pop() ?? this.#open(address);
  }

  release(connection: Connection): void {
    const idle = this.#idle.get(connection.address);
    if (idle) idle.push(connection);
    else this.#idle.set(connection.address, [connection]);
  }

  discard(connection: Connection): void {
    if (!this.#all.delete(connection)) return;
    if (this.#idle.get(connection.address)?.length === 0) this.#idle.delete(connection.address);
    void connection.client.destroy();
    connection.dialing.abort();
  }

  /** The calls in progress fail. */
  discardAll(): void {
    this.#idle.clear();
    for (const connection of this.#all) this.discard(connection);
  }

  #open(address: string): Connection {
    const dialing = new AbortController();
    const tls = this.#trust && {
      secureContext: this.#trust.current,
      rejectUnauthorized: true,
      allowH2: false,
    };
    const client = new Client(`${tls ? 'https' : 'http'}://${address}`, {
      // Each call has a timer of its own, as undici's are only good to half a second.
      connect: { timeout: 0, signal: dialing.signal, lookup: this.#lookup, ...tls },
      headersTimeout: 0,
      bodyTimeout: 0,
      keepAliveTimeout: IDLE_MS,
    });
    const connection = { address, client, dialing };
    this.#all.add(connection);
    client.on('disconnect', () => {
      // One that a call has just taken connects again, as the request has not been written yet.
      const idle = this.#idle.get(address) ?? [];
      const index = idle.indexOf(connection);
      if (index === -1) return;
      idle.splice(index, 1);
      this.discard(connection);
    });
    return connection;
  }
}
