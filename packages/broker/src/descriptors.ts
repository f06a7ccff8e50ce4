import { readFileSync } from 'node:fs';
import { MAX_CONNECTIONS_PER_PEER } from '@highwater/rpc';

/** This part is kept for calls between services, files that are open for a moment, and Node.js itself. */
const RESERVED_SHARE = 1 / 8;
const MIN_RESERVED = 128;
/** How many of the reserved descriptors go to Node.js, files, the store, controllers and coordinators. */
const RESERVED_BESIDES_PEERS = 104;

export interface DescriptorShares {
  readonly limit: number;
  readonly logFiles: number;
  readonly clientConnections: number;
}

/** Divides the process's file descriptors, so that no crowd of clients can keep a log from opening a file. */
export function shareDescriptors(
  limit: number = descriptorLimit(),
  peerCount: () => number = () => 0,
): DescriptorShares {
  const reserved = Math.max(MIN_RESERVED, Math.ceil(limit * RESERVED_SHARE));
  const half = Math.max(1, Math.floor((limit - reserved) / 2));
  return {
    limit,
    logFiles: half,
    // In a cluster too large for the reserve, the connections to and from other brokers come before the clients'.
    get clientConnections(): number {
      const needed = RESERVED_BESIDES_PEERS + 2 * MAX_CONNECTIONS_PER_PEER * peerCount();
      return Math.max(1, half - Math.max(0, needed - reserved));
    },
  };
}

/** The soft limit on open files, which Node.js has raised as far as it can. Only Linux shows it cheaply. */
export function descriptorLimit(): number {
  try {
    const soft = /^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1];
    return Number(soft ?? Number.MAX_SAFE_INTEGER);
  } catch {
    return Number.MAX_SAFE_INTEGER;
  }
}
