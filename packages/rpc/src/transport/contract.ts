import { HighwaterError } from '@highwater/protocol';
import type { Credential } from './credential.ts';

/**
 * A call between services, declared once for both ends. Requests and replies are JSON objects, except
 * that a top-level `batches: Buffer[]` travels as raw bytes after the JSON.
 */
export interface Route<Request extends object, Reply extends object> {
  readonly name: string;
  /** This field is never set. It only carries the types for the compiler. */
  readonly types?: (request: Request) => Reply;
}

/**
 * A long-lived exchange between two services, on a connection of its own. The caller sends the first message, and
 * then either end sends at any time. Messages arrive in order, and none arrives after one that was lost.
 */
export interface ChannelRoute<FromCaller extends object, ToCaller extends object> {
  readonly name: string;
  /** This field is never set. It only carries the types for the compiler. */
  readonly messageTypes?: (message: FromCaller) => ToCaller;
}

/**
 * One end of a channel. A channel has no timeout and no flow control, so the protocol that uses it must have both.
 */
export interface Channel<Outgoing> {
  /** Sends a JSON object and raw bytes, which are copied before this returns. A closed channel drops them. */
  send(message: Outgoing, payload?: readonly Buffer[]): void;
  close(): void;
}

export interface ChannelListener<Incoming> {
  /** The payload's memory is reused after this returns. Throwing closes the channel. */
  onMessage(message: Incoming, payload: Buffer): void;
  /** Is called once, whichever end closed the channel. The cause is a `HighwaterError`, or what `onMessage` threw. */
  onClose(cause: unknown): void;
}

export type ChannelAcceptor<FromCaller, ToCaller> = (
  channel: Channel<ToCaller>,
) => ChannelListener<FromCaller>;

export interface CallContext {
  /** The signal aborts when the caller goes away. It is created on first use, so short calls do not pay for it. */
  readonly signal: AbortSignal;
}

export type Handler<Request, Reply> = (request: Request, context: CallContext) => Reply | Promise<Reply>;

export interface CallOptions {
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
}

/** With `refused`, the request was not delivered. With any other fault, the peer may have acted on it. */
export type TransportFault = 'refused' | 'dropped' | 'timeout' | 'aborted';

export class TransportError extends HighwaterError {
  readonly fault: TransportFault;

  constructor(fault: TransportFault, message: string, options?: ErrorOptions) {
    super('NETWORK_EXCEPTION', message, options);
    this.fault = fault;
  }
}

/** How services call each other. `HttpTransport` is the real implementation, and the simulation has its own. */
export interface Transport {
  /**
   * The credential is sent with each call, and required of each caller. While it has no secret, every caller is
   * refused.
   */
  readonly credential: Credential;
  /** Call this before `listen`. A `HighwaterError` that the handler throws is thrown again at the caller. */
  handle<Request extends object, Reply extends object>(
    route: Route<Request, Reply>,
    handler: Handler<Request, Reply>,
  ): void;
  /** Call this before `listen`. The acceptor is called for each channel, when its first message arrives. */
  accept<FromCaller extends object, ToCaller extends object>(
    route: ChannelRoute<FromCaller, ToCaller>,
    acceptor: ChannelAcceptor<FromCaller, ToCaller>,
  ): void;
  /** Resolves to the `host:port` that other services should call. */
  listen(): Promise<string>;
  /** Sends the request once, with no retry. A wrong credential gives `CLUSTER_AUTHORIZATION_FAILED`. */
  call<Request extends object, Reply extends object>(
    address: string,
    route: Route<Request, Reply>,
    request: Request,
    options: CallOptions,
  ): Promise<Reply>;
  /**
   * Opens a channel, which accepts messages at once. If the peer cannot be reached or refuses, the channel closes.
   */
  open<FromCaller extends object, ToCaller extends object>(
    address: string,
    route: ChannelRoute<FromCaller, ToCaller>,
    listener: ChannelListener<ToCaller>,
  ): Channel<FromCaller>;
  /** Stops listening, and drops the calls and channels in progress in both directions. */
  close(): Promise<void>;
}
