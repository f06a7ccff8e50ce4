import { once } from 'node:events';
import { createServer, type Server } from 'node:net';
import { messageOf, StartupError } from '@highwater/protocol/portable';

export const HOST = '127.0.0.1';

/** Listens on a loopback port without keeping the process alive. Resolves to undefined if the port is in use. */
export async function holdPort(port: number): Promise<Server | undefined> {
  const server = createServer((socket) => socket.destroy()).unref();
  try {
    await once(server.listen({ host: HOST, port, exclusive: true }), 'listening');
    return server;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return undefined;
    throw error;
  }
}

export async function isPortFree(port: number): Promise<boolean> {
  const server = await holdPort(port);
  if (server) await once(server.close(), 'close');
  return server !== undefined;
}

/**
 * Throws unless every port is free. Call this before any service starts, so that a failed start registers no
 * broker. `option` names the flag or option that chose the ports.
 */
export async function checkPorts(ports: readonly number[], option: string): Promise<void> {
  for (const [index, port] of ports.entries()) {
    const problem = await isPortFree(port).then(
      (free) => (free ? undefined : 'is in use. Stop the program that has it, or'),
      (error) => `cannot be opened (${messageOf(error)}), so`,
    );
    if (problem)
      throw new StartupError(`Port ${port}, for broker-${index + 1}, ${problem} choose another ${option}.`);
  }
}
