import type { Socket } from 'node:net';
import {
  ApiVersions,
  decodeRequest,
  decodeRequestHeader,
  encodeApiVersionsRefusal,
  encodeResponse,
  KafkaWireError,
  LENGTH_PREFIX_BYTES,
  type RequestHeader,
  type ResponseOf,
  SaslAuthenticate,
  supportsVersion,
} from '@highwater/protocol/kafka';
import { hostOf } from '../../access/access-control.ts';
import type { RequestMemory } from '../../memory/request-memory.ts';
import { SWEEP_MS } from '../../memory/stalls.ts';
import { Login } from '../access/login.ts';
import { CommitOrder } from '../groups/commit-order.ts';
import {
  type Answer,
  type FrontContext,
  HANG_UP,
  type Handler,
  LateReply,
  NO_REPLY,
  type RequestContext,
} from '../handler.ts';
import { SeenTransactions } from '../transactions/seen-transactions.ts';
import type { BufferPool } from './buffer-pool.ts';
import { FetchMemory } from './fetch-memory.ts';
import { Inbox } from './inbox.ts';
import {
  ALLOWANCE_BYTES,
  GOODBYE_MS,
  LOGIN_TIMEOUT_MS,
  MAX_IN_FLIGHT,
  MAX_LOGIN_FRAME_BYTES,
  MIN_REQUEST_COST_MS,
  TIME_SLICE_MS,
} from './limits.ts';
import { Outbox } from './outbox.ts';
import type { ReplyMemory } from './reply-memory.ts';

/** What all connections share. */
export interface ConnectionContext {
  readonly context: FrontContext;
  readonly requests: RequestMemory;
  readonly replies: ReplyMemory;
  readonly buffers: BufferPool;
  /**
   * These log why a client was cut off. Each has its own rate limit, so that faulty senders do not hide stalled
   * readers.
   */
  readonly warnOfRequests: (fields: object) => void;
  readonly warnOfReplies: (fields: object) => void;
}

/** A request that has been started, and its reply once there is one. */
interface Exchange {
  readonly header: RequestHeader;
  readonly handler: Handler;
  readonly requestBytes: number;
  readonly startedMs: number;
  hasFailed: boolean;
  reply: readonly Buffer[] | undefined;
}

const NOTHING: readonly Buffer[] = [];
/** After SaslHandshake version 0, SASL messages have no request header. This header stands in for it. */
const BARE: RequestHeader = { apiKey: SaslAuthenticate.key, apiVersion: 0, correlationId: 0, clientId: null };

/**
 * One client's connection. Its requests are started one at a time and answered in order, as in Kafka's
 * `SocketServer`.
 */
export class Connection {
  readonly #socket: Socket;
  readonly #shared: ConnectionContext;
  readonly #inbox: Inbox;
  readonly #outbox: Outbox;
  readonly #fetchMemory: FetchMemory;
  readonly #abort = new AbortController();
  readonly #inFlight: Exchange[] = [];
  #context: RequestContext;
  /** The request whose handler has not returned yet. */
  #working: Exchange | undefined;
  /** How much of its time slice the connection has used since it last let the others go first. */
  #sliceMs = 0;
  #clientEnded = false;
  #closing = false;
  #idleMs = 0;
  #goodbyeMs = 0;
  #beforeLoginMs = 0;

