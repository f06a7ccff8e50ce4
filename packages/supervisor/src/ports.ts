import { once } from 'node:events';
import { createServer, type Server } from 'node:net';
import { messageOf, StartupError } from '@highwater/protocol/portable';

export const HOST = '127.0.0.1';

/** Holds a loopback port without keeping the process alive. Undefined if it is in use. */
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

/** Call it before any service starts, so that no half of a cluster registers. `option` is what chose the ports. */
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
