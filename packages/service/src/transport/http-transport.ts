import { formatAddress } from '../config/addresses.ts';
import type { ServiceConfig } from '../config/settings.ts';
import type { Logger } from '../environment.ts';
import { Connections } from './connections.ts';
import type { CallOptions, Handler, Route, Transport } from './contract.ts';
import { encodeFrame } from './frame.ts';
import { InternalServer } from './internal-server.ts';
import { callFailed, OutgoingCall } from './outgoing-call.ts';

type TransportConfig = Pick<ServiceConfig, 'internal.listener' | 'internal.advertised.host'>;

/** Calls as `POST /internal/<route>`. Batches are sent without a copy, so they must not change meanwhile. */
export class HttpTransport implements Transport {
  secret: string | undefined;
  readonly #config: TransportConfig;
  readonly #server: InternalServer;
  readonly #connections = new Connections();
  #closed = false;

  constructor(config: TransportConfig, logger: Logger) {
    this.#config = config;
    this.#server = new InternalServer(() => this.secret, logger);
  }

  handle<Request extends object, Reply extends object>(
    route: Route<Request, Reply>,
    handler: Handler<Request, Reply>,
  ): void {
    this.#server.handle(route.name, handler);
  }

  async listen(): Promise<string> {
    const port = await this.#server.listen(this.#config['internal.listener']);
    return formatAddress({ host: this.#config['internal.advertised.host'], port });
  }

  async call<Request extends object, Reply extends object>(
    address: string,
    { name }: Route<Request, Reply>,
    request: Request,
    options: CallOptions,
  ): Promise<Reply> {
    if (options.signal?.aborted) throw callFailed('aborted', name, address, 'it was aborted');
    if (this.#closed) throw callFailed('dropped', name, address, 'this service is stopping');
    const frame = encodeFrame(request);
    const call = new OutgoingCall(this.#connections, address, name, options);
    call.send(frame, this.secret);
    return (await call.reply) as Reply;
  }

  close(): Promise<void> {
    this.#closed = true;
    this.#connections.discardAll();
    return this.#server.close();
  }
}
