import type { SecureContext } from 'node:tls';
import {
  clientContext,
  formatAddress,
  type Renewable,
  type ServiceConfig,
  serverCertificate,
  tlsFaultOf,
} from '@highwater/config';
import { type Logger, rateLimitedWarning } from '@highwater/runtime';
import { systemClock } from '@highwater/runtime/system';
import { Connections } from './connections.ts';
import {
  type CallOptions,
  type Channel,
  type ChannelAcceptor,
  type ChannelListener,
  type ChannelRoute,
  type Handler,
  type Route,
  type Transport,
  TransportError,
} from './contract.ts';
import { Credential } from './credential.ts';
import { encodeFrame } from './frame.ts';
import { InternalServer } from './internal-server.ts';
import { callFailed, OutgoingCall } from './outgoing-call.ts';

/**
 * The transport between real services, where a call is `POST /internal/<route>`. Batches are sent without a copy,
 * so they must not change until the call ends. See docs/internals/services.md.
 */
export class HttpTransport implements Transport {
  readonly credential = new Credential();
  readonly #config: ServiceConfig;
  readonly #server: InternalServer;
  readonly #connections: Connections;
  readonly #trust: Renewable<SecureContext> | undefined;
  readonly #warnOfTls: (fields: object) => void;
  #closed = false;

  /** Throws `StartupError` if a TLS file cannot be used. */
  constructor(config: ServiceConfig, logger: Logger) {
    const hasTls = config['security.inter.broker.protocol'] === 'SSL';
    this.#config = config;
    this.#trust = hasTls ? clientContext(config, logger, 'ssl.truststore.location') : undefined;
    const certificate = hasTls
      ? serverCertificate(config, logger, config['internal.advertised.host'])
      : undefined;
    this.#server = new InternalServer(this.credential, logger, certificate);
    this.#connections = new Connections(this.#trust);
    this.#warnOfTls = rateLimitedWarning(logger, systemClock, 'cannot call another service with TLS');
  }

  handle<Request extends object, Reply extends object>(
    route: Route<Request, Reply>,
    handler: Handler<Request, Reply>,
  ): void {
    this.#server.handle(route.name, handler);
  }

  accept<FromCaller extends object, ToCaller extends object>(
    route: ChannelRoute<FromCaller, ToCaller>,
    acceptor: ChannelAcceptor<FromCaller, ToCaller>,
  ): void {
    this.#server.accept(route.name, acceptor);
  }

  async listen(): Promise<string> {
    const port = await this.#server.listen(this.#config['internal.listener']);
    return formatAddress({ host: this.#config['internal.advertised.host'], port });
  }

  async call<Request extends object, Reply extends object>(
    address: string,
    route: Route<Request, Reply>,
    request: Request,
    options: CallOptions,
  ): Promise<Reply> {
    const { name } = route;
    if (options.signal?.aborted) throw callFailed('aborted', name, address, 'it was aborted');
    if (this.#closed) throw callFailed('dropped', name, address, 'this service is stopping');
    const frame = encodeFrame(request);
    const call = new OutgoingCall(this.#connections.take(address), address, name, options);
    call.send(frame, this.credential.text);
    try {
      return (await call.reply) as Reply;
    } catch (error) {
      this.#noteFailure(address, error);
      throw error;
    }
  }

  open<FromCaller extends object, ToCaller extends object>(
    address: string,
    { name }: ChannelRoute<FromCaller, ToCaller>,
    listener: ChannelListener<ToCaller>,
  ): Channel<FromCaller> {
    const channel = this.#connections.openChannel(address, name, this.credential.text, {
      onMessage: (message, payload) => listener.onMessage(message as ToCaller, payload),
      onClose: (cause) => {
        this.#noteFailure(address, cause);
        listener.onClose(cause);
      },
    });
    if (this.#closed) this.#connections.discardAll();
    return channel;
  }

  close(): Promise<void> {
    this.#closed = true;
    this.#trust?.stop();
    this.#connections.discardAll();
    return this.#server.close();
  }

  /** Logs TLS failures. Callers treat any failure as an outage and retry, which would hide a wrong certificate. */
  #noteFailure(address: string, error: unknown): void {
    const cause = this.#trust && error instanceof TransportError && error.cause && tlsFaultOf(error.cause);
    if (cause) this.#warnOfTls({ address, cause });
  }
}
