import { readFileSync } from 'node:fs';

/** For calls between services, files that are open for a moment, and Node.js itself. */
const RESERVED_SHARE = 1 / 8;
const MIN_RESERVED = 128;

export interface DescriptorShares {
  readonly limit: number;
  readonly logFiles: number;
  readonly clientConnections: number;
}

/** Divides the process's file descriptors, so that no crowd of clients can keep a log from opening a file. */
export function shareDescriptors(limit: number = descriptorLimit()): DescriptorShares {
  const shared = Math.max(2, limit - Math.max(MIN_RESERVED, Math.ceil(limit * RESERVED_SHARE)));
  const half = Math.floor(shared / 2);
  return { limit, logFiles: half, clientConnections: half };
}

/** Node.js has raised the soft limit as far as it can. Only Linux tells what that is cheaply. */
function descriptorLimit(): number {
  try {
    const soft = /^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1];
    return Number(soft ?? Number.MAX_SAFE_INTEGER);
  } catch {
    return Number.MAX_SAFE_INTEGER;
  }
}
