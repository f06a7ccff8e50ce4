import { once } from 'node:events';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { messageOf, StartupError } from '@highwater/protocol';
import { formatAddress, type Listener } from '@highwater/service';
import { type DescriptorShares, shareDescriptors } from '../descriptors.ts';
import { buildApp, type HttpApp, type HttpOptions } from './app.ts';
import { REQUEST_HEAD_TIMEOUT_MS } from './limits.ts';

export interface HttpFront {
  /** The configured listeners, with the ports that they were given in place of 0. */
  readonly listeners: readonly Listener[];
  /** Stops accepting, ends waiting reads, and resolves once the writes in progress are answered. */
  close(): Promise<void>;
}

const BIND_FAULTS: Record<string, string> = {
  EADDRINUSE: 'the port is already in use. Stop what is using it, or choose another',
  EADDRNOTAVAIL: 'this machine does not have that address',
  EACCES: 'this user may not use that port',
  ENOTFOUND: 'the host name does not resolve',
};

/** A Kafka frame starts with its length, whose first byte is below any that HTTP can start with. */
const LINE_FEED = 0x0a;
const REFUSAL_LOG_INTERVAL_MS = 10_000;

/** Opens the public ports. Each connection goes to the HTTP API or to `kafka`, by its first byte. */
export async function listenHttp(
  options: HttpOptions,
  kafka?: HttpApp,
  descriptors: DescriptorShares = shareDescriptors(),
): Promise<HttpFront> {
  const app = await buildApp(options);
  const silent = new Set<Socket>();
  const servers: Server[] = [];
  const listeners: Listener[] = [];
  const close = async (): Promise<void> => {
    for (const server of servers) server.close();
    for (const socket of silent) socket.destroy();
    await Promise.all([app.close(), kafka?.close()]);
  };
  let openCount = 0;
  let nextRefusalLogMs = 0;
  const refuse = (socket: Socket): void => {
    socket.destroy();
    if (options.clock.monotonicMs() < nextRefusalLogMs) return;
    nextRefusalLogMs = options.clock.monotonicMs() + REFUSAL_LOG_INTERVAL_MS;
    const cause = `A limit of ${descriptors.limit} open files leaves room for ${descriptors.clientConnections} clients. Raise it (ulimit -Hn).`;
    options.logger.warn({ cause }, 'refused a connection');
  };
  const accept = (socket: Socket, listenerName: string): void => {
    openCount++;
    socket.once('close', () => openCount--);
    const drop = (): void => void socket.destroy();
    const timer = options.clock.after(REQUEST_HEAD_TIMEOUT_MS, drop);
    const forget = (): void => {
      timer.cancel();
      silent.delete(socket);
    };
    silent.add(socket);
    socket.on('error', drop).on('end', drop).on('close', forget);
    socket.once('data', (chunk: Buffer) => {
      forget();
      socket.off('end', drop).off('close', forget).pause().unshift(chunk);
      (kafka && (chunk[0] as number) < LINE_FEED ? kafka : app).accept(socket, listenerName);
      socket.resume();
    });
  };

  for (const listener of options.config.listeners) {
    // The same socket options as those of Node's own HTTP server.
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) =>
      openCount < descriptors.clientConnections ? accept(socket, listener.name) : refuse(socket),
    );
    try {
      await once(server.listen(listener.port, listener.host || undefined), 'listening');
    } catch (error) {
      await close();
      throw cannotBind(listener, error as NodeJS.ErrnoException);
    }
    server.on('error', (err) =>
      options.logger.warn({ err, listener: listener.name }, 'Cannot accept a connection'),
    );
    servers.push(server);
    listeners.push({ ...listener, port: (server.address() as AddressInfo).port });
  }
  return { listeners, close };
}

function cannotBind(listener: Listener, error: NodeJS.ErrnoException): StartupError {
  const fault = BIND_FAULTS[error.code ?? ''] ?? messageOf(error);
  return new StartupError(
    `Cannot listen on ${listener.name}://${formatAddress(listener)}, which is set by listeners: ${fault}.`,
    { cause: error },
  );
}
