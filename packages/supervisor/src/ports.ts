import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:net';
import { messageOf, StartupError } from '@highwater/protocol/portable';

export const HOST = '127.0.0.1';

// These ports lie below the system's ephemeral range, where an outgoing connection could take the port of a broker
// that is down.
const FIRST_PORT = 20_000;
const PORT_COUNT = 4_000;
const MAX_ATTEMPTS = 100;

export interface Reservation {
  /** The ports are consecutive. */
  readonly ports: readonly number[];
  release(): void;
}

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

/**
 * Finds free ports that no other test process is given until they are released. A port is reserved by listening on
 * its counterpart `PORT_COUNT` higher, so a reservation ends with the process that made it.
 */
export async function reservePorts(count: number): Promise<Reservation> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const first = FIRST_PORT + randomInt(PORT_COUNT - count);
    const ports = Array.from({ length: count }, (_, index) => first + index);
    const locks: (Server | undefined)[] = await Promise.all(ports.map((port) => holdPort(port + PORT_COUNT)));
    const release = (): void => {
      for (const lock of locks) lock?.close();
    };
    if (locks.every(Boolean) && (await Promise.all(ports.map(isPortFree))).every(Boolean)) {
      return { ports, release };
    }
    release();
  }
  throw new Error(`Found no ${count} free ports from ${FIRST_PORT} to ${FIRST_PORT + PORT_COUNT - 1}.`);
}
