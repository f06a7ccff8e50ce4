import { HighwaterError } from '@highwater/protocol';
import type { Credential } from './credential.ts';

/**
 * A call between services, declared once for both ends. Requests and replies are JSON objects, except
 * that a top-level `batches: Buffer[]` travels as raw bytes after the JSON.
 */
export interface Route<Request extends object, Reply extends object> {
  readonly name: string;
  /** Never set: it only carries the types. */
  readonly types?: (request: Request) => Reply;
}

/**
 * A standing exchange between two services, on a connection of its own. Each end sends messages when it likes,
 * and the caller sends the first. They arrive in order, and none arrives after one that was lost.
 */
export interface ChannelRoute<FromCaller extends object, ToCaller extends object> {
  readonly name: string;
  /** Never set: it only carries the types. */
  readonly messageTypes?: (message: FromCaller) => ToCaller;
}

/** One end of a channel. It has no timeout and no flow control, so the protocol on it must have both. */
export interface Channel<Outgoing> {
  /** A JSON object and raw bytes, which are copied before this returns. A closed channel drops them. */
  send(message: Outgoing, payload?: readonly Buffer[]): void;
  close(): void;
}

export interface ChannelListener<Incoming> {
  /** The payload's memory is reused after this returns. Throwing closes the channel. */
  onMessage(message: Incoming, payload: Buffer): void;
  /** Called once, whichever end closed it. The cause is a `HighwaterError`, or what `onMessage` threw. */
  onClose(cause: unknown): void;
}

export type ChannelAcceptor<FromCaller, ToCaller> = (
  channel: Channel<ToCaller>,
) => ChannelListener<FromCaller>;

export interface CallContext {
  /** Aborts when the caller goes away. Made on first use, so short calls do not pay for it. */
  readonly signal: AbortSignal;
}

export type Handler<Request, Reply> = (request: Request, context: CallContext) => Reply | Promise<Reply>;

export interface CallOptions {
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
}

/** `refused` means that nothing listens there, so the request was not delivered. The others leave that open. */
export type TransportFault = 'refused' | 'dropped' | 'timeout' | 'aborted';

export class TransportError extends HighwaterError {
  readonly fault: TransportFault;

  constructor(fault: TransportFault, message: string, options?: ErrorOptions) {
    super('NETWORK_EXCEPTION', message, options);
    this.fault = fault;
  }
}

export interface Transport {
  /** Sent with each call, and required of each caller. While it has no secret, every caller is refused. */
  readonly credential: Credential;
  /** Before `listen`. A `HighwaterError` that the handler throws is thrown again at the caller. */
  handle<Request extends object, Reply extends object>(
    route: Route<Request, Reply>,
    handler: Handler<Request, Reply>,
  ): void;
  /** Before `listen`. The acceptor is called for each channel, when its first message comes. */
  accept<FromCaller extends object, ToCaller extends object>(
    route: ChannelRoute<FromCaller, ToCaller>,
    acceptor: ChannelAcceptor<FromCaller, ToCaller>,
  ): void;
  /** Resolves to the `host:port` that other services should call. */
  listen(): Promise<string>;
  /** Sends once, and never again by itself. A wrong credential gives `CLUSTER_AUTHORIZATION_FAILED`. */
  call<Request extends object, Reply extends object>(
    address: string,
    route: Route<Request, Reply>,
    request: Request,
    options: CallOptions,
  ): Promise<Reply>;
  /** Messages can be sent at once. If the peer cannot be reached or refuses, the channel closes. */
  open<FromCaller extends object, ToCaller extends object>(
    address: string,
    route: ChannelRoute<FromCaller, ToCaller>,
    listener: ChannelListener<ToCaller>,
  ): Channel<FromCaller>;
  /** Stops listening, and drops the calls and channels in progress in both directions. */
  close(): Promise<void>;
}
