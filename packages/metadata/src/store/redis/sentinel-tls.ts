import { once } from 'node:events';
import { connect } from 'node:tls';
import { explain, type Fault } from './faults.ts';
import type { RedisTarget } from './link.ts';

const HANDSHAKE_MS = 1000;

/**
 * Finds a lasting TLS fault that every Sentinel shows, by connecting to each. ioredis reports such a fault only as
 * silence.
 */
export async function sentinelTlsFault(target: RedisTarget): Promise<Fault | undefined> {
  if (target.kind !== 'sentinel' || !target.tls) return undefined;
  const faults = await Promise.all(
    target.sentinels.map(async (sentinel) => {
      const socket = connect({ ...sentinel, secureContext: target.tlsContext?.(), rejectUnauthorized: true });
      try {
        // With TLS 1.3, a refusal of this side's certificate comes only after the handshake.
        socket.on('error', () => {}).write('PING\r\n');
        await once(socket, 'data', { signal: AbortSignal.timeout(HANDSHAKE_MS) });
        return undefined;
      } catch (error) {
        return explain(error);
      } finally {
        socket.destroy();
      }
    }),
  );
  return faults.every((fault) => fault?.lasting) ? faults[0] : undefined;
}
