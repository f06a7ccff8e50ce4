import {
  HighwaterError,
  MIN_GZIP_BYTES,
  messageOf,
  RECORD_BATCHES_TYPE,
  TRACE_RECORDS_HEADER,
} from '@highwater/protocol/portable';
import { platform } from '#platform';
import { checkChoice, checkNumbers, invalidConfig, misuse } from './checks.ts';
import type { ConnectionOptions, Credentials } from './connection-options.ts';
import { TlsError } from './errors.ts';
import { stringifyJson } from './json.ts';
import { AUTH_OPTIONS, checkOptionNames } from './option-names.ts';
import { originsOf } from './origins.ts';
import { ConnectFailure, type HttpRequest, type Transport } from './platform/platform.ts';
import { errorOf } from './refusals.ts';
import { outsideTraces } from './tracing/context.ts';

export interface Request {
  method: HttpRequest['method'];
  path: string;
  /** An object is turned into JSON. A string is JSON already, and a buffer is of `RECORD_BATCHES_TYPE`. */
  body?: object | string;
  headers?: Record<string, string>;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** A field that the reply must have. A reply without it comes from a server that is not a broker. */
  field?: string;
}

/** A request's body as it is sent, and the headers that describe it. */
interface Content {
  readonly body: HttpRequest['body'];
  readonly headers?: Record<string, string>;
}

/** One request holds the records of many traces, so the broker must not give them the request's own. */
const WRITE_HEADERS = { [TRACE_RECORDS_HEADER]: 'false' };
const WRITE_PATH = /^\/v1\/(transactions|topics\/[^?]+\/records)($|\?)/;

/**
 * Sends requests to one of the bootstrap brokers until that broker fails, and then to the next. Any broker answers for
 * the whole cluster, so the client needs no map of leaders as Kafka's clients do.
 */
export class Connection {
  readonly timeoutMs: number;
  /** The transport follows no redirect, so the password goes only to `#origins`. */
  readonly #transport: Transport;
  readonly #compresses: boolean;
  readonly #headers: Readonly<Record<string, string>>;
  #origins: readonly string[];

  constructor({
    bootstrap,
    auth,
    tls = false,
    compression = 'none',
    timeoutMs = 60_000,
    clientId,
  }: ConnectionOptions) {
    this.#origins = originsOf(bootstrap, Boolean(tls));
    checkNumbers(1, { timeoutMs });
    checkChoice('compression', compression, ['gzip', 'none']);
    this.#compresses = compression === 'gzip';
    this.#headers = {
      'user-agent': clientId ? `highwater-client ${encodeURIComponent(clientId)}` : 'highwater-client',
      ...(auth !== undefined && { authorization: authorizationOf(auth) }),
      ...(this.#compresses && { 'accept-encoding': 'gzip' }),
    };
    this.#transport = platform.openTransport(tls);
    this.timeoutMs = timeoutMs;
  }

  /**
   * Tries each broker at most once. A change that may have arrived is not sent again: the call rejects with
   * `NETWORK_EXCEPTION`, and the caller decides whether a repeat is safe. The request belongs to no trace, since
   * most serve many calls.
   */
  send<Reply>(request: Request): Promise<Reply> {
    return outsideTraces(() => this.sendInTrace<Reply>(request));
  }

  /** Like `send`, for a request that serves only its caller, and so belongs to the caller's trace. */
  async sendInTrace<Reply>(request: Request): Promise<Reply> {
    const { method, signal } = request;
    const plain = contentOf(request.body);
    const content = this.#compresses ? await gzipped(plain) : plain;
    const failures: string[] = [];
    let [isTlsAtFault, wasReached] = [false, false];
    for (const origin of this.#origins) {
      try {
        return (await this.#sendTo(origin, request, content)) as Reply;
      } catch (error) {
        signal?.throwIfAborted();
        // A broker that gives a retriable error goes last too, since it may be the only one that is cut off from the
        // rest.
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

  /** Moves on from a broker that answers, but whose metadata may be behind that of the rest. */
  tryAnotherBroker(): void {
    this.#origins = [...this.#origins.slice(1), ...this.#origins.slice(0, 1)];
  }

  close(): Promise<void> {
    return this.#transport.close();
  }

  async #sendTo(origin: string, request: Request, content: Content): Promise<unknown> {
    const { method, path, field, signal } = request;
    const timeoutMs = Math.max(1, Math.ceil(request.timeoutMs ?? this.timeoutMs));
    const isWrite = method === 'POST' && WRITE_PATH.test(path);
    const { status, contentType, body } = await this.#transport.send({
      origin,
      method,
      path,
      signal,
      timeoutMs,
      headers: { ...this.#headers, ...content.headers, ...(isWrite && WRITE_HEADERS), ...request.headers },
      body: content.body,
    });
    if (contentType === RECORD_BATCHES_TYPE) return body;
    const reply = body.length > 0 && contentType.includes('json') ? JSON.parse(body.toString()) : undefined;
    if (status >= 200 && status < 300 && (field === undefined || reply?.[field] !== undefined)) return reply;
    throw errorOf(origin, status, reply, typeof request.body === 'object');
  }
}

function contentOf(body: Request['body']): Content {
  if (body === undefined) return { body };
  if (body instanceof Buffer) return { body, headers: { 'content-type': RECORD_BATCHES_TYPE } };
  try {
    const json = typeof body === 'string' ? body : stringifyJson(body);
    return { body: json, headers: { 'content-type': 'application/json' } };
  } catch (error) {
    throw misuse(`The request cannot be sent. ${messageOf(error)}`);
  }
}

async function gzipped(content: Content): Promise<Content> {
  const { body, headers } = content;
  if (body === undefined || body.length < MIN_GZIP_BYTES) return content;
  const bytes = typeof body === 'string' ? Buffer.from(body) : body;
  const compressed = await platform.gzip(bytes);
  if (compressed.length >= bytes.length) return content;
  return { body: compressed, headers: { ...headers, 'content-encoding': 'gzip' } };
}

/** Returns the value of the `Authorization` header. No error message quotes the name or the password. */
function authorizationOf(auth: Credentials): string {
  checkOptionNames('auth', auth, AUTH_OPTIONS);
  const { username, password } = auth;
  for (const [name, value] of Object.entries({ username, password })) {
    if (typeof value !== 'string' || value === '')
      throw invalidConfig(`auth.${name} must be text, and not empty.`);
  }
  if (username.includes(':')) throw invalidConfig('auth.username cannot hold a colon.');
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}
