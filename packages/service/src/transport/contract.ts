import { HighwaterError } from '@highwater/protocol';
import type { Credential } from './credential.ts';

/**
 * A call between services, declared once for both ends. Requests and replies are JSON objects, except
 * that a top-level `batches: Buffer[]` travels as raw bytes after the JSON.
 */
export interface Route<Request extends object, Reply extends object> {
  readonly name: string;
  /** Its calls never wait behind other calls' bytes. Only for a route with one call at a time to each peer. */
  readonly hasOwnConnection?: true;
  /** Never set: it only carries the types. */
  readonly types?: (request: Request) => Reply;
}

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
  /** Resolves to the `host:port` that other services should call. */
  listen(): Promise<string>;
  /** Sends once, and never again by itself. A wrong credential gives `CLUSTER_AUTHORIZATION_FAILED`. */
  call<Request extends object, Reply extends object>(
    address: string,
    route: Route<Request, Reply>,
    request: Request,
    options: CallOptions,
  ): Promise<Reply>;
  /** Stops listening, and drops the calls in progress in both directions. */
  close(): Promise<void>;
}
