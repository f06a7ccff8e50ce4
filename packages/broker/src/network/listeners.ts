import { once } from 'node:events';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { formatAddress, type Listener } from '@highwater/config';
import { messageOf, StartupError } from '@highwater/protocol';
import type { DescriptorShares } from '../descriptors.ts';
import { Acceptor, type NetworkOptions } from './acceptor.ts';
import type { Fronts } from './front.ts';

export interface OpenListeners {
  /** The configured listeners, with the ports that they were given in place of 0. */
  readonly listeners: readonly Listener[];
  /** Stops accepting, and closes the fronts, which end waiting reads and answer the writes in progress. */
  close(): Promise<void>;
}

/**
 * The first two options are those of Node's own HTTP server. TCP probes find clients that have vanished, and keep
 * a load balancer or NAT from silently dropping an idle connection, which some do after 4 minutes.
 */
const SOCKET_OPTIONS = { allowHalfOpen: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 };

const BIND_FAULTS: Record<string, string> = {
  EADDRINUSE: 'the port is already in use. Stop what is using it, or choose another',
  EADDRNOTAVAIL: 'this machine does not have that address',
  EACCES: 'this user may not use that port',
  ENOTFOUND: 'the host name does not resolve',
};

/** Opens the ports in `listeners`. Every port serves both fronts. Throws `StartupError` if one cannot be opened. */
export async function listen(
  options: NetworkOptions,
  fronts: Fronts,
  descriptors: DescriptorShares,
): Promise<OpenListeners> {
  const acceptor = new Acceptor(options, descriptors);
  const servers: Server[] = [];
  const listeners: Listener[] = [];
  const close = async (): Promise<void> => {
    for (const server of servers) server.close();
    acceptor.close();
    await Promise.all([fronts.http.close(), fronts.kafka?.close()]);
  };

  for (const listener of options.config.listeners) {
    const server = createServer(SOCKET_OPTIONS, (socket) => acceptor.accept(socket, listener.name, fronts));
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
