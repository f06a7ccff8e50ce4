import { ERRORS, type ErrorCode, HighwaterError, messageOf } from '@highwater/protocol';
import { Agent } from 'undici';

export interface ConnectionOptions {
  /** Any of the brokers, as `host:port` or a URL: a list, or one string with commas between them. */
  bootstrap: string | readonly string[];
  /** How long one broker may take to answer. Default: 60,000. */
  timeoutMs?: number;
}

interface Request {
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  path: string;
  body?: object;
  /** A reply without this field comes from some other kind of server. */
  field?: string;
}

const CONNECT_TIMEOUT_MS = 3_000;

/** Sends requests to whichever broker is up, and stays with the last one that answered. */
export class Connection {
  readonly #agent: Agent;
  #origins: readonly string[];

  constructor({ bootstrap, timeoutMs = 60_000 }: ConnectionOptions) {
    const addresses = [bootstrap]
      .flat()
      .join(',')
      .split(/[,\s]+/)
      .filter(Boolean);
    if (addresses.length === 0) {
      throw new HighwaterError('INVALID_CONFIG', 'Give the address of a broker, such as localhost:9092.');
    }
    this.#origins = addresses.map(originOf);
    this.#agent = new Agent({
      connectTimeout: CONNECT_TIMEOUT_MS,
      headersTimeout: timeoutMs,
      bodyTimeout: timeoutMs,
    });
  }

  async send<Reply>(request: Request): Promise<Reply> {
    const { method } = request;
    const failures: string[] = [];
    for (const origin of this.#origins) {
      try {
        const reply = await this.#sendTo(origin, request);
        this.#origins = [origin, ...this.#origins.filter((other) => other !== origin)];
        return reply as Reply;
      } catch (error) {
        if (error instanceof HighwaterError) {
          if (method !== 'GET' || error.code !== 'BROKER_NOT_AVAILABLE') throw error;
        } else if (method !== 'GET' && !failedToConnect(error)) {
          // A change that may have arrived is not sent again: the repeat would report a false conflict.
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

  close(): Promise<void> {
    return this.#agent.close();
  }

  async #sendTo(origin: string, { method, path, body, field }: Request): Promise<unknown> {
    const response = await this.#agent.request({
      origin,
      method,
      path,
      ...(body && { headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) }),
    });
    const { statusCode } = response;
    const text = await response.body.text();
    const reply =
      text && String(response.headers['content-type']).includes('json') ? JSON.parse(text) : undefined;
    if (statusCode < 300 && (field === undefined || reply?.[field] !== undefined)) return reply;
    if (typeof reply?.detail !== 'string') throw new Error(`HTTP ${statusCode}, not from a Highwater broker`);
    const code: ErrorCode = Object.hasOwn(ERRORS, reply.code) ? reply.code : 'UNKNOWN_SERVER_ERROR';
    throw new HighwaterError(code, reply.detail);
  }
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
