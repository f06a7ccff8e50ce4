import { ERRORS, type ErrorCode, HighwaterError, messageOf, TransactionError } from '@highwater/protocol';
import { Agent } from 'undici';
import { checkNumbers } from './checks.ts';

export interface ConnectionOptions {
  /** Any of the brokers, as `host:port` or a URL: a list, or one string with commas between them. */
  bootstrap: string | readonly string[];
  /** How long one broker may take to answer. Default: 60,000. */
  timeoutMs?: number;
  /** Names this client in its requests' `User-Agent`, and in a group's description. */
  clientId?: string;
}

export interface Request {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  /** A string is JSON already. */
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

const CONNECT_TIMEOUT_MS = 3_000;

/** Sends requests to one broker until it fails, and then to the next. */
export class Connection {
  readonly timeoutMs: number;
  readonly #agent = new Agent({ connectTimeout: CONNECT_TIMEOUT_MS });
  readonly #userAgent: string;
  #origins: readonly string[];

  constructor({ bootstrap, timeoutMs = 60_000, clientId }: ConnectionOptions) {
    const addresses = [bootstrap]
      .flat()
      .join(',')
      .split(/[,\s]+/)
      .filter(Boolean);
    if (addresses.length === 0) {
      throw new HighwaterError('INVALID_CONFIG', 'Give the address of a broker, such as localhost:9092.');
    }
    checkNumbers(1, { timeoutMs });
    this.#origins = addresses.map(originOf);
    this.#userAgent = clientId ? `highwater-client ${encodeURIComponent(clientId)}` : 'highwater-client';
    this.timeoutMs = timeoutMs;
  }

  /** Rejects with `NETWORK_EXCEPTION` if a change may have arrived, and leaves it to the caller to repeat. */
  async send<Reply>(request: Request): Promise<Reply> {
    const { method, signal } = request;
    const failures: string[] = [];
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
        } else if (method !== 'GET' && !failedToConnect(error)) {
          throw new HighwaterError(
            'NETWORK_EXCEPTION',
            `${origin} gave no answer (${reasonOf(error)}), so the change may or may not have been made.`,
            { cause: error },
          );
        }
        failures.push(`${origin} (${reasonOf(error)})`);
      }
    }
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
        'user-agent': this.#userAgent,
        ...(body && { 'content-type': 'application/json' }),
        ...request.headers,
      },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    const { statusCode } = response;
    const text = await response.body.text();
    const reply =
      text && String(response.headers['content-type']).includes('json') ? JSON.parse(text) : undefined;
    if (statusCode < 300 && (field === undefined || reply?.[field] !== undefined)) return reply;
    if (typeof reply?.detail !== 'string') throw new Error(`HTTP ${statusCode}, not from a Highwater broker`);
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

function originOf(address: string): string {
  // Kafka's tools take a listener's name in front of the address.
  const url = /:\d+$/.test(address) ? address.replace(/^(PLAINTEXT:\/\/|(?!.*\/))/i, 'http://') : address;
  if (/^https?:\/\//i.test(url) && URL.canParse(url) && new URL(url).pathname === '/')
    return new URL(url).origin;
  throw new HighwaterError(
    'INVALID_CONFIG',
    `${JSON.stringify(address)} is not a broker's address. Use host:port, such as localhost:9092.`,
  );
}

function failedToConnect(error: unknown): boolean {
  // A name with several addresses fails once for each.
  if (error instanceof AggregateError) return error.errors.every(failedToConnect);
  const { code, syscall } = error as NodeJS.ErrnoException;
  return syscall === 'connect' || syscall === 'getaddrinfo' || code === 'UND_ERR_CONNECT_TIMEOUT';
}

function reasonOf(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error);
}
