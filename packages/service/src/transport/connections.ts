import { lookup } from 'node:dns';
import type { SecureContext } from 'node:tls';
import { Client } from 'undici';
import type { Carrier } from './carrier.ts';
import type { Route } from './contract.ts';
import { FRAME_TYPE, JOIN_BYTES, PATH_PREFIX, SECRET_HEADER } from './frame.ts';
import { SharedConnection } from './shared-connection.ts';
import { shareLookups } from './shared-lookup.ts';

/** Only the caller closes an idle connection, so no request can cross a close on its way. */
const IDLE_MS = 60_000;

/** This many calls to a peer have a connection each, which is fastest. Any further ones share one. */
const MAX_POOLED = 4;

/** What one service holds open to another at most: the pool, the shared connection, and the replica fetch. */
export const MAX_CONNECTIONS_PER_PEER = MAX_POOLED + 2;

interface Connection {
  readonly client: Client;
  /** Ends an attempt to connect, which destroying the client does not. */
  readonly dialing: AbortController;
}

/** Keep-alive connections to one peer, each with one call at a time. */
interface Pool {
  readonly key: string;
  readonly idle: Connection[];
  size: number;
}

/**
 * A service's connections to others, whose number does not grow with the number of calls. Unlike undici's pool
 * it never makes a call wait for a long poll, and lets a call give up a connection that is still being made.
 */
export class Connections {
  readonly #all = new Set<Connection>();
  readonly #lookup = shareLookups(lookup);
  readonly #pools = new Map<string, Pool>();
  readonly #shared = new Map<string, SharedConnection>();
  readonly #trust: { readonly current: SecureContext } | undefined;

  /** With `trust`, every connection has TLS. */
  constructor(trust?: { readonly current: SecureContext }) {
    this.#trust = trust;
  }

  take(
    address: string,
    { name, hasOwnConnection }: Pick<Route<object, object>, 'name' | 'hasOwnConnection'>,
  ): Carrier {
    const key = hasOwnConnection ? `${address} ${name}` : address;
    const pool = this.#pools.get(key) ?? { key, idle: [], size: 0 };
    if (pool.idle.length === 0 && pool.size >= MAX_POOLED) return this.#sharedWith(address).carrier();
    const connection = pool.idle.pop() ?? this.#addTo(pool, address);
    return {
      send(name, { parts, sizeBytes }, credential, listener): void {
        const headers = [
          'content-type',
          FRAME_TYPE,
          'content-length',
          `${sizeBytes}`,
          SECRET_HEADER,
          credential,
        ];
        // undici documents any iterable as a body, although its types leave that out.
        const body = (
          parts.length === 1 ? parts[0] : sizeBytes > JOIN_BYTES ? parts : Buffer.concat(parts)
        ) as Buffer;
        connection.client.dispatch({ method: 'POST', path: PATH_PREFIX + name, headers, body }, listener);
      },
      release: () => void pool.idle.push(connection),
      discard: () => this.#removeFrom(pool, connection),
    };
  }

  /** The calls in progress fail. */
  discardAll(): void {
    this.#pools.clear();
    this.#shared.clear();
    for (const connection of this.#all) this.#destroy(connection);
  }

  #addTo(pool: Pool, address: string): Connection {
    const connection = this.#open(address);
    this.#pools.set(pool.key, pool);
    pool.size++;
    connection.client.on('disconnect', () => {
      // One that a call has just taken connects again, as the request has not been written yet.
      const index = pool.idle.indexOf(connection);
      if (index === -1) return;
      pool.idle.splice(index, 1);
      this.#removeFrom(pool, connection);
    });
    return connection;
  }

  #removeFrom(pool: Pool, connection: Connection): void {
    if (--pool.size === 0) this.#pools.delete(pool.key);
    this.#destroy(connection);
  }

  #sharedWith(address: string): SharedConnection {
    const existing = this.#shared.get(address);
    if (existing?.isOpen) return existing;
    const connection = this.#open(address);
    const shared = new SharedConnection(connection.client, () => {
      if (this.#shared.get(address) === shared) this.#shared.delete(address);
      this.#destroy(connection);
    });
    this.#shared.set(address, shared);
    return shared;
  }

  #destroy(connection: Connection): void {
    if (!this.#all.delete(connection)) return;
    void connection.client.destroy();
    connection.dialing.abort();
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
    const connection = { client, dialing };
    this.#all.add(connection);
    return connection;
  }
}
