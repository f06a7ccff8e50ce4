import type { Readable } from 'node:stream';
import type { TlsOptions } from '../connection-options.ts';

/** All that differs between Node.js and a runtime that has only `fetch`. The rest of the client is the same in both. */
export interface Platform {
  openTransport(tls: boolean | TlsOptions): Transport;
  gzip(bytes: Uint8Array): Promise<Uint8Array>;
  /** Runs the action once the input that is ready now has been handled. */
  defer(action: () => void): void;
  /** Sets a timer that does not keep the process alive. */
  setBackgroundTimeout(action: () => void, delayMs: number): ReturnType<typeof setTimeout>;
  warn(warning: Error): void;
  /** How many reads may wait for records at once, each on a connection of its own. */
  readonly maxWaitingReads: number;
  /** Makes an object stream of the items. `onDestroy` must end a `next()` that is waiting. */
  streamOf(items: AsyncIterable<object>, onDestroy: () => void): Readable;
  /** Whether the caller was called by a stream, which takes items from an iterator before they are handled. */
  isCalledByStream(): boolean;
}

export interface Transport {
  /** A transport follows no redirect. It rejects with a `ConnectFailure` if it knows that nothing was sent. */
  send(request: HttpRequest): Promise<HttpReply>;
  close(): Promise<void>;
}

export interface HttpRequest {
  readonly origin: string;
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | Uint8Array | undefined;
  /** The longest silence that is allowed, before the reply or within it. */
  readonly timeoutMs: number;
  readonly signal: AbortSignal | undefined;
}

export interface HttpReply {
  readonly status: number;
  readonly contentType: string;
  /** The body is already decompressed. */
  readonly body: Buffer;
}

/** A connection could not be opened, so no byte of the request was sent. */
export class ConnectFailure extends Error {
  /** Whether TLS failed in a way that trying again will not mend. */
  readonly isLasting: boolean;

  constructor(message: string, isLasting: boolean) {
    super(message);
    this.isLasting = isLasting;
  }
}
