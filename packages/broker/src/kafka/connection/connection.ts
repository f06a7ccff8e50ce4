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
import { CommitOrder } from '../../core/groups/commit-order.ts';
import { SeenTransactions } from '../../core/transactions/seen-transactions.ts';
import { Login } from '../access/login.ts';
import {
  type Answer,
  type FrontContext,
  HANG_UP,
  type Handler,
  LateReply,
  NO_REPLY,
  type RequestContext,
} from '../handler.ts';
import type { RequestBudget } from './budget.ts';
import type { BufferPool } from './buffer-pool.ts';
import { Inbox } from './inbox.ts';
import {
  ALLOWANCE_BYTES,
  CONTENDED_STEP_MS,
  GOODBYE_MS,
  LOGIN_TIMEOUT_MS,
  MAX_IN_FLIGHT,
  MAX_LOGIN_FRAME_BYTES,
  MIN_REQUEST_COST_MS,
  SWEEP_MS,
  TURN_MS,
} from './limits.ts';
import { Outbox } from './outbox.ts';
import type { ReplyBudget } from './reply-budget.ts';
import { Room } from './room.ts';

/** What all connections share. */
export interface Shared {
  readonly context: FrontContext;
  readonly requests: RequestBudget;
  readonly replies: ReplyBudget;
  readonly buffers: BufferPool;
  /** Tells the operator why a client was cut off. */
  onRefusal(clientHost: string, cause: string): void;
}

interface Exchange {
  readonly header: RequestHeader;
  readonly handler: Handler;
  readonly requestBytes: number;
  readonly startedMs: number;
  hasFailed: boolean;
  reply: readonly Buffer[] | undefined;
}

const NOTHING: readonly Buffer[] = [];
/** Stands for the header that a login's message lacks after version 0 of the handshake. */
const BARE: RequestHeader = { apiKey: SaslAuthenticate.key, apiVersion: 0, correlationId: 0, clientId: null };

/** One client's requests, started one at a time and answered in order. */
export class Connection {
  readonly #socket: Socket;
  readonly #shared: Shared;
  readonly #inbox: Inbox;
  readonly #outbox: Outbox;
  readonly #room: Room;
  readonly #abort = new AbortController();
  readonly #inFlight: Exchange[] = [];
  #context: RequestContext;
  /** The request whose handler has not returned yet. */
  #working: Exchange | undefined;
  /** The time spent on its requests since it last let other connections go first. */
  #turnMs = 0;
  #clientEnded = false;
  #closing = false;
  #idleMs = 0;
  #goodbyeMs = 0;
  #strangerMs = 0;