  constructor(socket: Socket, listenerName: string, shared: ConnectionContext) {
    const { config, clock, access } = shared.context;
    const clientHost = hostOf(socket);
    const login = new Login(access, config, listenerName, clientHost);
    this.#socket = socket;
    this.#shared = shared;
    this.#inbox = new Inbox(
      socket,
      shared.requests,
      login.state === 'known' ? config['socket.request.max.bytes'] : MAX_LOGIN_FRAME_BYTES,
    );
    this.#outbox = new Outbox(socket, shared.replies.share, this.#advance);
    this.#fetchMemory = new FetchMemory(shared.replies, shared.buffers, clock, this.#abort.signal);
    this.#context = {
      ...shared.context,
      listenerName,
      clientHost,
      login,
      clientId: '',
      version: 0,
      signal: this.#abort.signal,
      replyMemory: this.#fetchMemory,
      commitOrder: new CommitOrder(shared.context.random),
      seenTransactions: new SeenTransactions(clock),
    };
    socket.on('data', (chunk: Buffer) => this.#receive(chunk));
    // Requests that arrived before the client left are still handled, since with acks=0 it does not wait.
    socket.on('end', () => {
      this.#clientEnded = true;
      this.#abort.abort();
      this.#advance();
    });
    socket.on('error', () => {});
    socket.on('close', () => {
      this.close();
      this.#outbox.discard();
      shared.context.shareSessions.onDisconnect(this.#abort.signal);
    });
  }

  /** Starts nothing more, ends waits, and hangs up once all that was started is answered. */
  close(): void {
    if (this.#closing) return;
    this.#closing = true;
    this.#shared.replies.requests.delete(this.#advance);
    this.#inbox.close();
    this.#abort.abort();
    this.#endIfDone();
  }

  /** Cuts off a client that has stalled, has not logged in or has been idle for too long. */
  sweep(): void {
    const { requests, replies, context } = this.#shared;
    const inbox = this.#inbox;
    const outbox = this.#outbox;
    const isAnswered = this.#inFlight.length === 0;
    const timeoutMs = context.config['request.timeout.ms'];
    const holdsScarceMemory = inbox.exceedsAllowance && !requests.kafka.hasRoom(1);
    // A request that waits or works for long keeps the memory from others just as a half-sent one does.
    if (inbox.awaitsClient || (holdsScarceMemory && this.#working)) inbox.progress.noteSweep();
    if (outbox.heldBytes > 0) outbox.progress.noteSweep();
    if (isAnswered) this.#idleMs += SWEEP_MS;
    if (this.#closing && isAnswered) this.#goodbyeMs += SWEEP_MS;
    if (this.#context.login.state !== 'known') this.#beforeLoginMs += SWEEP_MS;

    if (this.#beforeLoginMs > LOGIN_TIMEOUT_MS) this.#cutOff('It did not log in.');
    else if (inbox.progress.hasStalled(holdsScarceMemory, timeoutMs))
      this.#cutOff(
        this.#working
          ? 'Its request holds too much memory for too long.'
          : 'It stopped in the middle of a request.',
      );
    else if (outbox.progress.hasStalled(holdsScarceMemory || !replies.largeFetches.hasRoom(1), timeoutMs))
      this.#cutOff('It does not read its replies.', this.#shared.warnOfReplies);
    else if (this.#goodbyeMs > GOODBYE_MS) this.#socket.destroy();
    else if (this.#idleMs > context.config['connections.max.idle.ms']) this.close();
  }

  #receive(chunk: Buffer): void {
    this.#idleMs = 0;
    try {
      this.#inbox.receive(chunk);
    } catch (error) {
      this.#fail(error);
    }
    this.#advance();
  }

  /** Starts every request that may start now. It is called after each event that could let one start. */
  readonly #advance = (): void => {
    if (this.#inFlight.length === 0 && this.#outbox.heldBytes === 0) this.#fetchMemory.recycle();
    try {
      for (let frame = this.#inbox.peek(); frame && this.#mayStart(frame); frame = this.#inbox.peek())
        this.#start(frame);
    } catch (error) {
      this.#fail(error);
    }
    if (this.#clientEnded && !this.#inbox.peek()) this.close();
    this.#inbox.regulate();
    this.#endIfDone();
  };

  #mayStart(frame: Buffer): boolean {
    const { replies, context } = this.#shared;
    if (this.#working || this.#sliceMs >= TIME_SLICE_MS || this.#outbox.heldBytes > ALLOWANCE_BYTES)
      return false;
    if (!replies.requests.hasRoom(1)) {
      replies.requests.add(this.#advance);
      return false;
    }
    if (this.#inFlight.length === 0) return true;
    const handler = frame.length >= 2 ? context.handlers.get(frame.readInt16BE()) : undefined;
    return handler?.pipelined === true && this.#inFlight.length < MAX_IN_FLIGHT;
  }

  #start(frame: Buffer): void {
    const { context } = this.#shared;
    const startedMs = context.clock.monotonicMs();
    const { login } = this.#context;
    const header = login.expectsBareMessage ? BARE : decodeRequestHeader(frame);
    login.admit(header.apiKey);
    const handler = context.handlers.get(header.apiKey);
    if (!handler) throw new KafkaWireError(`The API with key ${header.apiKey} is not supported.`);
    const isTooNew = header.apiKey === ApiVersions.key && !supportsVersion(ApiVersions, header.apiVersion);
    const request = header === BARE ? { authBytes: frame } : !isTooNew && decodeRequest(handler.api, frame);
    const exchange: Exchange = {
      header,
      handler,
      requestBytes: this.#inbox.start(frame),
      startedMs,
      hasFailed: false,
      reply: undefined,
    };
    this.#inFlight.push(exchange);
    if (request) this.#handle(exchange, request);
    else this.#finish(exchange, encodeApiVersionsRefusal(header.correlationId));
    this.#sliceMs += Math.max(MIN_REQUEST_COST_MS, context.clock.monotonicMs() - startedMs);
    if (this.#sliceMs >= TIME_SLICE_MS) context.clock.defer(this.#startTimeSlice);
  }

  readonly #startTimeSlice = (): void => {
    this.#sliceMs = 0;
    this.#advance();
  };

  #handle(exchange: Exchange, request: Record<string, unknown>): void {
    const context = this.#contextFor(exchange.header);
    this.#working = exchange;
    this.#fetchMemory.abandonBuffers();
    try {
      const answer = exchange.handler.handle(request, context);
      if (answer instanceof Promise) this.#await(exchange, answer);
      else this.#onAnswer(exchange, answer);
    } catch (error) {
      this.#abandon(exchange, error);
    }
  }

  /** Copying the context is slow beside a small request, so it is reused while the version and client id repeat. */
  #contextFor({ apiVersion: version, clientId }: RequestHeader): RequestContext {
    if (this.#context.version !== version || this.#context.clientId !== (clientId ?? ''))
      this.#context = { ...this.#context, version, clientId: clientId ?? '' };
    return this.#context;
  }

  #await(exchange: Exchange, answer: Promise<Answer>): void {
    answer.then(
      (settled) => {
        this.#onAnswer(exchange, settled);
        this.#advance();
      },
      (error: unknown) => {
        this.#abandon(exchange, error);
        this.#advance();
      },
    );
  }

  #onAnswer(exchange: Exchange, answer: Answer): void {
    if (this.#working === exchange) {
      this.#working = undefined;
      this.#fetchMemory.release();
    }
    if (answer instanceof LateReply) this.#await(exchange, answer.body);
    else if (answer === NO_REPLY) this.#finish(exchange, NOTHING);
    else if (answer === HANG_UP) {
      // Later requests are dropped, since the client would take a later reply for the missing one.
      for (const later of this.#inFlight.splice(this.#inFlight.indexOf(exchange) + 1))
        this.#inbox.release(later.requestBytes);
      this.#finish(exchange, NOTHING);
      this.close();
    } else {
      try {
        const { handler, header } = exchange;
        exchange.hasFailed = handler.hasFailed?.(answer as never) ?? false;
        this.#finish(
          exchange,
          header === BARE
            ? encodeBare(answer as never)
            : encodeResponse(handler.api, header, answer as never),
        );
        this.#followLogin();
      } catch (error) {
        this.#abandon(exchange, error);
      }
    }
  }

  #followLogin(): void {
    const { login, config } = this.#context;
    if (login.state === 'failed') this.close();
    else if (login.state === 'known') this.#inbox.limitFrames(config['socket.request.max.bytes']);
  }

  #finish(exchange: Exchange, reply: readonly Buffer[]): void {
    const { broker, clock } = this.#shared.context;
    const { handler, startedMs, hasFailed } = exchange;
    broker.monitoring.noteRequest('kafka', handler.api.name, clock.monotonicMs() - startedMs, hasFailed);
    exchange.reply = reply;
    this.#idleMs = 0;
    this.#inbox.progress.restart();
    for (let first = this.#inFlight[0]; first?.reply; first = this.#inFlight[0]) {
      this.#inFlight.shift();
      if (first.reply !== NOTHING) this.#outbox.send(first.reply);
      this.#inbox.release(first.requestBytes);
    }
  }

  #abandon(exchange: Exchange, error: unknown): void {
    const { handler, header } = exchange;
    exchange.hasFailed = true;
    const fields = { err: error, api: handler.api.name, version: header.apiVersion };
    this.#shared.context.logger.error(fields, 'A Kafka request failed');
    if (this.#inFlight.includes(exchange)) this.#onAnswer(exchange, HANG_UP);
  }

  #fail(error: unknown): void {
    if (error instanceof KafkaWireError)
      this.#shared.warnOfRequests({ client: this.#context.clientHost, cause: error.message });
    else this.#shared.context.logger.error({ err: error }, 'A Kafka connection failed');
    this.close();
  }

  #cutOff(cause: string, warn = this.#shared.warnOfRequests): void {
    warn({ client: this.#context.clientHost, cause });
    this.#socket.destroy();
  }

  /** Only half closes, since closing with input unread resets the connection and can lose the last replies. */
  #endIfDone(): void {
    if (this.#closing && this.#inFlight.length === 0 && this.#outbox.heldBytes === 0 && this.#socket.writable)
      this.#socket.end();
  }
}

/** A SASL message without a header cannot say why a login failed, so the client sees only the hang-up. */
function encodeBare({ errorCode, authBytes }: ResponseOf<typeof SaslAuthenticate>): readonly Buffer[] {
  if (errorCode !== 0) return NOTHING;
  const frame = Buffer.concat([Buffer.alloc(LENGTH_PREFIX_BYTES), authBytes]);
  frame.writeInt32BE(authBytes.length);
  return [frame];
}
