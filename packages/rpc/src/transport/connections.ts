import { lookup } from 'node:dns';
import type { OnReadOpts, Socket } from 'node:net';
import type { SecureContext } from 'node:tls';
// These are inner files of undici, whose version is pinned. Its public entry point also loads fetch, WebSocket, the
// cache and the mocks: unbundled, that takes 64 ms and 17 MB in each process, against 16 ms and 7 MB for these two.
import buildConnector from 'undici/lib/core/connect.js';
import Client from 'undici/lib/dispatcher/client.js';
import type { Carrier } from './carrier.ts';
import { CHANNEL_PROTOCOL } from './channel-message.ts';
import type { ChannelListener } from './contract.ts';
import { FRAME_TYPE, JOIN_BYTES, PATH_PREFIX, SECRET_HEADER } from './frame.ts';
import { callFailed } from './outgoing-call.ts';
import { SharedConnection } from './shared-connection.ts';
import { shareLookups } from './shared-lookup.ts';
import { SocketChannel } from './socket-channel.ts';

/** Only the caller closes an idle connection, so the server never closes one while a request is on its way. */
const IDLE_MS = 60_000;

/**
 * This many concurrent calls to a peer get a connection each, which is fastest. Further calls share one connection.
 */
const MAX_POOLED = 4;

/**
 * The most connections from one service to another: the pool, the shared connection and the replica fetch's
 * channel.
 */
export const MAX_CONNECTIONS_PER_PEER = MAX_POOLED + 2;

interface Connection {
  readonly client: Client;
  /** Aborts a pending connect or an upgraded connection. Destroying the client does neither. */
  readonly dialing: AbortController;
  socket?: Socket | null;
}

/** Keep-alive connections to one peer, each with one call at a time. */
interface Pool {
  readonly address: string;
  readonly idle: Connection[];
  size: number;
}

/**
 * A service's connections to its peers. Their number does not grow with the number of calls. Unlike undici's
 * `Pool`, this never queues a call behind a long poll, and lets a call abandon a connection that is still being
 * opened.
 */
export class Connections {
  readonly #all = new Set<Connection>();
  readonly #lookup = shareLookups(lookup);
  readonly #pools = new Map<string, Pool>();
  readonly #shared = new Map<string, SharedConnection>();
  readonly #trust: { readonly current: SecureContext } | undefined;

  /** If `trust` is given, every connection uses TLS. */
  constructor(trust?: { readonly current: SecureContext }) {
    this.#trust = trust;
  }

  /**
   * Returns a carrier for one call: a pooled connection if one is free or can be added, or else the shared
   * connection.
   */
  take(address: string): Carrier {
    const pool = this.#pools.get(address) ?? { address, idle: [], size: 0 };
    if (pool.idle.length === 0 && pool.size >= MAX_POOLED) return this.#sharedWith(address).carrier();
    const connection = pool.idle.pop() ?? this.#addTo(pool);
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

  openChannel(
    address: string,
    name: string,
    credential: string,
    listener: ChannelListener<object>,
  ): SocketChannel {
    const channel = new SocketChannel({
      onMessage: (message, payload) => listener.onMessage(message, payload),
      onClose: (cause) => {
        this.#destroy(connection);
        listener.onClose(cause);
      },
    });
    // With `onread` a socket reads into the channel's buffer, where it would otherwise allocate one for each read.
    const connection: Connection = this.#open(address, {
      buffer: () => channel.space(),
      callback(sizeBytes, bytes): boolean {
        if (channel.isAttached) channel.receive(sizeBytes);
        // A socket with `onread` emits no data, so the response to the upgrade is pushed to undici by hand.
        else connection.socket?.push(Buffer.from(bytes.subarray(0, sizeBytes)));
        return true;
      },
    });
    const fail = (reason: string, cause?: Error): void =>
      channel.close(callFailed('dropped', name, address, reason, { cause }));
    const headers = [SECRET_HEADER, credential];
    connection.client.dispatch(
      { method: 'GET', path: PATH_PREFIX + name, headers, upgrade: CHANNEL_PROTOCOL },
      {
        onRequestStart(): void {},
        onRequestUpgrade: (_controller, _status, _headers, socket) => channel.attach(socket),
        onResponseStart: (_controller, status) => fail(`the service answered with HTTP ${status}`),
        onResponseError: (_controller, cause) => fail(cause.message, cause),
      },
    );
    return channel;
  }

  /** Destroys every connection. Calls in progress fail, and channels close. */
  discardAll(): void {
    this.#pools.clear();
    this.#shared.clear();
    for (const connection of this.#all) this.#destroy(connection);
  }

  #addTo(pool: Pool): Connection {
    const connection = this.#open(pool.address);
    this.#pools.set(pool.address, pool);
    pool.size++;
    connection.client.on('disconnect', () => {
      // A connection that a call has just taken reconnects by itself, as the request has not been written yet.
      const index = pool.idle.indexOf(connection);
      if (index === -1) return;
      pool.idle.splice(index, 1);
      this.#removeFrom(pool, connection);
    });
    return connection;
  }

  #removeFrom(pool: Pool, connection: Connection): void {
    if (--pool.size === 0) this.#pools.delete(pool.address);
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

  #open(address: string, onread?: OnReadOpts): Connection {
    const dialing = new AbortController();
    const tls = this.#trust && {
      secureContext: this.#trust.current,
      rejectUnauthorized: true,
      allowH2: false,
    };
    // undici's timeouts are off, as they are accurate only to half a second. Each call has a timer of its own.
    const options = { timeout: 0, signal: dialing.signal, lookup: this.#lookup, onread, ...tls };
    const connect = buildConnector(options);
    const client = new Client(`${tls ? 'https' : 'http'}://${address}`, {
      connect: (target, done) =>
        connect(target, (...outcome) => {
          connection.socket = outcome[1];
          done(...outcome);
        }),
      headersTimeout: 0,
      bodyTimeout: 0,
      keepAliveTimeout: IDLE_MS,
    });
    const connection: Connection = { client, dialing };
    this.#all.add(connection);
    return connection;
  }
}