  constructor(socket: Socket, listenerName: string, shared: Shared) {
    const { config, clock, broker } = shared.context;
    const clientHost = hostOf(socket);
    const login = new Login(broker.access, config, listenerName, clientHost);
    this.#socket = socket;
    this.#shared = shared;
    this.#inbox = new Inbox(
      socket,
      shared.requests,
      login.state === 'known' ? config['socket.request.max.bytes'] : MAX_LOGIN_FRAME_BYTES,
    );
    this.#outbox = new Outbox(socket, shared.replies, this.#advance);
    this.#room = new Room(shared.replies, shared.buffers, clock, this.#abort.signal);
    this.#context = {
      ...shared.context,
      listenerName,
      clientHost,
      login,
      clientId: '',
      version: 0,
      signal: this.#abort.signal,
      room: this.#room,
      commitOrder: new CommitOrder(shared.context.random),
      seenTransactions: new SeenTransactions(clock),
    };
    socket.on('data', (chunk: Buffer) => this.#receive(chunk));
    // What a client sent before it left is still done, since with acks=0 it does not wait.
    socket.on('end', () => {
      this.#clientEnded = true;
      this.#abort.abort();
      this.#advance();
    });
    socket.on('error', () => {});
    socket.on('close', () => {
      this.close();
      this.#outbox.discard();
    });
  }

  /** Starts nothing more, ends waits, and hangs up once all that was started is answered. */
  close(): void {
    if (this.#closing) return;
    this.#closing = true;
    this.#shared.replies.forget(this.#advance);
    this.#inbox.close();
    this.#abort.abort();
    this.#endIfDone();
  }

  /** Time is counted in sweeps, so that a pause of this process is not blamed on its clients. */
  sweep(): void {
    const { requests, replies, context } = this.#shared;
    const inbox = this.#inbox;
    const outbox = this.#outbox;
    const isAnswered = this.#inFlight.length === 0;
    const hogs = requests.isSpent && inbox.exceedsAllowance;
    const allowedMs = (contended: boolean): number =>
      contended ? CONTENDED_STEP_MS : Math.max(CONTENDED_STEP_MS, context.config['request.timeout.ms']);
    // A request that waits or works for long keeps the memory from others just as a half-sent one does.
    if (inbox.awaitsClient || (hogs && this.#working)) inbox.stalledMs += SWEEP_MS;
    if (outbox.heldBytes > 0) outbox.stalledMs += SWEEP_MS;
    if (isAnswered) this.#idleMs += SWEEP_MS;
    if (this.#closing && isAnswered) this.#goodbyeMs += SWEEP_MS;
    if (this.#context.login.state !== 'known') this.#strangerMs += SWEEP_MS;

    if (this.#strangerMs > LOGIN_TIMEOUT_MS) this.#cutOff('It did not log in.');
    else if (inbox.stalledMs > allowedMs(hogs))
      this.#cutOff(
        this.#working
          ? 'Its request holds too much memory for too long.'
          : 'It stopped in the middle of a request.',
      );
    else if (outbox.stalledMs > allowedMs(hogs || replies.isSpent))
      this.#cutOff('It does not read its replies.');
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

  readonly #advance = (): void => {
    if (this.#inFlight.length === 0 && this.#outbox.heldBytes === 0) this.#room.recycle();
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
    if (this.#working || this.#turnMs >= TURN_MS || this.#outbox.heldBytes > ALLOWANCE_BYTES) return false;
    if (replies.isSpentTwice) {
      replies.await(this.#advance);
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
    this.#turnMs += Math.max(MIN_REQUEST_COST_MS, context.clock.monotonicMs() - startedMs);
    if (this.#turnMs >= TURN_MS) context.clock.defer(this.#nextTurn);
  }

  readonly #nextTurn = (): void => {
    this.#turnMs = 0;
    this.#advance();
  };

  #handle(exchange: Exchange, request: Record<string, unknown>): void {
    const context = this.#contextFor(exchange.header);
    this.#working = exchange;
    this.#room.abandonBuffers();
    try {
      const answer = exchange.handler.handle(request, context);
      if (answer instanceof Promise) this.#await(exchange, answer);
      else this.#onAnswer(exchange, answer);
    } catch (error) {
      this.#abandon(exchange, error);
    }
  }

  /** Spreading is slow beside a small request, and a client's requests mostly repeat their version and id. */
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
      this.#room.giveBack();
    }
    if (answer instanceof LateReply) this.#await(exchange, answer.body);
    else if (answer === NO_REPLY) this.#finish(exchange, NOTHING);
    else if (answer === HANG_UP) {
      // A later reply would be taken for the missing one.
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
    this.#idleMs = this.#inbox.stalledMs = 0;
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
    if (error instanceof KafkaWireError) this.#shared.onRefusal(this.#context.clientHost, error.message);
    else this.#shared.context.logger.error({ err: error }, 'A Kafka connection failed');
    this.close();
  }

  #cutOff(cause: string): void {
    this.#shared.onRefusal(this.#context.clientHost, cause);
    this.#socket.destroy();
  }

  /** Only half closes, since closing with input unread resets the connection and can lose the last replies. */
  #endIfDone(): void {
    if (this.#closing && this.#inFlight.length === 0 && this.#outbox.heldBytes === 0 && this.#socket.writable)
      this.#socket.end();
  }
}

/** There is no way to say why a login failed, so the client sees only the hang-up. */
function encodeBare({ errorCode, authBytes }: ResponseOf<typeof SaslAuthenticate>): readonly Buffer[] {
  if (errorCode !== 0) return NOTHING;
  const frame = Buffer.concat([Buffer.alloc(LENGTH_PREFIX_BYTES), authBytes]);
  frame.writeInt32BE(authBytes.length);
  return [frame];
}
