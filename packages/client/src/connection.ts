import {
  ERRORS,
  type ErrorCode,
  HighwaterError,
  messageOf,
  RECORD_BATCHES_TYPE,
  TransactionError,
} from '@highwater/protocol';
import { Agent } from 'undici';
import { checkNumbers } from './checks.ts';
import type { ConnectionOptions } from './connection-options.ts';
import { TlsError } from './errors.ts';
import { originsOf } from './origins.ts';
import { authorizationOf, ConnectFailure, connectorOf } from './security.ts';

export type { ConnectionOptions };

export interface Request {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  /** A string is JSON already, and a buffer is of `RECORD_BATCHES_TYPE`. */
  body?: object | string;
  headers?: Record<string, string>;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** A reply without this field comes from some other kind of server. */
  field?: string;
}

export type RecordOutcome =
  { outcome: 'stored'; offset: number } | { outcome: 'rejected' | 'unknown'; code: ErrorCode };

/** A failed write that says what became of each record. */
export class PartialWriteError extends HighwaterError {
  readonly records: readonly RecordOutcome[];

  constructor(code: ErrorCode, message: string, records: readonly RecordOutcome[]) {
    super(code, message);
    this.records = records;
  }
}

const PROXY_REFUSALS: ReadonlyMap<number, ErrorCode> = new Map([
  [401, 'SASL_AUTHENTICATION_FAILED'],
  [403, 'CLUSTER_AUTHORIZATION_FAILED'],
]);

/** Sends requests to one broker until it fails, and then to the next. */
export class Connection {
  readonly timeoutMs: number;
  /** It follows no redirect, so the password goes only to `#origins`. */
  readonly #agent: Agent;
  readonly #headers: Readonly<Record<string, string>>;
  #origins: readonly string[];

  constructor({ bootstrap, auth, tls, timeoutMs = 60_000, clientId }: ConnectionOptions) {
    this.#origins = originsOf(bootstrap, Boolean(tls));
    checkNumbers(1, { timeoutMs });
    this.#headers = {
      'user-agent': clientId ? `highwater-client ${encodeURIComponent(clientId)}` : 'highwater-client',
      ...(auth !== undefined && { authorization: authorizationOf(auth) }),
    };
    this.#agent = new Agent({ connect: connectorOf(tls) });
    this.timeoutMs = timeoutMs;
  }

  /** Rejects with `NETWORK_EXCEPTION` if a change may have arrived, and leaves it to the caller to repeat. */
  async send<Reply>(request: Request): Promise<Reply> {
    const { method, signal } = request;
    const failures: string[] = [];
    let [isTlsAtFault, wasReached] = [false, false];
    for (const origin of this.#origins) {
      try {
        return (await this.#sendTo(origin, request)) as Reply;
      } catch (error) {
        signal?.throwIfAborted();
        // Even a broker that answers may be the only one that is cut off from the rest.
        if (!(error instanceof HighwaterError) || error.retriable) {
          this.#origins = [...this.#origins.filter((other) => other !== origin), origin];
        }
        if (error instanceof HighwaterError) {
          if (method !== 'GET' || error.code !== 'BROKER_NOT_AVAILABLE') throw error;
        } else if (method !== 'GET' && !(error instanceof ConnectFailure)) {
          throw new HighwaterError(
            'NETWORK_EXCEPTION',
            `${origin} gave no answer (${messageOf(error)}), so the change may or may not have been made.`,
            { cause: error },
          );
        }
        if (error instanceof ConnectFailure) isTlsAtFault ||= error.isLasting;
        else wasReached = true;
        failures.push(`${origin} (${messageOf(error)})`);
      }
    }
    if (isTlsAtFault && !wasReached) throw new TlsError(`Cannot connect with TLS to ${failures.join(', ')}.`);
    throw new HighwaterError('BROKER_NOT_AVAILABLE', `No broker is available at ${failures.join(', ')}.`);
  }

  /** For a broker that answers, and may still be behind the rest. */
  tryAnotherBroker(): void {
    this.#origins = [...this.#origins.slice(1), ...this.#origins.slice(0, 1)];
  }

  async close(): Promise<void> {
    if (!this.#agent.closed) await this.#agent.close();
  }

  async #sendTo(origin: string, request: Request): Promise<unknown> {
    const { method, path, body, field, signal } = request;
    const timeoutMs = Math.max(1, Math.ceil(request.timeoutMs ?? this.timeoutMs));
    const response = await this.#agent.request({
      origin,
      method,
      path,
      signal,
      headersTimeout: timeoutMs,
      bodyTimeout: timeoutMs,
      headers: {
        ...this.#headers,
        ...(body && { 'content-type': body instanceof Buffer ? RECORD_BATCHES_TYPE : 'application/json' }),
        ...request.headers,
      },
      body: typeof body === 'string' || body instanceof Buffer ? body : JSON.stringify(body),
    });
    const { statusCode } = response;
    if (response.headers['content-type'] === RECORD_BATCHES_TYPE)
      return Buffer.from(await response.body.arrayBuffer());
    const text = await response.body.text();
    const reply =
      text && String(response.headers['content-type']).includes('json') ? JSON.parse(text) : undefined;
    if (statusCode < 300 && (field === undefined || reply?.[field] !== undefined)) return reply;
    if (typeof reply?.detail !== 'string') {
      const message = `HTTP ${statusCode}, not from a Highwater broker`;
      // A proxy's refusal lasts, as a broker's does.
      const code = PROXY_REFUSALS.get(statusCode);
      throw code
        ? new HighwaterError(code, `${origin} refused the request (${message}).`)
        : new Error(message);
    }
    if (Array.isArray(reply.records))
      throw new PartialWriteError(knownCode(reply.code), reply.detail, reply.records);
    if (reply.outcome)
      throw new TransactionError({ code: knownCode(reply.code), message: reply.detail }, reply.outcome);
    throw new HighwaterError(knownCode(reply.code), reply.detail);
  }
}

/** A newer broker may have codes that this client lacks. */
export function knownCode(code: string): ErrorCode {
  return Object.hasOwn(ERRORS, code) ? (code as ErrorCode) : 'UNKNOWN_SERVER_ERROR';
}
