import { randomUUID } from 'node:crypto';
import { isIP } from 'node:net';
import type { SecureContext } from 'node:tls';
import { messageOf } from '@highwater/protocol';
import { Redis, type RedisOptions } from 'ioredis';
import type { RedisLocation } from '../store-url.ts';
import { refusesWrites } from './faults.ts';

export type RedisTarget = RedisLocation & { readonly tlsContext?: (() => SecureContext) | undefined };

export type ScriptArgs = readonly (string | number)[];

/** A connection is given up after half of the default lease, so that a renewal can still succeed on a new one. */
const SILENCE_MS = 2000;
const CONNECT_MS = 3000;
const SENTINEL_MS = 1000;

/**
 * A pair of connections to Redis: one runs scripts, and one subscribes to changes. The first fault of either ends
 * both for good, so no command is ever queued or sent twice.
 */
export class RedisLink {
  readonly ready: Promise<void>;
  readonly #commands: Redis;
  readonly #subscriber: Redis;
  readonly #channel: string;
  readonly #onChange: () => void;
  #abandon!: (reason: unknown) => void;
  #fault: unknown;
  #pinging = false;

  /** `onChange` is also called when the link ends. */
  constructor(location: RedisTarget, attempt: number, onChange: () => void) {
    this.#onChange = onChange;
    // Channels are shared by all of a server's databases.
    this.#channel = `highwater:changed:${location.db}`;
    const options = optionsFor(location, attempt);
    // A master that is cut off from the Sentinels does not know that it was replaced, so the client listens to them.
    this.#commands = new Redis({ ...options, failoverDetector: true });
    this.#subscriber = new Redis(options).on('message', onChange);
    for (const client of [this.#commands, this.#subscriber]) {
      client.on('error', (error) => this.end(error));
      client.on('end', () => this.end(new Error('the connection was closed')));
    }
    const timeout = setTimeout(() => this.end(new Error('connect ETIMEDOUT')), CONNECT_MS);
    this.ready = new Promise<void>((resolve, reject) => {
      this.#abandon = reject;
      Promise.all([this.#commands.connect(), this.#subscriber.connect()])
        .then(() => this.#subscriber.subscribe(this.#channel))
        .then(
          () => resolve(),
          (error) => this.end(error),
        );
    }).finally(() => clearTimeout(timeout));
  }

  get ended(): boolean {
    return this.#fault !== undefined;
  }

  async run(script: string, keys: readonly string[], args: ScriptArgs): Promise<unknown> {
    await this.ready;
    try {
      // EVALSHA would have to be sent again after NOSCRIPT, behind later calls.
      // The arguments go as one array, since a snapshot declares more keys than a function can take.
      return await this.#commands.call('EVAL', [
        script,
        keys.length,
        ...keys,
        this.#channel,
        randomUUID(),
        ...args,
      ]);
    } catch (error) {
      // A refused write leaves the link sound, and ending it would fail the read that shares it. NOREPLICAS is the
      // exception, because a master that has lost its replicas may have been replaced.
      if (refusesWrites(error) && !messageOf(error).startsWith('NOREPLICAS')) throw error;
      // The next link asks the Sentinels, or DNS, where the master is now.
      this.end(error);
      throw this.#fault;
    }
  }

  /** Pings over the subscriber's connection, which sends nothing else and so would never notice that it was cut off. */
  probe(): void {
    if (this.#pinging || this.#subscriber.status !== 'ready') return;
    this.#pinging = true;
    this.#subscriber.ping().then(
      () => {
        this.#pinging = false;
      },
      (error) => {
        // A Redis that cannot save refuses PING too, which is still an answer.
        if (refusesWrites(error)) this.#pinging = false;
        else this.end(error);
      },
    );
  }

  end(reason: unknown): void {
    if (this.ended) return;
    this.#fault = reason;
    this.#abandon(reason);
    for (const client of [this.#commands, this.#subscriber]) {
      // ioredis listens for only one error, and a TLS socket that is cut off can raise another.
      client.stream?.on('error', () => {});
      if (client.status !== 'end') client.disconnect();
    }
    this.#onChange();
  }
}

function optionsFor(location: RedisTarget, attempt: number) {
  const common = {
    username: location.username,
    password: location.password,
    db: location.db,
    protocol: 2,
    lazyConnect: true,
    retryStrategy: null,
    enableOfflineQueue: false,
    enableReadyCheck: false,
    maintNotifications: 'disabled',
    disableClientInfo: true,
    connectionName: 'highwater',
    socketTimeout: SILENCE_MS,
    disconnectTimeout: 0,
  } satisfies RedisOptions;
  const tls = location.tls ? { secureContext: location.tlsContext?.(), rejectUnauthorized: true } : undefined;
  if (location.kind === 'redis') {
    const { host } = location.server;
    return {
      ...common,
      ...location.server,
      tls: tls && { ...tls, servername: isIP(host) ? undefined : host },
    };
  }
  // Each attempt starts at another Sentinel, so that silent ones cannot use up the time every time.
  const first = attempt % location.sentinels.length;
  return {
    ...common,
    sentinels: [...location.sentinels.slice(first), ...location.sentinels.slice(0, first)],
    name: location.masterName,
    tls,
    sentinelTLS: tls,
    enableTLSForSentinelMode: location.tls,
    sentinelPassword: location.sentinelPassword,
    sentinelRetryStrategy: () => null,
    sentinelReconnectStrategy: () => SENTINEL_MS,
    sentinelCommandTimeout: SENTINEL_MS,
  };
}
