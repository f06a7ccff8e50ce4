import { randomInt } from 'node:crypto';
import type { Server } from 'node:net';
import { holdPort, isPortFree } from './ports.ts';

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

/**
 * Finds free ports that no other test process is given until they are released. A port is reserved by listening on
 * its counterpart `PORT_COUNT` higher, so a reservation ends with the process that made it.
 */
export async function reservePorts(count: number): Promise<Reservation> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const first = FIRST_PORT + randomInt(PORT_COUNT - count);
    const ports = Array.from({ length: count }, (_, index) => first + index);
    const twins: (Server | undefined)[] = await Promise.all(ports.map((port) => holdPort(port + PORT_COUNT)));
    const release = (): void => {
      for (const twin of twins) twin?.close();
    };
    if (twins.every(Boolean) && (await Promise.all(ports.map(isPortFree))).every(Boolean)) {
      return { ports, release };
    }
    release();
  }
  throw new Error(`Found no ${count} free ports from ${FIRST_PORT} to ${FIRST_PORT + PORT_COUNT - 1}.`);
}
